"""What is looked at in a log point: the layers that `watch` chooses, and their statistics.

They are computed on the device. Only for histograms do weights and gradients leave it.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from towerwatch.histograms import histogram
from towerwatch.spec.schema import ResolvedWatch
from towerwatch.spec.scopes import in_any
from towerwatch.wire.reports import Histograms, LogPoint
from towerwatch.wire.weight_stats import PARAMETER_STATISTICS, WatchedLayers
from towerwatch_worker.training import activations
from towerwatch_worker.training.network import Network, Probe
from towerwatch_worker.training.scoping import select


class Sight(NamedTuple):
    """What a watched step leaves for `Watch` to read."""

    outputs: Mapping[str, NDArray[Any]]
    before: list[tf.Tensor]
    """The watched weights."""
    gradients: list[tf.Tensor]
    """Theirs are `factor` times these."""
    factor: tf.Tensor
    gradient_norms: tf.Tensor


def norms(tensors: Sequence[tf.Tensor]) -> tf.Tensor:
    return tf.sqrt(2 * tf.stack([tf.nn.l2_loss(tensor) for tensor in tensors]))


class Watch:
    """Make it outside the strategy's scope: one copy of the baseline is enough."""

    def __init__(self, spec: ResolvedWatch, network: Network) -> None:
        scopes = ["*"] if spec.layers == "all" else spec.layers
        paths: dict[str, bool] = {}

        def wanted(path: str, layer: keras.Operation) -> bool:
            paths[path] = activations.activates(layer) and in_any(path, scopes)
            return paths[path] or in_any(path, spec.print_layers)

        self.probe = Probe(network.trained, wanted)
        paths |= {path: in_any(path, scopes) for path in self.probe.output_paths}
        self._activations = [path for path in self.probe.shapes if paths[path]]
        watchable = [*network.trainable, *self._activations]
        select(watchable, scopes, "watch.layers", "trainable variable or activation")
        printed = select(paths, spec.print_layers, "watch.print_layers", "layer")
        self._printed = [path for path in self.probe.shapes if path in printed]

        self._weights = {
            path: one for path, one in network.trainable.items() if in_any(path, scopes)
        }
        self._places = [n for n, path in enumerate(network.trainable) if path in self._weights]
        self._has_histograms = bool(spec.histogram_every_steps)
        self._statistics = tf.function(self._move_on, autograph=False)
        self.baseline = {
            path: tf.Variable(one.numpy(), trainable=False) for path, one in self._weights.items()
        }
        """The weights at the previous log point."""

    def layers(self) -> WatchedLayers:
        return WatchedLayers(
            param_names=list(self._weights),
            param_shapes=[list(weight.shape) for weight in self._weights.values()],
            activation_names=self._activations,
            activation_shapes=[self.probe.shapes[path] for path in self._activations],
        )

    def look_at_outputs(
        self, watched: tf.Tensor, taps: Mapping[str, tf.Tensor], rows: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        """Call on a tower. Each result has a row for each of the shard's `rows` examples."""
        chosen = [taps[path] for path in self._activations]
        printed = [taps[path] for path in self._printed]
        return {
            "sums": activations.sums_if(watched, chosen, rows),
            "glimpses": activations.glimpses_if(watched, printed, rows),
        }

    def for_histograms(self, gradients: list[tf.Tensor]) -> list[tf.Tensor]:
        """From those of all trainable tensors."""
        return [gradients[n] for n in self._places] if self._has_histograms else []

    def weights(self) -> list[tf.Tensor]:
        """Copies nothing, until an update has to."""
        return [weight.value.read_value() for weight in self._weights.values()]

    def _move_on(self, before: list[tf.Tensor], gradient_norms: tf.Tensor) -> tf.Tensor:
        """The statistics of the weights, which then become the baseline."""
        after = self.weights()
        sizes, updates = norms(after), _distances(after, before)
        rows = {
            "means": tf.stack([tf.reduce_mean(weight) for weight in after]),
            "norms": sizes,
            "wtdiffnorms": _distances(after, list(self.baseline.values())),
            "wtdiffs": updates,
            "gradnorms": tf.gather(gradient_norms, self._places),
            "updateratios": tf.math.divide_no_nan(updates, sizes),
        }
        for baseline, weight in zip(self.baseline.values(), after, strict=True):
            baseline.assign(weight, read_value=False)
        return tf.stack([rows[name] for name in PARAMETER_STATISTICS])

    def log_point(self, step: int, sight: Sight, indices: NDArray[np.intp]) -> LogPoint:
        """Call before the next step. Also prints. `indices` are those of the step's last batch."""
        own, shapes = indices >= 0, self.probe.shapes
        for n, path in enumerate(self._printed):
            glimpses = sight.outputs["glimpses"][own, n]
            text = activations.described(glimpses, shapes[path], indices[own])
            print(f"Step {step}, {path}: {text}")
        of_weights: list[list[float]] = [[]] * len(PARAMETER_STATISTICS)
        if self._weights:
            of_weights = self._statistics(sight.before, sight.gradient_norms).numpy().tolist()
        chosen = [shapes[path] for path in self._activations]
        of_outputs = activations.statistics(sight.outputs["sums"][own], chosen)
        statistics = dict(zip(PARAMETER_STATISTICS, of_weights, strict=True)) | of_outputs
        return LogPoint(step=step, statistics=statistics)

    def histograms(self, step: int, sight: Sight) -> Histograms:
        factor = sight.factor.numpy()
        return Histograms(
            step=step,
            weights=[histogram(weight.numpy()) for weight in self._weights.values()],
            gradients=[histogram(factor * gradient.numpy()) for gradient in sight.gradients],
        )


def _distances(now: list[tf.Tensor], then: list[tf.Tensor]) -> tf.Tensor:
    return norms([new - old for new, old in zip(now, then, strict=True)])
