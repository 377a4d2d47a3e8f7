"""Times an operator matrix in PyTorch and writes a run file. Only `op` is public.

Needs only the standard library and torch. The supervisor never imports torch: it starts fresh processes of
`collector.worker`, which may be in another interpreter.
"""

from collector.decorator import op

__all__ = ["op"]
