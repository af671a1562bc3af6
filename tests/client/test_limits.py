"""Limits are read as operators write them."""

import re
from typing import get_args

import pytest
from pydantic import ValidationError

from towerwatch.wire.limits import LimitName, Limits
from towerwatch.wire.metrics import MetricsBatch
from towerwatch.wire.runs import NewRun


def test_every_limit_has_a_name_to_be_refused_by():
    assert get_args(LimitName) == tuple(Limits.model_fields)


def test_sizes_and_counts_may_have_units():
    given = ["upload_bytes=1.5GiB", "file-bytes = 500 mb", "pixels=20M", "voxels=1_000"]
    assert Limits.parse(given) == Limits(
        upload_bytes=3 << 29, file_bytes=500_000_000, pixels=20_000_000, voxels=1000
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("upload_byte=1", "Did you mean upload_bytes?"),
        ("zzz=1", "They are body_bytes, "),
        ("pixels", "NAME=VALUE"),
        ("pixels=1GiB", "such as 20M"),
        ("pixels=1,000", "whole number"),
        ("pixels=1.5", "whole number"),
        ("pixels=0", "at least 1"),
        ("upload_bytes=10G", "such as 10GiB"),
        ("name_length=501", "at most 500"),
        ("body_bytes=1kB", "at least 4 MiB"),
    ],
)
def test_a_wrong_setting_says_what_would_be_right(text, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        Limits.parse([text])


def test_a_refusal_promises_no_raise_past_the_ceiling():
    assert "`--limit name_length=...` raises" in Limits(name_length=499).stated("name_length")
    assert "no higher" in Limits().stated("name_length")


def test_a_long_list_or_dict_of_wrong_values_makes_one_error():
    points = {"name": "a", "steps": ["x"] * 100, "values": []}
    for model, body in (
        (MetricsBatch, {"series": [points] * 100}),
        (NewRun, {"tags": dict.fromkeys("abcdef", 1)}),
    ):
        with pytest.raises(ValidationError) as caught:
            model.model_validate(body)
        assert caught.value.error_count() == 1
