"""Numbers as they are printed."""

from .rig import Cost

MISSED = "**missed:** "
# Timings differ by about this much from one run to the next.
NOISE = 1.1


def digits(value: float, count: int = 3) -> str:
    return f"{float(f'{value:.{count}g}'):,g}"


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{digits(seconds * scale)} {unit}"


def cost(spent: Cost) -> str:
    return duration(spent.seconds) + (f", {spent.megabytes:.0f} MB" if spent.megabytes else "")


def compared(spent: Cost, baseline: Cost | None) -> str:
    """With its time over the baseline's, in bold if it is slower."""
    if not baseline:
        return cost(spent)
    ratio = spent.seconds / baseline.seconds
    return f"{cost(spent)} " + (f"(**{ratio:.2f}**)" if ratio > NOISE else f"({ratio:.2f})")


def verdict(text: str, met: bool) -> str:
    return text if met else MISSED + text
