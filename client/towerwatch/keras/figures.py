"""Turn the `logs` of one `fit()` into points of the series that our own loop writes."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import keras
import numpy as np

_SECONDS_BETWEEN_SPEEDS = 1.0
_ACCURACIES = ("acc", "binary_accuracy", "categorical_accuracy", "sparse_categorical_accuracy")


class Figures:
    def __init__(self) -> None:
        self._means: dict[str, Any] = {}
        self._stepwise: set[str] = set()
        self._names: dict[str, str] = {}
        self.begin_epoch()

    def begin_epoch(self) -> None:
        self._sums: dict[str, tuple[float, float]] = {}
        self._timed = time.perf_counter(), 0.0

    def of_step(
        self, model: keras.Model, logs: Mapping[str, Any], *, ends_epoch: bool
    ) -> dict[str, float]:
        """Since the last call. `logs` has means over the epoch so far, which would hide a spike."""
        if not self._names:
            self._find_metrics(model, logs)
        own = self._stepwise - self._means.keys()
        figures = {name: value for name, value in _scalars(logs).items() if name in own}
        for name, metric in self._means.items():
            old_total, old_count = self._sums.get(name, (0.0, 0.0))
            total, count = self._sums[name] = number(metric.total), number(metric.count)
            if count > old_count:
                figures[name] = (total - old_total) / (count - old_count)
        # Only the stock `train_step` is known to count examples in its loss.
        if type(model).train_step is keras.Model.train_step:
            figures |= self._speed(0 if ends_epoch else _SECONDS_BETWEEN_SPEEDS)
        return {self._series("train", name): value for name, value in figures.items()}

    def of_epoch(self, logs: Mapping[str, Any]) -> dict[str, float]:
        """The validation's, and those such as an AUC that have no value for a single step."""
        figures = {}
        for name, value in _scalars(logs).items():
            if name.startswith("val_"):
                figures[self._series("val", name.removeprefix("val_"))] = value
            elif name not in self._stepwise and name != "learning_rate":
                figures[self._series("train", name)] = value
        return figures

    def _find_metrics(self, model: keras.Model, logs: Mapping[str, Any]) -> None:
        metrics = {metric.name: metric for metric in _leaves(model.metrics)}
        self._means = {name: one for name, one in metrics.items() if name in logs and _is_mean(one)}
        # What no metric stands behind is a custom `train_step`'s own figure for the batch.
        self._stepwise = {*self._means, *(logs.keys() - metrics.keys())}
        usual = {name: _usual_name(name, metrics.get(name)) for name in logs}
        counts = Counter(usual.values())
        self._names = {name: new if counts[new] == 1 else name for name, new in usual.items()}

    def _series(self, split: str, name: str) -> str:
        return f"{split}/{self._names.get(name, name)}"

    def _speed(self, least_seconds: float) -> dict[str, float]:
        since, counted = self._timed
        now, (_, count) = time.perf_counter(), self._sums.get("loss", (0.0, 0.0))
        if count <= counted or now - since <= least_seconds:
            return {}
        self._timed = now, count
        return {"examples_per_second": (count - counted) / (now - since)}


def _leaves(metrics: list[Any]) -> Iterator[Any]:
    for metric in metrics:
        inner = getattr(metric, "metrics", None)
        yield from _leaves(inner) if inner else [metric]


def _is_mean(metric: Any) -> bool:
    return (
        isinstance(metric, keras.metrics.Mean) and type(metric).result is keras.metrics.Mean.result
    )


def _usual_name(name: str, metric: Any) -> str:
    if name.removeprefix("sparse_") == "top_k_categorical_accuracy":
        return f"top{metric.k}_accuracy" if hasattr(metric, "k") else name
    return "accuracy" if name in _ACCURACIES else name


def _scalars(logs: Mapping[str, Any]) -> dict[str, float]:
    """A metric with a value for each class is left out."""
    return {
        name: float(value)
        for name, value in logs.items()
        if isinstance(value, int | float | np.number)
    }


def number(value: Any) -> float:
    return float(keras.ops.convert_to_numpy(value))
