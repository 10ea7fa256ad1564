"""Prints the tables in Markdown, a row at a time."""

import os
import platform
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path

from . import goals, growth, interfaces
from .figures import MISSED, compared
from .rig import CORES, Cost, Rig, output

# Takes the build and the baseline, if there is one.
Row = Callable[[Rig, Rig | None], list[str]]
# The rows of what no release has yet, which a baseline is not asked for.
NEW = ("python", "websocket", "studio")


def goal(row: Callable[[Rig], list[str]], rig: Rig, baseline: Rig | None) -> list[str]:
    return [*row(rig), row(baseline)[-1].replace(MISSED, "") if baseline else ""]


def against_baseline(rig: Rig, baseline: Rig | None) -> list[str]:
    return [*goals.over_zeromq(rig, baseline), ""] if baseline else []


def titled(title: str, cells: Sequence[Callable[[Rig], Cost]], rig: Rig, baseline: Rig | None) -> list[str]:
    return [title, *(compared(cell(rig), cell(baseline) if baseline else None) for cell in cells)]


def tables(methods: list[str]) -> dict[str, tuple[list[str], dict[str, Row]]]:
    """Each table's header, and its rows by name."""
    by_goal: dict[str, Row] = {name: partial(goal, row) for name, row in goals.ROWS.items()}
    by_method: dict[str, Row] = {
        name: partial(titled, title, [partial(cell, method=method) for method in methods])
        for name, (title, cell) in growth.ROWS.items()
    }
    by_interface: dict[str, Row] = {
        name: partial(titled, title, [cell]) for name, (title, cell) in interfaces.ROWS.items()
    }
    return {
        "goals": ([*goals.HEADER, "Baseline"], by_goal | {"zeromq": against_baseline}),
        "interfaces": (interfaces.HEADER, by_interface),
        "methods": (["Work", *(f"`{method}`" for method in methods)], by_method),
    }


def names() -> list[str]:
    return [f"{table}/{name}" for table, (_, rows) in tables([]).items() for name in rows]


def setting(rig: Rig) -> str:
    pairs = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    processor = {key.strip(): value.strip() for key, _, value in pairs}
    vectors = [flag for flag in ("avx2", "avx512f") if flag in processor.get("flags", "").split()]
    peers = ", ".join(
        f"{name} {version(name)}" for name in ("pyriemann", "tslearn", "aeon", "pyzmq", "numpy")
    )
    return (
        f"{processor.get('model name', platform.machine())}, {len(CORES)} cores, {' '.join(vectors)}; "
        f"{output([rig.gramline, '--version']).strip()}; Python {platform.python_version()}, {peers}; "
        f"{rig.peer('blas')}; load average {os.getloadavg()[0]:.1f} at the start."
    )


def show(cells: Sequence[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def measure(rig: Rig, baseline: Rig | None, words: list[str], methods: list[str] | None) -> bool:
    """Prints the rows whose names hold one of the words. Returns whether all could be measured."""
    print(setting(rig))
    sound = True
    for table, (header, rows) in tables(methods or growth.METHODS).items():
        chosen = [name for name in rows if not words or any(word in f"{table}/{name}" for word in words)]
        if chosen:
            print(f"\n## {table.capitalize()}\n")
            show(header)
            show(["---"] * len(header))
        for name in chosen:
            began = time.monotonic()
            try:
                if cells := rows[name](rig, None if name.startswith(NEW) else baseline):
                    show(cells)
            except RuntimeError as error:
                sound = False
                show([name, "**failed**", *[""] * (len(header) - 2)])
                print(error, file=sys.stderr)
            if not sys.stdout.isatty():
                print(f"{table}/{name}: {time.monotonic() - began:.0f} s", file=sys.stderr)
    return sound
