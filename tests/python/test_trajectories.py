"""The gak and dtw methods on real recordings: live over ZeroMQ, and under the paper's protocols."""

import json

import pytest


@pytest.mark.parametrize(
    ("name", "layout", "flags"),
    [("precog", "kinect-v1", ()), ("uav-gesture", "coco-18", ("--sigma", "0.3", "--smooth", "10"))],
)
def test_a_gak_model_labels_a_stranger_live(name, layout, flags, held_out, table_frames, attach):
    model, rows = held_out(name, "--method", "gak", *flags)
    # Nothing is shed and no stream is lost, however busy the machine.
    daemon = attach("--model", model, config="[limits]\nburst = 600\nlost_after = 600\n")
    for recording in sorted({row["recording"] for row in rows}):
        frames = table_frames(recording, layout)
        for frame in frames:
            daemon.publisher.send_multipart([recording.encode(), json.dumps(frame).encode()])
        daemon.reached(recording, frames[-1]["t"])
    starts = [event for event in daemon.stop() if event["type"] == "start"]

    def hits(start, row):
        in_time = float(row["start"] or "-inf") <= start["t"] <= float(row["end"] or "inf") + 0.5
        return in_time and (start["stream"], start["label"]) == (row["recording"], row["label"])

    found = sum(any(hits(start, row) for start in starts) for row in rows)
    assert found > max(len(rows), len(starts)) / 2, (found, len(rows), len(starts))


@pytest.mark.parametrize(
    ("name", "flags", "least"),
    [
        ("utkinect", "--method gak --sigma 0.3 --align none", 0.965),
        ("utkinect", "--method dtw", 0.95),
        ("uav-gesture", "--method gak --sigma 0.3", 0.83),
    ],
)
def test_accuracy_by_subject(name, flags, least, gramline, data):
    assert json.loads(gramline("eval", data / name, "--json", *flags.split()))["accuracy"] >= least


@pytest.mark.parametrize("flags", ["--method gak", "--method dtw", "--method gak --means"])
def test_one_kernel_matrix_for_all_folds_gives_what_training_on_a_fold_gives(
    flags, held_out, gramline, data, tmp_path
):
    model, rows = held_out("precog", *flags.split())
    every = [line.split(",") for line in (data / "precog/labels.csv").read_text().splitlines()[1:]]
    answers = gramline("classify", "--model", model, data / "precog").splitlines()
    tested = [
        (row, json.loads(a)) for row, a in zip(every, answers, strict=True) if row[1] == rows[0]["subject"]
    ]
    right = sum(answer["label"] == row[2] for row, answer in tested)

    splits = tmp_path / "splits.txt"
    splits.write_text(",".join({row[1] for row in every} - {rows[0]["subject"]}))
    figures = json.loads(gramline("eval", data / "precog", "--json", "--splits", splits, *flags.split()))
    assert figures["accuracy"] == pytest.approx(right / len(tested))
