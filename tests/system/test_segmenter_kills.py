"""A segmenter's run, killed in mid-epoch and in validation, ends as an unbroken one does."""

import pytest

from tests.support.kills import Killer
from tests.support.records import differences, record_of
from tests.support.relay import Relay
from tests.support.scan_files import nifti, tarred
from tests.support.volumes import phantom

pytestmark = [pytest.mark.heavy, pytest.mark.slow]

SPEC = {
    "dataset": "phantoms",
    "model": {"name": "vae_unet3d", "base_filters": 4, "depth": 2, "groups": 2},
    "input": {"size": 16, "augment": "standard"},
    "towers": 2,
    "epochs": 4,
    "watch": {"every_steps": 3},
    "checkpoints": {"every_steps": 5},
}


def cases():
    files = {}
    for seed in range(33):
        image, mask = phantom(seed, (22, 20, 18))
        folder = f"{'train' if seed < 27 else 'val'}/case{seed}"
        files |= {f"{folder}/t1.nii.gz": nifti(image[..., 0]), f"{folder}/seg.nii.gz": nifti(mask)}
    return tarred(files)


def record_with_cases(api, run):
    return record_of(api, run) | {"cases": list(api.items(f"{run}/examples"))}


@pytest.mark.parametrize("cluster", ["sqlite"], indirect=True)
def test_a_killed_u_net_ends_as_an_unbroken_one(cluster):
    with Relay(cluster.url) as relay:
        worker = cluster.start_worker(server=relay.url)
        cluster.add_dataset("phantoms", cases())
        cluster.reaches(unbroken := cluster.submit(SPEC), "succeeded")

        run, killer = cluster.submit(SPEC), Killer(cluster, worker, relay)
        assert killer.kill("child", "mid-epoch", run, past_step=16)
        assert killer.kill("child", "validation", run, past_step=30)
        found = cluster.reaches(run, "succeeded")
    assert [attempt["outcome"] for attempt in found["attempts"]] == ["crashed"] * 2 + ["succeeded"]
    records = (record_with_cases(cluster.api, one) for one in (run, unbroken))
    assert differences(*records) == []
