"""The course's new cells and a learner's work, as one notebook that runs from top to bottom."""

import ast
from collections import Counter, defaultdict
from copy import deepcopy

from nbformat.v4 import new_markdown_cell

from lessonlib.classroom.cells import (
    Cell,
    has_gone,
    kept,
    label,
    may_fail,
    names_of,
    set_tags,
    statements,
    tasks_of,
)
from lessonlib.classroom.matching import Handed, Matching, digest
from lessonlib.names import Names, names_in, providers

NEWS = "> **Course update.** "
BOTH_ABOVE = "You and the course both changed a cell. The new version is above, and yours is below."
BOTH_QUOTED = "Your answer, below, stays as it is. The course's version of that cell now reads:"
REMOVED = "The course no longer has the cell below. It stays, because you edited it."


class Merge:
    """Gives `cells`, `counts` of the plain changes, and `remarks` on those that need a look."""

    def __init__(self, mine: list[Cell], handed: list[Handed], course: list[Cell]) -> None:
        self.mine, self.handed, self.course = deepcopy(mine), handed, deepcopy(course)
        self.match = Matching(mine, handed, course)
        self.written = [cell for m, cell in enumerate(self.mine) if m not in self.match.untouched]
        self.own = names_of(self.written)
        self.notes = [cell for cell in self.mine if cell.source.startswith(NEWS)]
        self.counts: Counter[str] = Counter()
        self.remarks: list[str] = []
        self.superseded: set[str] = set()  # the ids of notes that a newer one replaces
        self.restored = self._to_restore()
        cells = [cell for cell in self._arrange() if cell.id not in self.superseded]
        self.cells = self._keep_what_is_used(cells)

    def _to_restore(self) -> set[int]:
        """A deleted cell returns if it was corrected, or if the lesson cannot run without it."""
        restored = self.match.deleted & self.match.corrected
        while absent := self.match.deleted - restored:
            there = names_of(
                [*self.written, *(v for c, v in enumerate(self.course) if c not in absent)]
            )
            lacking = there.needs - there.gives
            if not (more := {c for c in absent if names_of([self.course[c]]).gives & lacking}):
                break
            restored |= more
        return restored

    def _arrange(self) -> list[Cell]:
        """In the course's order. What the learner added or moved goes with its neighbour."""
        match, anchors = self.match, self.match.in_place()
        slots: dict[int, list[Cell]] = {}
        after: dict[int, list[Cell]] = defaultdict(list)
        previous = -1
        for m, cell in enumerate(self.mine):
            lead, own = self._merge_cell(m)
            if m not in anchors:
                after[previous] += lead + own
                continue
            loose, needs = after[previous], names_of([cell]).needs
            # A helper written above a cell moves with that cell.
            uses = (n for n, helper in enumerate(loose) if names_of([helper]).gives & needs)
            cut = len(loose) if m in match.untouched else next(uses, len(loose))
            after[previous], previous = loose[:cut], match.counterpart[m]
            slots[previous] = lead + loose[cut:] + own

        cells, waiting = [], after[-1]
        settled = set(match.counterpart.values()) | match.deleted
        for c, cell in enumerate(self.course):
            if c in self.restored:  # above any pieces that the learner cut it into, so those win
                self.remarks.append(f"You had deleted or split {label(cell)}. It is back.")
                cells.append(cell)
            elif c in slots:
                cells, waiting = cells + waiting + slots[c], after[c]
            elif c not in settled:
                self.counts["added"] += 1
                cells, waiting = [*cells, *waiting, cell], []
        return cells + waiting

    def _merge_cell(self, m: int) -> tuple[list[Cell], list[Cell]]:
        """What the course puts ahead of one of the learner's cells, and what that cell becomes."""
        match, cell = self.match, self.mine[m]
        if m not in match.counterpart:
            if m in match.untouched:
                self.counts["removed"] += 1
                return [], []
            if m in match.outdated and m in match.origin:
                self.remarks.append(f"The course has dropped {label(cell)}. Your version stays.")
                return [], [self._note(cell, REMOVED), may_fail(cell)]
            return [], [may_fail(cell) if m in match.outdated else cell]

        new = self.course[match.counterpart[m]]
        if m in match.untouched and m not in match.agreed:
            self.counts["corrected"] += 1
            return [], [new]
        old_tags = self.handed[match.origin[m]].tags if m in match.origin else ()
        own_tags = [tag for tag in cell.metadata.get("tags", []) if tag not in old_tags]
        cell.id = new.id
        cell.metadata.update(new.metadata)
        set_tags(cell, [*new.metadata.get("tags", []), *own_tags])
        if "attachments" in new and cell.cell_type != "code":
            cell.attachments = {**cell.get("attachments", {}), **new.attachments}
        if m in match.agreed or match.counterpart[m] not in match.corrected:
            return [], [cell]

        self.remarks.append(f"You and the course both changed {label(cell)}. Yours stays.")
        if tasks_of(cell) and names_of([new]).gives <= self.own.gives:
            quoted = f"{BOTH_QUOTED}\n\n````python\n{new.source}\n````".replace("\n", "\n> ")
            return [], [self._note(cell, quoted), cell]
        set_tags(cell, own_tags)
        return [new], self._below(new, cell)

    def _below(self, new: Cell, cell: Cell) -> list[Cell]:
        """Later cells rely on the new version. The learner's runs after it, so that it wins."""
        imports = [s for s in statements([cell]) if isinstance(s, ast.Import | ast.ImportFrom)]
        gone = [statement for statement in imports if has_gone(statement)]
        advice = [f"`{ast.unparse(s)}` no longer works: take it out of yours." for s in gone]
        self.remarks += advice
        note = self._note(cell, " ".join([BOTH_ABOVE, *advice]))
        cell.id = digest(new.id + new.source + cell.source)
        # An import that fails ends the cell, before any that the learner added.
        wanted = self.own.needs - names_of([new]).gives
        added = [s for s in imports if s not in gone and names_in(s).gives & wanted]
        return [note, may_fail(cell), *([kept(added)] if gone and added else [])]

    def _note(self, about: Cell, text: str) -> Cell:
        """Its id follows from its text, so a later update can tell that nobody has edited it."""
        note = new_markdown_cell(NEWS + text, id=digest(about.id + NEWS + text))
        self.superseded |= {
            cell.id
            for cell in self.notes
            if cell.id == digest(about.id + cell.source) and text.startswith(BOTH_QUOTED)
        } - {note.id}
        return note

    def _keep_what_is_used(self, cells: list[Cell]) -> list[Cell]:
        """The learner's cells may use an import or a variable that the lesson has dropped."""
        gives = names_of(cells).gives
        old = list(statements(self.mine[m] for m in sorted(self.match.untouched)))
        names = [Names(n.needs, n.gives - gives, n.alters - gives) for n in map(names_in, old)]
        written = set(map(id, self.written))
        done: set[int] = set()
        merged = []
        for cell in cells:
            lost = names_of([cell]).needs - gives if id(cell) in written else set()
            if lost and (lines := [n for n in providers(names, lost) if n not in done]):
                merged.append(kept(old[n] for n in lines))
                self.remarks.append(f"Some old lines stay above {label(cell)}, which uses them.")
                done.update(lines)
            merged.append(cell)
        return merged
