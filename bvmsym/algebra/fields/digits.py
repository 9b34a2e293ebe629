"""mpmath's precision is one setting that all threads share, so they take turns with it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import mpmath

_TURN = threading.RLock()
if hasattr(os, "register_at_fork"):  # a worker must not inherit a turn that another thread holds
    os.register_at_fork(before=_TURN.acquire, after_in_parent=_TURN.release, after_in_child=_TURN.release)


@contextmanager
def precision(digits: int | None = None) -> Iterator[None]:
    """`mpmath.workdps`, for one thread at a time. Without digits, it guards work in which SymPy sets the precision."""
    with _TURN, nullcontext() if digits is None else mpmath.workdps(digits):
        yield
