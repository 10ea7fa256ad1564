#!/usr/bin/env python3
"""Times gramline beside its peers, and prints the tables of docs/performance.md.

It needs Linux, GNU time, Rust and Python 3.11. It builds the release binary, installs the peers and the
Python package under target/, and simulates every input. Run it on a quiet machine with at least two cores.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGETS = {"gramline": "--bin", "simulate": "--example", "kernels": "--bench"}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="only the rows whose names hold one of these words")
    parser.add_argument("--list", action="store_true", help="print the rows' names")
    parser.add_argument("--python", help="a Python that already has benches/requirements.txt and the package")
    parser.add_argument("--binary", type=Path, help="time this gramline; kernels are still the checkout's")
    parser.add_argument(
        "--baseline", type=Path, help="a checkout of another release, to time beside this one"
    )
    parser.add_argument("--method", action="append", help="only this column of the table of methods")
    return parser.parse_args()


def install_peers() -> str:
    """Returns a Python that has the peers and the package."""
    venv = HERE.parent / "target" / "peers"
    python = venv / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    install = [
        "-m",
        "pip",
        "install",
        "--quiet",
        "--requirement",
        str(HERE / "requirements.txt"),
        str(HERE.parent),
    ]
    subprocess.run([python, *install], check=True, stdout=sys.stderr)
    return str(python)


def build(checkout: Path) -> dict[str, Path]:
    """Returns the programs by name."""
    command = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics"]
    command += [word for name, kind in TARGETS.items() for word in (kind, name)]
    output = subprocess.run(
        [*command, "--target-dir", "target"], cwd=checkout, check=True, stdout=subprocess.PIPE
    ).stdout
    made = [message for message in map(json.loads, output.splitlines()) if message.get("executable")]
    return {message["target"]["name"]: Path(message["executable"]) for message in made}


def main() -> int:
    args = arguments()
    if args.python != sys.executable:
        python = args.python or install_peers()
        own = subprocess.check_output([python, "-c", "import sys; print(sys.executable)"], text=True).strip()
        os.execv(own, [own, __file__, *sys.argv[1:], "--python", own])

    # These need the peers' Python.
    from speed import report
    from speed.rig import Rig

    if args.list:
        print(*report.names(), sep="\n")
        return 0
    for word in args.rows:
        if not any(word in name for name in report.names()):
            sys.exit(f"no row has {word!r} in its name: see --list")
    programs = build(HERE.parent)
    if args.binary:
        programs["gramline"] = args.binary.resolve()
    # Both are given the same simulated people.
    earlier = args.baseline and build(args.baseline) | {"simulate": programs["simulate"]}
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as other:
        baseline = Rig(Path(other), **earlier) if earlier else None
        return 0 if report.measure(Rig(Path(folder), **programs), baseline, args.rows, args.method) else 1


if __name__ == "__main__":
    sys.exit(main())
