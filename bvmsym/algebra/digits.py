"""The one way to set mpmath's precision, which all threads share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import mpmath

_TURN = threading.RLock()


@contextmanager
def precision(digits: int) -> Iterator[None]:
    """`mpmath.workdps`, for one thread at a time. Otherwise each would undo, and restore, the other's precision."""
    with _TURN, mpmath.workdps(digits):
        yield
