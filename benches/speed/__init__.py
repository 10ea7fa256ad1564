"""The measurements behind benches/run.py."""
