"""The step that a call gets when it names none."""

from collections.abc import Collection
from dataclasses import dataclass, field

from towerwatch.connection import TowerwatchError
from towerwatch.tracking import values


@dataclass
class Steps:
    """It stays at the greatest step so far until a name comes again, and then goes up by one.

    So a loop that logs its loss and its accuracy in two calls has both at one step, and a
    validation lands on the step of the loss before it.
    """

    current: int | None
    """0 before anything is logged. None if a resumed run's step could not be read."""
    taken: set[str] = field(default_factory=set)

    def choose(self, names: Collection[str], given: int | None) -> int:
        if given is None:
            if self.current is None:
                raise TowerwatchError(
                    "The server was away when this run was resumed, so its step is not known. "
                    "Give `step`."
                )
            repeats = not self.taken or not self.taken.isdisjoint(names)
            given = values.step(self.current + 1) if repeats else self.current
        if self.current is None or given > self.current:
            self.current, self.taken = given, set(names)
        elif given == self.current:
            self.taken.update(names)
        return given
