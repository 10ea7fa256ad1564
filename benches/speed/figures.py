"""Numbers as they are printed."""

from .rig import Cost


def digits(value: float, count: int = 3) -> str:
    return f"{float(f'{value:.{count}g}'):,g}"


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{digits(seconds * scale)} {unit}"


def cost(spent: Cost) -> str:
    return duration(spent.seconds) + (f", {spent.megabytes:.0f} MB" if spent.megabytes else "")


def verdict(text: str, met: bool) -> str:
    return text if met else f"**missed:** {text}"
