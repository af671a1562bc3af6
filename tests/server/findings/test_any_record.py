"""Whatever a run has done, the rules do not fail, and what they advise is a spec that resolves."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.server.findings import records
from tests.support.datasets import resolved
from tests.support.volumes import volume_facts
from towerwatch.spec.changes import changed_spec, value_at
from towerwatch.wire.reports import Breakdown
from towerwatch_server.findings.examination import diagnoses
from towerwatch_server.findings.rules.stability import broken_down

anything = st.floats(width=32) | st.sampled_from([0.0, 0.1, 1.0, 2.3])
finite = st.floats(width=32, allow_nan=False, allow_infinity=False) | st.just(2.3)
rates = st.sampled_from([1e-30, 1e-6, 0.002, 3.0, 1e30])
specs = st.fixed_dictionaries(
    {
        "optimizer": st.fixed_dictionaries(
            {"name": st.sampled_from(["adam", "adamw", "sgd"]), "learning_rate": rates},
            optional={"weight_decay": rates, "last_layer_multiplier": rates, "clip_norm": rates},
        )
    },
    optional={"schedule": st.just({"slow_start_steps": 5}), "precision": st.just("mixed_float16")},
)


@st.composite
def any_record(draw):
    volumes = draw(st.booleans())
    rows = draw(st.lists(st.tuples(anything, anything, anything), max_size=6))
    matrix = records.confusion(
        draw(st.sets(st.integers(0, 9), max_size=2)), draw(st.integers(0, 20))
    )
    shape = draw(st.sampled_from([[], [8], [None, None, None]]))
    return records.record(
        np.repeat(draw(st.lists(finite, max_size=4)), draw(st.sampled_from([1, 150]))),
        draw(specs),
        volume_facts() if volumes else records.facts([100] * 9 + [draw(st.integers(0, 3))]),
        score=draw(st.floats(0, 1)),
        layers=records.layer_log(
            {"relu": (shape, draw(st.sampled_from([0, 1, np.nan])))},
            {"first": draw(anything), "head": draw(anything)},
        ),
        epochs=records.epochs(*zip(*rows, strict=True)) if rows else [],
        margins=records.margins(*draw(st.lists(st.integers(0, 100), max_size=2))),
        input_wait=records.curve([draw(st.floats(0, 1))] * 10),
        start_step=draw(st.sampled_from([0, 5])),
        standing=draw(st.sampled_from([{}, {"not_learning": {}, "dead_units": {}}])),
        confusions=[matrix[:3, :3] if volumes else matrix] * 2,
    )


@pytest.mark.heavy
@settings(max_examples=100)
@given(any_record(), st.sampled_from(["output", "loss", "gradient", "variable"]), anything)
def test_every_advised_change_resolves_and_changes_something(record, place, largest):
    breakdown = Breakdown(step=record.step + 1, place=place, layers=["head"], largest=largest)
    spec = record.spec.model_dump()
    for one in [broken_down(record, breakdown), *filter(None, dict(diagnoses(record)).values())]:
        assert one.message.endswith(".")
        assert one.remedy.advice.endswith(".")
        if one.remedy.changes:
            changed = resolved(record.facts, **changed_spec(spec, spec, one.remedy.changes))
            changed = changed.model_dump()
            assert any(value_at(changed, key) != spec[key] for key in one.remedy.changes)
