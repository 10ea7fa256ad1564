"""`eval --report` in headless Chromium: on a phone, on paper, and under overlapping splits."""

import io
import json
import re
import shutil

import pytest
from long_recording import rows_of, write_rows
from pages import fits_the_window, keep
from pypdf import PdfReader

FOLDER = "a long folder name that all the recordings share"


@pytest.fixture(scope="module")
def twenty_labels(gramline, data, tmp_path_factory):
    """The report on 20 labels in 40 recordings of one subfolder, its rows and its figures."""
    folder = tmp_path_factory.mktemp("twenty")
    (folder / FOLDER).mkdir()
    rows = list(
        {
            (row["label"], row["subject"]): row
            for row in rows_of(data / "msr-action3d")
            if row["subject"] in "12"
        }.values()
    )
    renamed = dict(zip(sorted({row["label"] for row in rows}), ["手を振る", "손 흔들기"], strict=False))
    for row in rows:
        shutil.copy(data / "msr-action3d" / row["recording"], folder / FOLDER)
        row.update(recording=f"{FOLDER}/{row['recording']}", label=renamed.get(row["label"], row["label"]))
    write_rows(folder, rows)
    figures = gramline("eval", folder, "--stream", "--json", "--report", folder / "report.html")
    assert len({row["label"] for row in rows}) == 20
    return (folder / "report.html").as_uri(), rows, json.loads(figures)


@pytest.fixture
def page(browser):
    with browser.new_page(viewport={"width": 1200, "height": 900}) as made:
        yield made


def boxes(page, selector):
    return page.eval_on_selector_all(selector, "all => all.map(one => one.getBoundingClientRect().toJSON())")


def test_on_a_phone_names_are_whole_and_lanes_are_wide(twenty_labels, page):
    url, rows, _ = twenty_labels
    page.goto(url)
    keep(page, "report")
    page.set_viewport_size({"width": 390, "height": 800})
    keep(page, "report-phone")
    assert fits_the_window(page)
    assert max(box["height"] for box in boxes(page, ".figures td:first-child")) < 25
    assert max(box["right"] for box in boxes(page, ".figures td")) <= 390
    assert min(box["width"] for box in boxes(page, ".lane")) > 320
    names = page.locator(".take > bdi")
    assert sorted(names.all_text_contents()) == sorted(row["recording"] for row in rows)
    assert names.evaluate_all("all => all.every(name => name.scrollWidth <= name.clientWidth)")
    turns = page.locator(".matrix th[scope=col] bdi").evaluate_all(
        "all => all.flatMap(name => [getComputedStyle(name).rotate, getComputedStyle(name).transform])"
    )
    assert set(turns) == {"none"}


def test_on_paper_no_column_and_no_recording_is_lost(twenty_labels, page):
    url, rows, _ = twenty_labels
    page.goto(url)
    sheets = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    text = "".join("".join(sheet.extract_text().split()) for sheet in sheets)
    assert [row for row in rows if row["recording"].replace(" ", "") not in text] == []
    # The matrix's last two columns. What lies beyond the paper's edge is not in the file.
    assert re.search("20missedrepeat", text)

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 703, "height": 1000})
    assert len(boxes(page, ".matrix th[scope=col]")) == 22
    assert max(box["right"] for box in boxes(page, "td, th, .lane")) <= 703


def test_the_curve_has_a_table_and_shows_the_rates_that_matter(twenty_labels, page):
    url, _, figures = twenty_labels
    page.goto(url)
    table = [row.split("\t") for row in page.locator(".figures.brief tbody tr").all_inner_texts()]
    assert [(float(level), float(recall)) for level, recall, *_ in table] == [
        (point["strictness"], pytest.approx(point["recall"], abs=1e-3)) for point in figures["curve"]
    ]
    widest = float(page.locator(".curve .rate").last.text_content())
    assert figures["false_per_min"] <= widest <= max(1, 5 * figures["false_per_min"])


@pytest.mark.parametrize("protocol", [["--halves"], ["--by", "clip", "--folds", "3"]])
def test_a_recording_has_one_lane_with_all_its_false_events(protocol, gramline, data, page, tmp_path):
    rows = rows_of(data / "precog")
    subjects = sorted({row["subject"] for row in rows})[:3]
    recordings = {row["subject"]: row["recording"] for row in rows if row["subject"] in subjects}.values()
    rows = [
        {**row, "recording": data / "precog" / row["recording"]}
        for row in rows
        if row["recording"] in recordings
    ]
    # A wrong label and the least strictness make sure of a false event.
    rows[0]["label"] = rows[1]["label"]
    write_rows(tmp_path, rows)
    figures = json.loads(
        gramline(
            "eval",
            tmp_path,
            "--stream",
            "--json",
            "--report",
            tmp_path / "r.html",
            "--strictness=-3",
            *protocol,
        )
    )
    page.goto((tmp_path / "r.html").as_uri())
    assert f"; {len(rows)} performances" in page.locator("h1 + p").text_content()
    assert page.locator(".lane").count() == 3
    assert page.locator(".lane .truth").count() == len(rows)
    assert page.locator(".lane .start.wrong").count() == figures["false_events"] > 0
    assert page.locator(".lane .start.right").count() == figures["hits"]
