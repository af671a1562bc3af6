"""Which of another data set's channels a model reads."""

import pytest

from tests.support.volumes import volume_facts
from towerwatch.modalities import channels_by_name
from towerwatch.wire.volumes import Modality


def facts(names):
    modalities = [Modality(name=name, normalization="none") for name in names.split(",")]
    changes = {"modalities": modalities, "source_channels": names.split(",")}
    return volume_facts().volumes.model_copy(update=changes)


@pytest.mark.parametrize(
    ("trained", "given", "channels"),
    [
        ("flair,t1,t1ce,t2", "t1c,t1n,t2f,t2w", [2, 1, 0, 3]),
        ("T1gd,FLAIR", "flair,t1,t1ce", [2, 0]),
        ("t1,t1w", "t1,t1w", [0, 1]),
        ("t1", "t1n,t1w", None),
        ("t1,t2", "t2,pd", None),
        ("channel 0", "channel 0,channel 1", None),
    ],
)
def test_channels_are_matched_by_name_in_any_spelling_and_order(trained, given, channels):
    assert channels_by_name(facts(trained), facts(given)) == channels
