"""Times an operator matrix in PyTorch and writes a run file.

Needs only the standard library and torch. The supervisor (`cli`, `session`, `matrix`) never imports
torch; each round of timings runs in a fresh `worker` process, which may be another interpreter.
"""
