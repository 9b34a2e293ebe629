"""Whether compiled code can be kept on disk, so that only the first process compiles it."""

import numba


def _can_cache() -> bool:
    """numba refuses to cache where it finds no folder that it may write to."""
    try:
        numba.njit(cache=True)(_can_cache)
    except RuntimeError:
        return False
    return True


CAN_CACHE = _can_cache()
