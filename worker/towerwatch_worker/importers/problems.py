"""A list of problems that lies in the ledger, since every file may have one."""

from collections.abc import Iterable, Iterator

from towerwatch.wire.base import made_storable
from towerwatch.wire.datasets import DatasetProblem
from towerwatch_worker.importers.ledger import Ledger

_LONGEST_TEXT = 2000


class ProblemList:
    def __init__(self, ledger: Ledger, problems: Iterable[DatasetProblem] = ()) -> None:
        self._ledger = ledger
        self._table = ledger.new_table("file, kind, message")
        self.extend(problems)

    def append(self, problem: DatasetProblem) -> None:
        # A decoder's message or a link's target can quote any bytes of the file, at any length.
        message = made_storable(problem.message[:_LONGEST_TEXT])
        row = (problem.file[:_LONGEST_TEXT], problem.kind, message)
        self._ledger.execute(f"INSERT INTO {self._table} VALUES (?, ?, ?)", row)

    def extend(self, problems: Iterable[DatasetProblem]) -> None:
        for problem in problems:
            self.append(problem)

    def __iter__(self) -> Iterator[DatasetProblem]:
        rows = self._ledger.execute(f"SELECT * FROM {self._table} ORDER BY rowid")
        return (DatasetProblem(file=file, kind=kind, message=text) for file, kind, text in rows)
