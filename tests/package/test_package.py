"""The Python package, as it is installed: `pip install . pytest && pytest tests/package`."""

import json
import pickle
import subprocess
import sys
import threading
import time
from pathlib import Path

import gramline as gl
import numpy as np
import pytest
from gramline import geometry
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

METHODS = ["auto", "jbld", "airm", "lerm", "kldm", "gak", "dtw"]
SIGNALS = ["move_ahead", "move_upward", "slow_down"]
COMMAND = Path(sys.executable).with_name("gramline")


def command(*args):
    return subprocess.run(
        [COMMAND, *map(str, args)], capture_output=True, text=True, timeout=120, check=False
    )


def lines(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture(scope="module")
def uav(data):
    return gl.load_dataset(data / "uav-gesture")


@pytest.fixture(scope="module")
def signals(uav):
    """The first four seconds of three signals, their labels, and their subjects."""
    rows = [row for row, label in enumerate(uav.labels) if label in SIGNALS]
    return (
        [uav.clips[row][:100] for row in rows],
        [uav.labels[row] for row in rows],
        [uav.subjects[row] for row in rows],
    )


def test_a_data_set_loads_as_arrays(uav):
    assert (len(uav.clips), uav.layout, round(uav.fps)) == (119, "coco-18", 25)
    assert uav.clips[0].shape == (len(uav.times[0]), 18, len(uav.raw))
    assert np.isnan(np.concatenate(uav.clips)).any()


@pytest.mark.parametrize("method", METHODS)
def test_every_method_works_in_scikit_learn(uav, signals, method):
    X, y, subjects = signals
    classifier = gl.Classifier(uav.layout, uav.fps, method, raw=uav.raw, clips_only=True)
    doubled = make_pipeline(FunctionTransformer(lambda clips: [2 * clip for clip in clips]), classifier)
    assert (
        cross_val_score(doubled, X, y, groups=subjects, cv=GroupKFold(3), error_score="raise").mean() > 0.75
    )

    numbers = np.array([10 ** SIGNALS.index(label) + 1 for label in y])
    fitted = clone(classifier).fit(X, numbers)
    restored = pickle.loads(pickle.dumps(fitted))
    assert list(restored.classes_) == [2, 11, 101]
    assert restored.score(X, numbers) > 0.9
    assert np.array_equal(restored.decision_function(X), fitted.decision_function(X))


def test_python_and_the_command_train_the_same_model(uav, signals, tmp_path):
    X, y, subjects = signals
    reading = {"layout": uav.layout, "fps": 25, "raw": uav.raw}
    gl.save_dataset(tmp_path / "set", X, y, subjects, **reading)
    again = gl.load_dataset(tmp_path / "set")
    assert (again.labels, again.subjects) == (y, subjects)
    assert all(np.array_equal(one, other, equal_nan=True) for one, other in zip(again.clips, X, strict=True))

    gl.train(tmp_path / "set").save(tmp_path / "trained.model")
    gl.Classifier(**reading).fit(X, y, subjects).model_.save(tmp_path / "fitted.model")
    assert command("train", tmp_path / "set", "-o", tmp_path / "command.model").returncode == 0
    assert len({path.read_bytes() for path in tmp_path.glob("*.model")}) == 1

    model = gl.load_model(tmp_path / "command.model")
    answers = lines(command("classify", "--model", tmp_path / "trained.model", tmp_path / "set"))
    assert np.allclose([list(answer["scores"].values()) for answer in answers], model.scores(X, **reading))
    recognizer = gl.Recognizer(model, layout=uav.layout, raw=uav.raw)
    events = [event for at, joints in enumerate(X[0]) for event in recognizer.push(joints, at / 25)]
    assert [event["label"] for event in events if event["type"] == "start"] == [y[0]]


@pytest.mark.parametrize("strictness", [0, 1])
def test_python_and_the_command_give_the_same_events(uav, tmp_path, strictness):
    one, other = (
        max((clip for clip, own in zip(uav.clips, uav.labels, strict=True) if own == label), key=len)[:150]
        for label in ("hover", "move_upward")
    )
    beside = other + np.array([900, 0, 0], np.float32)[: other.shape[2]]
    frames = np.stack([one, beside], axis=1)
    frames[60:62] = np.nan
    np.save(tmp_path / "two.npy", frames)
    flags = ["--layout", uav.layout, "--raw", uav.raw, "--fps", 25, "--strictness", strictness, "--scores"]
    expected = lines(command("run", "--input", tmp_path / "two.npy", "--output", "-", *flags))

    recognizer = gl.Recognizer(layout=uav.layout, raw=uav.raw, strictness=strictness, scores=True)
    events = [event for at, people in enumerate(frames) for event in recognizer.push(people, at / 25)]
    events += recognizer.close()
    assert {event["label"] for event in events if event["type"] == "end"} == {"hover", "move_upward"}
    assert events == [
        {key: event[key] for key in event.keys() - {"stream", "seq", "sent"}} for event in expected
    ]


def test_ids_name_the_people_and_a_repeated_time_is_a_warning(uav):
    recognizer, clip = gl.Recognizer(layout=uav.layout, raw=uav.raw), uav.clips[uav.labels.index("hover")]
    assert recognizer.push(None, 0) == recognizer.push([], 0.01) == []
    events = [event for at in range(1, 75) for event in recognizer.push(clip[at].tolist(), at / 25, ["ana"])]
    assert [(event["person"], event["label"]) for event in events] == [("ana", "hover")]
    with pytest.warns(RuntimeWarning, match="not used"):
        recognizer.push(clip[75], 74 / 25)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: gl.Recognizer(layout="coco-17").push(np.ones((18, 2))), ValueError, "coco-17 has 17"),
        (lambda: gl.Recognizer(layout="coco-17").push(np.ones(34)), ValueError, "joints x 2 to 4"),
        (lambda: gl.Recognizer(layout="coco-17").push(np.ones((17, 3))), ValueError, "`raw` xyc"),
        (lambda: gl.Recognizer(layout="coco-17").push("joints"), TypeError, "expected an array"),
        (lambda: gl.Recognizer(layout="coco-17").push(np.ones((17, 2)), np.nan), ValueError, "seconds"),
        (lambda: gl.Recognizer(layout="mediapipe-hand").push(np.ones((21, 2))), ValueError, "shoulder"),
        (lambda: gl.Recognizer(layout="coco"), ValueError, "coco-17"),
        (lambda: gl.Recognizer(layout="coco-17", strictness={"wave": 1}), ValueError, "wave_off"),
        (lambda: gl.Recognizer(layout="coco-17", camera={"flip": True}), ValueError, "mirror"),
        (lambda: gl.Classifier().fit(np.ones((4, 9, 60)), list("abab")), ValueError, "frames x joints"),
        (lambda: gl.Classifier().fit([np.ones((9, 20, 3))], list("ab")), ValueError, "expected 1 labels"),
        (lambda: gl.Classifier(method="svm").fit([np.ones((9, 20, 3))], ["a"]), ValueError, "jbld"),
        (lambda: gl.load_model(__file__), ValueError, "not a gramline model"),
        (lambda: gl.load_model("absent.model"), OSError, "absent.model"),
        (lambda: gl.load_model().save(__file__), OSError, "a model"),
        (lambda: geometry.hankel_gram(np.ones((9, 2)), rows=0), ValueError, "rows above 0"),
        (lambda: geometry.divergence(np.eye(2), np.eye(2)), TypeError, "hankel_gram"),
        (lambda: geometry.log_gak([np.ones((3, 5, 2)), np.ones((3, 6, 2))]), ValueError, "same joints"),
        (lambda: geometry.dtw([np.ones((0, 5, 2))]), ValueError, "frames x joints"),
    ],
)
def test_a_wrong_argument_says_what_was_expected(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_the_distances_are_the_literal_formulas():
    rng = np.random.default_rng(0)
    series = rng.normal(size=(2, 12, 3))
    grams = [geometry.hankel_gram(one, rows=2, sigma=0.1) for one in series]
    columns = np.hstack([series[0, :-1], series[0, 1:]])
    product = columns.T @ columns
    x, y = map(np.asarray, grams)
    assert np.allclose(x, product / np.linalg.norm(product) + 0.1 * np.eye(6))
    ratios = np.linalg.eigvals(np.linalg.solve(x, y)).real
    assert geometry.divergence(*grams, "airm") == pytest.approx(np.sum(np.log(ratios) ** 2))
    assert geometry.divergence(*grams) == pytest.approx(np.sum(np.log((1 + ratios) / 2 / np.sqrt(ratios))))
    middle = np.asarray(geometry.mean(grams, "airm"))
    assert np.allclose(middle @ np.linalg.solve(x, middle), y, atol=1e-4)

    one, other = shapes = rng.normal(size=(2, 7, 3))
    a, b = shapes - shapes.mean(axis=1, keepdims=True)
    squared = np.sum(a**2) + np.sum(b**2) - 2 * np.linalg.norm(a.T @ b, "nuc")
    assert geometry.shape_distance(one, other) ** 2 == pytest.approx(squared, rel=1e-4)
    assert geometry.dtw([[one, one]], [[other]]) == pytest.approx(2 * squared, rel=1e-3)
    local = 0.5 * np.exp(-squared / 9)
    assert geometry.log_gak([[one]], [[other]], sigma=3) == pytest.approx(
        np.log(local / (1 - local)), rel=1e-3
    )
    halfway = geometry.trajectory_mean([[one], [other]], 1)[0]
    assert geometry.shape_distance(one, halfway) == pytest.approx(np.sqrt(squared) / 2, rel=1e-2)


def test_other_threads_run_while_it_trains(uav, signals):
    X, y, _ = signals
    training = threading.Thread(target=gl.Classifier(uav.layout, uav.fps, raw=uav.raw).fit, args=(X, y))
    training.start()
    turns = 0
    while training.is_alive():
        turns += 1
        time.sleep(0.001)
    assert turns > 50


def test_the_command_runs_the_demo_and_keeps_its_exit_codes(tmp_path):
    assert command("demo", "--seconds", 6, "--output", tmp_path / "events.jsonl").returncode == 0
    assert '"type":"start"' in (tmp_path / "events.jsonl").read_text()
    assert command("train").returncode == 2
    assert command("inspect", tmp_path / "absent").returncode == 1
