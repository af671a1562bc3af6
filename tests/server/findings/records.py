"""Records of runs that never happened, healthy but for what a test says."""

from dataclasses import replace

import numpy as np

from tests.support.datasets import facts_of, resolved
from towerwatch.wire.checkpoints import Epoch
from towerwatch.wire.reports import MarginCounts
from towerwatch.wire.weight_stats import WatchedLayers
from towerwatch_server.findings.record import Curve, LayerLog, Record

STEPS = 600
FALLING = np.geomspace(2.3, 0.1, STEPS)


def facts(counts=(100,) * 10, validation=1000):
    splits = {"train": sum(counts), "validation": validation}
    given = {"class_counts": {"train": list(counts)}, "splits": splits}
    return facts_of(classes=len(counts)).model_copy(update=given)


def curve(values, every=1):
    return Curve(np.arange(1, len(values) + 1) * every, np.array(values, float))


def record(loss=FALLING, spec=None, facts=facts(), score=0.9, **fields):  # noqa: B008
    healthy = Record(
        spec=resolved(facts, **spec or {}),
        facts=facts,
        on_gpu=False,
        start_step=0,
        step=len(loss),
        last_step=STEPS,
        seconds=60,
        standing={},
        first_loss=float(loss[0]) if len(loss) else None,
        loss=curve(loss),
        score=curve([score] * (len(loss) // 10), every=10),
        input_wait=curve([0.01] * (len(loss) // 10), every=10),
        layers=layer_log(),
        epochs=[],
        confusions=[],
        margins=[],
    )
    return replace(healthy, **fields)


def layer_log(activations=None, gradients=None, points=4):
    """`activations` has (shape, dead shares) and `gradients` the norms of kernels, by layer."""
    activations, gradients = activations or {}, gradients or {}

    def rows(values):
        return np.float32([np.broadcast_to(row, points) for row in values]).reshape(-1, points)

    watched = WatchedLayers(
        param_names=[f"{name}/kernel" for name in gradients],
        param_shapes=[[4, 4]] * len(gradients),
        activation_names=list(activations),
        activation_shapes=[shape for shape, _ in activations.values()],
    )
    statistics = {
        "activdead": rows(shares for _, shares in activations.values()),
        "gradnorms": rows(gradients.values()),
        "updateratios": rows(gradients.values()) / 100,
    }
    return LayerLog(watched, [20 * (n + 1) for n in range(points)], statistics)


def epochs(train, validation, accuracy):
    names = ("train/loss", "val/loss", "val/accuracy")
    return [
        Epoch(epoch=n, step=100 * n, metrics=dict(zip(names, row, strict=True)))
        for n, row in enumerate(zip(train, validation, accuracy, strict=True), 1)
    ]


def margins(*contradicted, doubted=0):
    """For epochs 2 and on: so many in each of ten classes of 100."""
    return [
        MarginCounts(
            epochs=epoch,
            agreed=[100 - count - doubted] * 10,
            doubted=[doubted] * 10,
            contradicted=[count] * 10,
            worst=[7, 3],
        )
        for epoch, count in enumerate(contradicted, 2)
    ]


def confusion(ignored=(), support=50, right=1.0):
    """Mistakes go to class 0."""
    matrix = np.diag([round(support * right)] * 10)
    matrix[list(ignored)] = 0
    matrix[:, 0] += support - matrix.sum(axis=1)
    return matrix
