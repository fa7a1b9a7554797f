"""What running a cell does to explorers: it outdates their frames, and closes its earlier ones."""

from functools import cache
from typing import Any, Protocol
from weakref import WeakSet

from IPython import get_ipython


class Follower(Protocol):
    def forget(self) -> None: ...

    def close(self) -> None: ...


class _Cells:
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.open: WeakSet[Follower] = WeakSet()
        self.made_by: dict[str, list[Follower]] = {}
        self.running = True  # false in a widget's callback, or in another hook around a cell
        shell.events.register("pre_run_cell", self.before)
        shell.events.register("post_execute", self.ended)
        shell.events.register("post_run_cell", self.after)

    def add(self, follower: Follower) -> None:
        self.open.add(follower)
        cell = getattr(self.shell, "parent_header", {}).get("metadata", {}).get("cellId")
        if cell and self.running:
            self.made_by.setdefault(cell, []).append(follower)

    def before(self, info: Any) -> None:
        self.running = True
        for follower in self.made_by.pop(info.cell_id, []):
            self.open.discard(follower)
            follower.close()

    def ended(self) -> None:
        self.running = False

    def after(self, _result: Any) -> None:
        for follower in list(self.open):
            follower.forget()


_cells_of = cache(_Cells)


def follow_cells(follower: Follower) -> None:
    if shell := get_ipython():
        _cells_of(shell).add(follower)
