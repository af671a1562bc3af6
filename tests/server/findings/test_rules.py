"""Each rule speaks at its fault, and holds its peace at the healthy thing that looks like it."""

import math
from dataclasses import replace

import numpy as np
import pytest

from tests.server.findings.records import (
    FALLING,
    STEPS,
    confusion,
    curve,
    epochs,
    facts,
    layer_log,
    margins,
    record,
)
from tests.support.volumes import volume_facts
from towerwatch.wire.checkpoints import Epoch
from towerwatch.wire.reports import Breakdown
from towerwatch_server.findings.examination import diagnoses
from towerwatch_server.findings.rules.stability import broken_down

FLAT = np.full(STEPS, 2.3)
FAST = {"optimizer": {"learning_rate": 0.5}}
CALMER = {"optimizer": {"learning_rate": 0.002, "clip_norm": 1.0}}
FITTING = [1.0, 0.5, 0.2, 0.1, 0.05]
FIRST_BEST = [0.9, 0.6, 0.9, 1.0, 1.1]


def found(of):
    return {kind: diagnosis for kind, diagnosis in diagnoses(of) if diagnosis}


def only(of, kind, severity="warning"):
    assert {name: one.severity for name, one in found(of).items()} == {kind: severity}
    return found(of)[kind]


HEALTHY = {
    "a falling loss": record(),
    "no step yet": record(loss=[]),
    "a spike": record(np.r_[FALLING[:-5], [50.0] * 5]),
    "a tiny loss that grows tenfold": record(np.r_[FALLING * 0.01, [0.01] * 40]),
    "a plateau at a good score": record(np.full(STEPS, 0.5)),
    "a slow beginning": record(FLAT[:150], score=0.1),
    "a slow start": record(FLAT[:400], {"schedule": {"slow_start_steps": 350}}, score=0.1),
    "a falling loss, with no score to show yet": record(score=0.1),
    "one class": record(np.zeros(STEPS), facts=facts([100]), score=1.0),
    "weights that cost accuracy": record(
        np.full(STEPS, 0.3), {"loss": {"class_weights": "balanced"}}, facts([990, 10]), score=0.9
    ),
    "a silent gate": record(
        layers=layer_log({"se/reduce": ([1, 1, 2], 1), "relu": ([4, 4, 32], 0)})
    ),
    "a sparse layer in a small batch": record(
        spec={"batch_size": 2}, layers=layer_log({"hidden": ([48], 0.95)})
    ),
    "a layer that was dead once": record(layers=layer_log({"relu": ([8], [1, 1, 0.3, 1])})),
    "all gradients small": record(layers=layer_log(gradients={"a": 1e-9, "b": 1e-8})),
    "a faint side branch": record(layers=layer_log(gradients={"a": 1, "gate": 0, "b": 1})),
    "an overflow of float16": record(layers=layer_log(gradients={"a": 1, "b": math.inf})),
    "one bad epoch": record(epochs=epochs(FITTING, [0.9, 0.6, 0.5, 0.5, 1.5], [0.8] * 5)),
    "both losses rising": record(epochs=epochs([0.5] * 5, FIRST_BEST, [0.8, 0.8, 0.6, 0.6, 0.6])),
    "a class missed once": record(confusions=[confusion(), confusion([3])]),
    "a class missed early": record(FALLING[:200], confusions=[confusion([3])] * 2),
    "early mistakes that fade": record(margins=margins(8, 4)),
    "too few epochs of margins": record(margins=margins(8)),
    "a model that is mostly wrong": record(margins=margins(20, 20, doubted=40)),
    "a rare class, told apart as well as it can be": record(
        np.full(STEPS, 0.161), facts=facts([950, 50]), score=0.951
    ),
    "augmentation that hides what validation shows": record(
        FLAT, score=0.12, epochs=epochs([2.3] * 5, [2.0] * 5, [0.3] * 5)
    ),
    "an easy first batch": record(np.r_[0.1, [0.55] * 200], {"batch_size": 2}, facts([50, 50])),
    "empty crops among the others": record(
        np.random.default_rng(0).choice([0, 0.75], STEPS),
        {"model": {"name": "vae_unet3d"}, "batch_size": 1},
        volume_facts(),
    ),
    "a sparse layer in the ragged batch": record(
        facts=facts([65, 64]), layers=layer_log({"hidden": ([48], 0.95)})
    ),
    "a class whose weight is 0": record(
        spec={"loss": {"class_weights": {"class3": 0}}}, confusions=[confusion([3])] * 2
    ),
    "a young segmenter that sees only background": record(
        FALLING[:400],
        facts=volume_facts(),
        confusions=[np.array([[900, 0, 0], *[[50, 0, 0]] * 2])] * 2,
    ),
    "a wait for one shard": record(input_wait=curve([0] * 20 + [0.99] * 3)),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_nothing_is_found_in(name):
    assert found(HEALTHY[name]) == {}


def test_a_loss_that_has_risen_is_diverging_and_the_healthy_step_is_before_the_rise():
    one = only(record(np.r_[FALLING[:300], np.geomspace(3, 90, 40)], FAST), "diverging")
    assert (one.remedy.changes, one.remedy.healthy_step) == (CALMER, 299)
    assert one.evidence["lowest_step"] == 300
    assert one.evidence["lowest_loss"] == pytest.approx(np.median(FALLING[280:300]))


def test_a_loss_that_rose_at_once_is_held_against_the_first():
    assert only(record(np.r_[2.3, [900.0] * 19]), "diverging").remedy.healthy_step == 0


def test_a_finding_that_stands_needs_a_clear_recovery():
    hovering = record(np.r_[[1.3] * 100, [3.0] * 20])
    assert found(hovering) == {}
    only(
        replace(hovering, standing={"diverging": {"lowest_loss": 1.3, "lowest_step": 20}}),
        "diverging",
    )


def test_a_low_that_the_record_no_longer_holds_is_remembered():
    standing = {"diverging": {"lowest_loss": 0.2, "lowest_step": -900}}
    only(record(np.full(STEPS, 1.7), standing=standing), "diverging")


def test_a_return_to_guessing_among_many_classes_is_diverging():
    loss = np.r_[np.geomspace(6.9, 2.5, 300), [6.9] * 20]
    only(record(loss, facts=facts([10] * 1000)), "diverging")


def test_the_first_dead_layer_is_named_and_what_follows_from_it_is_not_raised():
    shares = {"one": ([48], 0.2), "two": ([48], [0.1, 1, 1, 1]), "three": ([48], [0.1, 1, 1, 1])}
    log = layer_log(shares, {"one": 0, "head": 1})
    one = only(record(FLAT, FAST, score=0.1, layers=log), "dead_units")
    assert (one.layers, one.remedy.changes, one.remedy.healthy_step) == (
        ["two", "three"],
        CALMER,
        20,
    )
    assert only(record(layers=log), "dead_units").remedy.changes is None


def test_dead_units_that_no_lower_rate_would_revive():
    log = layer_log({"stage1/relu": ([4, 4, 8], 1)})
    inherited = only(record(layers=log, start_step=5), "dead_units").remedy
    assert (inherited.changes, inherited.healthy_step) == ({}, None)
    frozen = only(record(spec={**FAST, "trainable_scopes": ["head"]}, layers=log), "dead_units")
    assert (frozen.remedy.changes, "frozen" in frozen.remedy.advice) == (None, True)


def test_a_gate_that_is_watched_alone_is_no_warning():
    log = layer_log({"se/reduce": ([1, 1, 2], 1)})
    only(record(spec={"watch": {"layers": ["se"]}}, layers=log), "dead_units", "info")


def test_a_wide_layer_with_units_to_spare_is_no_warning():
    only(record(layers=layer_log({"conv": ([8, 8, 200], 0.92)})), "dead_units", "info")


def test_the_layers_that_no_gradient_reaches_are_named():
    log = layer_log(gradients={"a": 1e-9, "b": 1e-6, "c": 1e-3, "head": 1})
    assert only(record(FLAT, score=0.1, layers=log), "vanishing_gradients").layers == ["a", "b"]


@pytest.mark.parametrize(("rate", "advised"), [(1e-8, 0.002), (0.5, 0.002), (0.001, None)])
def test_the_advice_for_not_learning_depends_on_the_rate(rate, advised):
    one = only(record(FLAT, {"optimizer": {"learning_rate": rate}}, score=0.11), "not_learning")
    assert (one.remedy.changes or {}).get("optimizer", {}).get("learning_rate") == advised


def test_a_presets_own_rate_is_a_usual_one():
    one = only(record(FLAT, {"preset": "se-resnet-cosine"}, score=0.1), "not_learning")
    assert one.remedy.changes is None


def test_a_weighted_run_that_names_the_largest_class_is_not_learning():
    spec = {"loss": {"class_weights": "balanced"}}
    only(record(np.full(STEPS, 0.69), spec, facts([950, 50]), score=0.95), "not_learning")


def test_a_segmenter_with_no_dice_is_not_learning_however_many_crops_are_empty():
    validated = [Epoch(epoch=1, step=STEPS, metrics={"val/macro_dice": 0})]
    flat = record(np.full(STEPS, 0.5), facts=volume_facts(), score=0.5, epochs=validated)
    only(flat, "not_learning")


def test_a_few_stray_voxels_do_not_make_a_class_predicted():
    matrix = np.array([[123927, 7, 20], [3685, 0, 0], [3103, 0, 10]])
    short = record(FALLING[:84], facts=volume_facts(), confusions=[matrix], last_step=84)
    one = only(short, "ignored_class")
    assert (one.evidence["missed"], "train for longer" in one.remedy.advice) == (6788, True)


def test_overfitting_warns_only_when_the_score_has_fallen():
    only(record(epochs=epochs(FITTING, FIRST_BEST, [0.8] * 5)), "overfitting", "info")
    one = only(record(epochs=epochs(FITTING, FIRST_BEST, [0.7, 0.8, 0.7, 0.7, 0.7])), "overfitting")
    assert (one.evidence["best_epoch"], one.remedy.healthy_step) == (2, 200)


@pytest.mark.parametrize(
    ("count", "advice", "changes"),
    [
        (0, "No training example", None),
        (2, "2 of the 902 training examples", {"loss": {"class_weights": "balanced"}}),
        (100, "too like another", None),
    ],
)
def test_the_advice_for_an_ignored_class_depends_on_its_size(count, advice, changes):
    counts = facts([100] * 9 + [count])
    one = only(record(facts=counts, confusions=[confusion([9])] * 2), "ignored_class")
    assert (one.classes, one.evidence["missed"], one.remedy.changes) == (["class9"], 50, changes)
    assert advice in one.remedy.advice


def test_an_ignored_class_with_few_examples_to_judge_by_is_no_warning():
    only(record(confusions=[confusion([9], support=3)] * 2), "ignored_class", "info")


def test_a_common_class_that_is_ignored_is_no_warning_before_the_end():
    only(record(FALLING[:400], confusions=[confusion([9])] * 2), "ignored_class", "info")


def test_labels_that_stay_contradicted_are_suspect():
    one = only(record(margins=margins(6, 5)), "suspect_labels")
    assert (one.evidence["contradicted"], one.examples) == (50, [7, 3])
    only(record(margins=margins(1, 1)), "suspect_labels", "info")
    only(record(margins=margins(5, 5, doubted=25)), "suspect_labels", "info")


def test_waiting_for_input_warns_only_in_a_long_run_on_a_gpu():
    waiting = record(input_wait=curve([0.7] * 10))
    only(waiting, "input_bound", "info")
    only(replace(waiting, on_gpu=True), "input_bound", "info")
    assert "70%" in only(replace(waiting, on_gpu=True, seconds=700), "input_bound").message


def test_a_validation_loss_that_is_not_finite_is_told():
    assert (
        "epoch 2 is nan"
        in only(record(epochs=epochs([1, 1], [1, math.nan], [0.5, 0.5])), "non_finite").message
    )


def remedy(loss, spec=None, **fields):
    facts = {"place": "output", "layers": ["odd"], "examples": [5, 6, 7], "affected": 3}
    breakdown = Breakdown(step=len(loss) + 1, **facts | fields)
    return broken_down(record(loss, spec, step=breakdown.step), breakdown).remedy


def test_a_breakdown_after_an_excursion_is_blamed_on_the_rate():
    fast = {"optimizer": {"learning_rate": 0.05}}
    advised = remedy(np.r_[FALLING[:100], 30, 1e9], fast, affected=1)
    assert (advised.changes, advised.healthy_step) == (CALMER, 99)
    assert remedy(FALLING[:100], fast, affected=1, largest=1e30).changes == CALMER
    assert remedy(FALLING[:100], FAST, affected=1).changes == CALMER


def test_the_high_losses_of_a_steep_descent_are_healthy():
    assert remedy(np.r_[9, 5, [0.1] * 30, 1e9]).healthy_step == 31


def test_a_breakdown_out_of_the_blue_is_blamed_on_the_layer_and_its_examples():
    one_example = remedy(FALLING[:100], affected=1)
    assert one_example.changes is None
    assert one_example.advice.endswith("in odd, and at example 5.")
    assert remedy(FALLING[:100], examples=[5], affected=1) == one_example
    assert remedy([]).changes is None
    assert remedy(FALLING[:100], place="gradient", affected=0).changes is None


def test_a_breakdown_in_float16_is_mended_by_float32():
    assert remedy([], {"precision": "mixed_float16"}).changes == {"precision": "float32"}
    too_fast = remedy([2.3], {"precision": "mixed_float16", **FAST})
    assert too_fast.changes == {"precision": "float32", **CALMER}


def test_the_settings_at_fault_are_lowered_and_a_usual_rate_stays():
    spec = {
        "optimizer": {"name": "sgd", "weight_decay": 50, "last_layer_multiplier": 1e6},
        "schedule": {"slow_start_steps": 9, "slow_start_learning_rate": 100},
    }
    optimizer = {"weight_decay": 1e-4, "last_layer_multiplier": 10}
    advised = remedy([2.3, 1e9], spec)
    assert advised.changes == {
        "optimizer": optimizer,
        "schedule": {"slow_start_learning_rate": 0.005},
    }
    assert advised.advice.endswith("and the slow start's rate from 100 to 0.005.")
