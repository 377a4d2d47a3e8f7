"""Speedups and verdicts. `noise` and `verdicts` are pure functions on arrays."""
