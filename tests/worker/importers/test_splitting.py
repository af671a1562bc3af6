"""The automatic validation split."""

import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.worker.importers.uploads import inside, pictures, zip_of
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.examples import draw
from towerwatch_worker.importers.splitting import last_held_out

seeded = settings(derandomize=True, deadline=None, database=None)
names = st.sets(st.text(min_size=1, max_size=8), min_size=2, max_size=40)
fractions = st.floats(0, 1, exclude_min=True, exclude_max=True)


def choose_held_out(names, fraction):
    last = last_held_out(sorted(draw("split", name) for name in names), fraction)
    return {name for name in names if draw("split", name) <= last}


def numbered(count):
    return {f"cat/{number}.png" for number in range(count)}


@seeded
@given(names, fractions)
def test_a_class_is_on_both_sides_and_near_its_share(names, fraction):
    held_out = choose_held_out(names, fraction)
    assert set() < held_out < names
    assert fraction * len(names) / 2 - 1 < len(held_out) <= 2 * fraction * len(names) + 1


@seeded
@given(names, fractions, fractions)
def test_a_larger_fraction_only_adds_to_validation(names, one, another):
    assert choose_held_out(names, min(one, another)) <= choose_held_out(names, max(one, another))


@seeded
@given(st.integers(100, 300), st.integers(1, 300))
def test_examples_keep_their_side_as_a_class_grows(count, added):
    later = choose_held_out(numbered(count + added), 0.2)
    assert later & numbered(count) == choose_held_out(numbered(count), 0.2)


def test_the_side_follows_the_documented_hash():
    def value(name):
        return int(hashlib.sha256(f"split:{name}".encode()).hexdigest(), 16) / 2**256

    held_out = choose_held_out(numbered(5000), 0.1)
    assert held_out == {name for name in numbered(5000) if value(name) < 0.1}
    assert len(held_out) == pytest.approx(500, rel=0.1)


def test_sides_survive_moving_the_classes_into_a_train_folder(imported):
    files = pictures("cat", "dog", each=30)
    before = imported(zip_of(files), validation_fraction=0.5)
    moved = zip_of(inside("train/", files) | pictures("test/cat"))
    after = imported(moved, validation_fraction=0.5)
    assert after.sources("validation") == {f"train/{s}" for s in before.sources("validation")}
    assert 20 < before.facts.splits["validation"] < 40


def test_copies_of_a_picture_stay_on_one_side(imported):
    files = pictures("cat", "dog", each=20)
    copies = {name.replace(".png", " copy.png"): data for name, data in files.items()}
    result = imported(zip_of(files | copies), validation_fraction=0.5)
    for name in files:
        assert result.rows[name].split == result.rows[name.replace(".png", " copy.png")].split
    assert result.problems == []


def test_a_class_of_nothing_but_copies_is_on_both_sides_and_listed(imported):
    files = pictures("cat", "dog")
    result = imported(zip_of(files | {"cat/1.png": files["cat/0.png"]}))
    assert result.facts.class_counts == {"train": [1, 1], "validation": [1, 1]}
    assert [problem.kind for problem in result.problems] == ["duplicate_across_splits"]


def test_a_class_with_one_picture_is_refused_by_name(imported):
    with pytest.raises(JobError, match="only one in 'emu', 'yak'"):
        imported(zip_of(pictures("cat", "dog") | pictures("emu", "yak", each=1)))
