"""Run repaints so that a flood of events leaves no backlog."""

import asyncio
import time
from collections.abc import Callable, Sequence

QUIET = 0.004  # seconds without an event, after which the queue of events is taken to be empty
PATIENCE = 0.06  # seconds for which a repaint may be put off


class Pacer:
    """An event only changes the state, which is quick. The views then catch up one at a time, with the newest state."""

    def __init__(self) -> None:
        self._jobs: list[Callable[[], None]] = []
        self._timer: asyncio.TimerHandle | None = None
        self._finished = 0.0

    def request(self, jobs: Sequence[Callable[[], None]]) -> None:
        """The first job goes first. Of the others, those that have waited longest keep their places."""
        self._jobs = list(dict.fromkeys([*jobs[:1], *self._jobs, *jobs[1:]]))
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:  # outside a kernel there are no events to wait for
            self.finish()
            return
        if self._timer is not None:
            self._timer.cancel()
        self._timer = loop.call_later(0 if time.monotonic() > self._finished + PATIENCE else QUIET, self._next, loop)

    def finish(self) -> None:
        while self._jobs:
            self._jobs.pop(0)()

    def _next(self, loop: asyncio.AbstractEventLoop) -> None:
        if self._jobs:
            self._jobs.pop(0)()
        self._finished = time.monotonic()
        self._timer = loop.call_later(0.001, self._next, loop) if self._jobs else None
