"""A step that is not finite changes nothing, and the host need not look after each."""

from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest

from tests.support.datasets import facts_of, noisy_patterns, resolved, store, train_job
from towerwatch_worker.child.context import JobError
from towerwatch_worker.training.progress import LossScale

pytestmark = pytest.mark.heavy

RULES = {
    "sgd": ({"name": "sgd", "momentum": 0}, "SGD", {}),
    "momentum": ({"name": "sgd", "momentum": 0.7}, "SGD", {"momentum": 0.7}),
    "nesterov": (
        {"name": "sgd", "momentum": 0.7, "nesterov": True},
        "SGD",
        {"momentum": 0.7, "nesterov": True},
    ),
    "adam": ({"name": "adam", "momentum": 0.7}, "Adam", {"beta_1": 0.7}),
    "adam without momentum": ({"name": "adam", "momentum": 0}, "Adam", {"beta_1": 0}),
    "adamw": ({"name": "adamw", "weight_decay": 0.1}, "AdamW", {"weight_decay": 0.1}),
    "rmsprop": ({"name": "rmsprop", "momentum": 0}, "RMSprop", {}),
    "rmsprop with momentum": ({"name": "rmsprop", "momentum": 0.7}, "RMSprop", {"momentum": 0.7}),
}


def one_tower():
    import tensorflow as tf

    from towerwatch_worker.training.crew import Crew
    from towerwatch_worker.training.towers import Towers

    towers = Towers.__new__(Towers)  # This process's TensorFlow may have started already.
    towers.strategy, towers.count = tf.distribute.OneDeviceStrategy("/CPU:0"), 1
    towers.crew = Crew(SimpleNamespace(rank=0, peers=()))
    return towers


@pytest.mark.parametrize("penalty", ["l2", "l1"])
@pytest.mark.parametrize("name", RULES)
def test_the_rules_are_keras_own_whatever_is_skipped_between(name, penalty):
    import keras
    import tensorflow as tf

    from towerwatch_worker.training.optimizer import Optimizer

    spec, kind, options = RULES[name]
    random = np.random.default_rng(0)
    start = random.normal(size=(3, 4)).astype(np.float32)
    ours, theirs = keras.Variable(start), keras.Variable(start)
    for weight in (ours, theirs):
        weight.regularizer = keras.regularizers.get(penalty)
        weight.constraint = keras.constraints.MaxNorm(1.5)
    network = SimpleNamespace(trainable={"kernel": ours}, weights={"kernel": ours})
    optimizer = Optimizer(resolved(facts_of(), optimizer=spec).optimizer, network, one_tower())
    stock = getattr(keras.optimizers, kind)(0.1, **options)

    def state():
        return [one.numpy() for one in (ours, *optimizer.variables().values())]

    for gradient in random.normal(size=(4, 3, 4)).astype(np.float32):
        before, spoiled = state(), tf.fill([3, 4], np.nan)
        optimizer.apply([spoiled], np.nan, np.nan, 0.1, tf.constant(value=False))
        np.testing.assert_equal(state(), before)

        optimizer.apply([tf.constant(2 * gradient)], 0.5, 1.0, 0.1, tf.constant(value=True))
        with tf.GradientTape() as tape:
            objective = tf.reduce_sum(gradient * theirs.value) + theirs.regularizer(theirs)
        stock.apply([tape.gradient(objective, theirs.value)], [theirs])
        np.testing.assert_allclose(ours.numpy(), theirs.numpy(), atol=1e-5)


def judged(scale, *steps):
    """Whether each (loss, norm) is applied, and the state after the last."""
    from towerwatch_worker.training import guard

    state, verdicts = guard.at_start(scale), []
    for loss, norm in steps:
        applied, state = guard.judge(state, loss, norm, scaled=scale is not None)
        verdicts.append(bool(applied))
    return verdicts, state.numpy().tolist()


GOOD, OVERFLOW, NAN = (1.0, 1.0), (1.0, np.inf), (np.nan, 1.0)


def test_the_scale_doubles_after_2000_good_steps_in_a_row():
    nearly = LossScale(value=8, good_steps=1998)
    assert judged(nearly, GOOD) == ([True], [1, 8, 1999])
    assert judged(nearly, GOOD, GOOD, GOOD) == ([True] * 3, [1, 16, 1])
    assert judged(nearly, GOOD, OVERFLOW, GOOD) == ([True, False, True], [1, 4, 1])


@pytest.mark.parametrize(
    ("scale", "bad"),
    [(None, NAN), (None, OVERFLOW), (LossScale(value=8), NAN), (LossScale(value=1), OVERFLOW)],
)
def test_no_update_follows_one_that_a_lower_scale_cannot_mend(scale, bad):
    verdicts, (sound, *_) = judged(scale, GOOD, bad, GOOD)
    assert (verdicts, sound) == ([True, False, False], 0)


def test_no_figure_of_a_classifier_is_computed_in_int32_which_a_gpu_leaves_to_the_host():
    import tensorflow as tf

    from towerwatch_worker.tasks.classifier import figures

    loss = resolved(facts_of()).loss
    traced = tf.function(lambda logits, labels: figures(loss, logits, labels), autograph=False)
    signature = tf.TensorSpec([4, 1, 3]), tf.TensorSpec([4], tf.int32)
    to_the_host = [
        operation.name
        for operation in traced.get_concrete_function(*signature).graph.get_operations()
        if any(output.dtype == tf.int32 for output in operation.outputs)
        and any(given.dtype != tf.int32 for given in operation.inputs)
    ]
    assert to_the_host == []


def test_a_bad_step_is_found_at_a_later_reading_with_the_weights_that_it_met(bench, monkeypatch):
    from towerwatch.wire.runs import Environment
    from towerwatch_worker.training import series
    from towerwatch_worker.training.assembly import assemble

    towers, context = one_tower(), bench.context()
    settings = {
        "intra_op_threads": 1,
        "inter_op_threads": 1,
        "onednn": True,
        "deterministic": False,
    }
    names = dict.fromkeys(("hardware", "tensorflow", "keras"), "")
    towers.environment = Environment(device="cpu", towers=1, machines=1, **names, **settings)
    dataset = store(bench, *noisy_patterns(130, classes=3), 120)
    # The rate is ruinous from step 4 on, so the loss of step 5 or 6 is not finite.
    schedule = {"slow_start_steps": 3, "slow_start_learning_rate": 0.01}
    spec = {"optimizer": {"name": "sgd", "learning_rate": 1e38}, "schedule": schedule}
    loop = assemble(train_job(dataset, batch_size=4, **spec), context, towers)
    monkeypatch.setattr(series, "_SECONDS_BETWEEN_REPORTS", np.inf)
    taken_by_reading, read = [], loop.step.read

    def noting(taken):
        taken_by_reading.append(loop.progress.position.step)
        return read(taken)

    with mock.patch.object(loop.step, "read", noting), pytest.raises(JobError):
        loop.run()

    *reports, breakdown = map(context.outbox.read, context.outbox.sequences())
    assert breakdown.step in (5, 6)
    assert taken_by_reading == [10] * breakdown.step
    losses = next(part for part in reports[-1].series if part.name == "train/loss")
    assert losses.steps[-1] == breakdown.step
    state = loop.checkpoints.snapshot(loop.progress).arrays
    assert state["optimizer/updates"] == breakdown.step - 1
