"""The README and the docs lead somewhere, and name only commands and flags that exist."""

import functools
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "tests/fuzz/README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_no_link_is_dead(page):
    def leads_somewhere(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?://)([^)]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(link)] == []


@pytest.fixture(scope="session")
def flags_of(gramline):
    return functools.cache(lambda command: set(re.findall(r"--[\w-]+", gramline(command, "--help"))))


@each_page
def test_every_command_and_flag_exists(page, flags_of):
    text = page.read_text().replace("\\\n", "")
    blocks = "".join(re.findall(r"```sh\n(.*?)```", text, flags=re.DOTALL))
    calls = re.findall(r"^ *gramline ([a-z]+)([^#|\n]*)", blocks, flags=re.MULTILINE)
    calls += re.findall(r"`gramline ([a-z]+)([^`]*)`", prose(page))
    for command, arguments in calls:
        assert set(re.findall(r"--[\w-]+", arguments)) <= flags_of(command), f"gramline {command}{arguments}"
