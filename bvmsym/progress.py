"""Progress bars, and work that may run on a user's executor."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def bar(label: str, items: Iterable[Any] | None = None, total: int | None = None) -> Any:
    """A tqdm bar that appears after a second, and leaves nothing behind. TQDM_DISABLE=1 turns all of them off."""
    from tqdm import tqdm  # as text: a widget would leave an error behind in a saved notebook

    return tqdm(items, desc=label, total=total, delay=1, leave=False, disable=bool(os.environ.get("TQDM_DISABLE")))


def spread(job: Callable[[Item], Result], items: Sequence[Item], label: str, executor: Executor | None) -> list[Result]:
    """The job on each item, in order."""
    return list(bar(label, map(job, items) if executor is None else executor.map(job, items), len(items)))
