"""The one progress bar. It appears only when a job is slow, and leaves nothing behind."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def with_progress(items: Iterable[Item], doing: str, total: int | None = None) -> Iterable[Item]:
    return tqdm(items, doing, total, leave=False, delay=1)
