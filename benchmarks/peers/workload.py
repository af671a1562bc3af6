"""The data that every contender is given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

LOSS = "train/loss"
NAMES = (LOSS, *(f"train/measure_{number}" for number in range(1, 10)))
SPIKE = 50.0

_BEGINNING = 1.79e9


@dataclass(frozen=True)
class Sizes:
    series_points: int = 1_000_000
    runs: int = 5000
    rounds: int = 7
    round_seconds: float = 1.0


@dataclass(frozen=True)
class Block:
    """Steps that follow each other, with a value of each series at each."""

    steps: list[int]
    times: list[float]
    values: dict[str, list[float]]


def blocks(names: Sequence[str], steps: int, first_step: int = 1) -> Iterator[Block]:
    """Falling curves of noisy float32 values, as a loss is, at 8 to 12 steps a second."""
    random, clock = np.random.default_rng(first_step), _BEGINNING + first_step / 8
    for start in count(first_step, steps):
        at = np.arange(start, start + steps)
        times = clock + random.uniform(1 / 12, 1 / 8, steps).cumsum()
        noisy = (0.2 + 2 / (1 + at / 20_000)) * random.lognormal(0, 0.2, (len(names), steps))
        values = dict(zip(names, noisy.astype(np.float32).tolist(), strict=True))
        clock = times[-1]
        yield Block(at.tolist(), times.round(3).tolist(), values)


def long_series(points: int) -> Block:
    """With one spike, one step wide."""
    block = next(blocks([LOSS], points))
    block.values[LOSS][round(points * 0.618033)] = SPIKE
    return block


def in_parts(block: Block, steps: int) -> Iterator[Block]:
    for start in range(0, len(block.steps), steps):
        part = slice(start, start + steps)
        values = {name: column[part] for name, column in block.values.items()}
        yield Block(block.steps[part], block.times[part], values)


@dataclass(frozen=True)
class Trial:
    """A finished run of a sweep."""

    name: str
    params: dict[str, str | float]
    scores: dict[str, float]


def sweep(runs: int) -> list[Trial]:
    """Each has 10 params and 5 metrics."""
    random = np.random.default_rng(0)
    scores = ("train/loss", "train/accuracy", "val/loss", "val/accuracy", "val/top_5")
    return [
        Trial(
            f"trial-{number}",
            {
                "optimizer": str(random.choice(["adam", "sgd", "adamw"])),
                "learning_rate": round(10 ** random.uniform(-4, -1), 6),
                "seed": number,
                **{f"option_{option}": int(random.integers(8)) for option in range(7)},
            },
            dict(zip(scores, random.random(len(scores)).tolist(), strict=True)),
        )
        for number in range(runs)
    ]


@dataclass(frozen=True)
class Query:
    """The runs that used Adam and beat an accuracy, the lowest validation loss first."""

    accuracy: float
    limit: int = 100

    @property
    def filter(self) -> str:
        """Towerwatch and MLflow have this syntax in common."""
        return f"metrics.`val/accuracy` > {self.accuracy} and params.optimizer = 'adam'"

    def answer(self, trials: Sequence[Trial]) -> list[str]:
        adams = (trial for trial in trials if trial.params["optimizer"] == "adam")
        good = (trial for trial in adams if trial.scores["val/accuracy"] > self.accuracy)
        ranked = sorted(good, key=lambda trial: trial.scores["val/loss"])
        return [trial.name for trial in ranked[: self.limit]]
