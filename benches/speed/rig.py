"""Runs programs on chosen cores, and makes each data set and model once."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

CORES = sorted(os.sched_getaffinity(0))
ONE_CORE, TWO_CORES = CORES[-1:], CORES[-2:]
# A command is repeated, up to five times, until it has had this many seconds.
PATIENCE = 0.4

# A fixed kernel for OpenBLAS would slow the peers; threads would fight over their one core.
PEER_ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
PEER_ENVIRONMENT |= {f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL", "NUMBA")}
PEER_ENVIRONMENT["PYTHONPATH"] = str(Path(__file__).resolve().parents[1])


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float | None = None


@dataclass(frozen=True)
class Data:
    """A simulated data set. The fields are the flags of benches/simulate."""

    flat: bool = False
    classes: int = 12
    subjects: int = 3
    first: int = 1
    take: float = 2
    rest: float = 1


def pinned(command: Sequence[object], cores: Sequence[int]) -> list[str]:
    return ["taskset", "--cpu-list", ",".join(map(str, cores)), *map(str, command)]


def output(command: Sequence[object], environment: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        list(map(str, command)), env=environment, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


@cache
def script(module: str, *args: object) -> Any:
    """The answer of one function in a module beside this one, run on one core."""
    return json.loads(
        output(pinned([sys.executable, "-m", f"speed.{module}", *args], ONE_CORE), PEER_ENVIRONMENT)
    )


class Rig:
    """One build of gramline, and a folder of its own."""

    def __init__(self, folder: Path, gramline: Path, simulate: Path, kernels: Path) -> None:
        self.folder, self.gramline, self.simulate, self.kernels = folder, gramline, simulate, kernels
        self.paths = 0
        self.dataset = cache(self._dataset)
        self.trained = cache(self._trained)
        self.kernel = cache(self._kernel)
        self.peer = partial(script, "peers")
        self.package = partial(script, "package")

    def path(self, suffix: str = "") -> Path:
        """A name that is not yet taken."""
        self.paths += 1
        return self.folder / f"{self.paths}{suffix}"

    def once(self, *args: object, cores: Sequence[int] = ONE_CORE) -> Cost:
        """The wall time and peak memory of one call of gramline."""
        # A child of this process would inherit its peak, so GNU time stands between them.
        peak = self.folder / "peak"
        began = time.perf_counter()
        output(pinned(["time", "--format=%M", "--output", peak, self.gramline, *args], cores))
        return Cost(time.perf_counter() - began, int(peak.read_text()) * 1024 / 1e6)

    def best(self, *args: object, cores: Sequence[int] = ONE_CORE) -> Cost:
        """The quickest of a few calls."""
        costs: list[Cost] = []
        while len(costs) < 5 and sum(cost.seconds for cost in costs) < PATIENCE:
            costs.append(self.once(*args, cores=cores))
        return min(costs)

    def _dataset(self, data: Data) -> Path:
        folder = self.path()
        flags = [f"--{name}={value}" for name, value in vars(data).items() if name != "flat"]
        output([self.simulate, folder, *flags, *["--flat"] * data.flat])
        return folder

    def _trained(self, data: Data, *flags: str) -> tuple[Path, Cost]:
        """A model, and what training it on two cores cost."""
        model = self.path(".model")
        return model, self.best("train", self.dataset(data), "-o", model, *flags, cores=TWO_CORES)

    def _kernel(self, name: str, *more: str) -> float:
        """The median seconds of one Criterion benchmark."""
        home = self.folder / "criterion"
        settings = {"CRITERION_HOME": str(home), "GRAMLINE_BENCH_EXPORT": str(self.folder)}
        flags = ["--warm-up-time=0.1", "--measurement-time=0.5", "--nresamples=1001", "--noplot", *more]
        output(pinned([self.kernels, "--bench", "--exact", name, *flags], ONE_CORE), os.environ | settings)
        estimates = json.loads((home / name / "new" / "estimates.json").read_text())
        return float(estimates["median"]["point_estimate"]) / 1e9
