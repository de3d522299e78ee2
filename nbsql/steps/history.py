"""Which stored models a model was made from, so that saving it does not undo a change that it never saw."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class History:
    loaded_from: frozenset[str] = frozenset()  # the place of this model, if it was loaded whole from one
    bases: frozenset[str] = frozenset()  # the same, of the models that it was made from
    stamps: set[int] = field(default_factory=set)  # of this model, as it was loaded and saved
    parents: tuple["History", ...] = ()  # linked, not copied, since a parent may yet be saved

    @classmethod
    def after(cls, *parents: "History") -> "History":
        tracked = tuple(parent for parent in parents if parent.tracked)
        return cls(bases=frozenset(place for p in tracked for place in p.loaded_from | p.bases), parents=tracked)

    @property
    def tracked(self) -> bool:
        return bool(self.loaded_from or self.bases)

    def known(self) -> set[int]:
        """The stamps of the stored models that this one takes account of."""
        seen, waiting = set[History](), {self}
        while waiting:
            seen |= waiting
            waiting = {parent for history in waiting for parent in history.parents} - seen
        return {stamp for history in seen for stamp in history.stamps}

    def __reduce__(self) -> tuple[Any, ...]:
        return History, (self.loaded_from, self.bases, self.known())
