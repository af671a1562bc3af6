"""Which GPUs and how many cores a worker takes for its own, given what a scheduler has set."""

import json
import os

import pytest

from tests.support.stand_ins import fake_driver
from towerwatch.connection import TowerwatchError
from towerwatch_worker.supervisor import nvml
from towerwatch_worker.supervisor.cores import usable_cores

THREE = [{}, {}, {}]
BARRED = {"error": "NO_PERMISSION"}
SPLIT = {"mig": True, "instances": [0, 4]}


@pytest.fixture
def discover(tmp_path, monkeypatch):
    fake_driver.install(monkeypatch.setattr)
    monkeypatch.setenv("FAKE_GPUS", str(tmp_path / "gpus.json"))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)

    def usable(gpus, variable, chosen=None, error=None):
        (tmp_path / "gpus.json").write_text(json.dumps({"gpus": gpus, "error": error}))
        if variable is not None:
            monkeypatch.setenv("CUDA_VISIBLE_DEVICES", variable)
        return [gpu.unavailable or gpu.uuid for gpu in nvml.discover(chosen)]

    return usable


@pytest.mark.parametrize(
    ("gpus", "variable", "expected"),
    [
        (THREE, "2, GPU-00", ["GPU-00aa", "GPU-22aa"]),
        (THREE, "1,7,2", ["GPU-11aa"]),
        (THREE, "1,-1,2", ["GPU-11aa"]),
        (THREE, "GPU-", []),
        ([{}], "0", ["GPU-00aa"]),
        ([BARRED, BARRED, {}], "0", ["GPU-22aa"]),
        ([BARRED, {}], None, ["GPU-11aa"]),
        ([{}, SPLIT], "MIG-1-4", ["MIG-1-4"]),
        ([SPLIT, SPLIT], "MIG-1-0,MIG-0-0", ["MIG-1-0"]),
        ([{"mig": True, "instances": [3]}], None, ["MIG-0-3"]),
        ([SPLIT], None, ["it is split with MIG"]),
        ([{}, SPLIT], "MIG-1-5", []),
    ],
)
def test_cuda_visible_devices_is_read_as_cuda_reads_it(discover, gpus, variable, expected):
    assert discover(gpus, variable) == expected


@pytest.mark.parametrize("variable", ["", "-1", "NoDevFiles"])
def test_an_allocation_without_gpus_does_not_depend_on_the_driver(discover, variable):
    assert discover(THREE, variable, error="LIB_RM_VERSION_MISMATCH") == []


@pytest.mark.parametrize("variable", ["1,2", ""])
def test_the_gpus_option_cannot_reach_outside_the_allocation(discover, variable):
    assert discover(THREE, "1,2", chosen=(2,)) == ["GPU-22aa"]
    with pytest.raises(TowerwatchError, match=f"GPU 0, which CUDA_VISIBLE_DEVICES={variable} hide"):
        discover(THREE, variable, chosen=(0,))


def _version_1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {}, 16),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "6400000 100000"}, 16),
        ("0::/job/step", {"job/cpu.max": "400000 100000", "job/step/cpu.max": "max 100000"}, 4),
        ("0::/mine", {"other/cpu.max": "100000 100000"}, 16),
        ("3:cpuset:/a\n2:cpu,cpuacct:/job", _version_1("cpu/job", "50000"), 1),
        ("2:cpu,cpuacct:/docker/on-the-host", _version_1("cpu", "200000"), 2),
        ("2:cpu:/", _version_1("cpu", "-1"), 16),
    ],
)
def test_cores_are_the_least_of_the_mask_and_every_quota_above(
    tmp_path, monkeypatch, membership, files, expected
):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8, 24)), raising=False)
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert usable_cores(tmp_path) == expected
