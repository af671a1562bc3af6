"""The Slurm and Kubernetes examples, run as local processes with stand-ins for the schedulers."""

import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families
from ruamel.yaml import YAML

from tests.support.cluster import environment

pytestmark = pytest.mark.heavy

EXAMPLES = Path(__file__).parents[3] / "examples"
SBATCH = EXAMPLES / "slurm/worker.sbatch"
SCALED_JOB = YAML(typ="safe").load(EXAMPLES / "kubernetes/workers.yaml")["spec"]
POD = SCALED_JOB["jobTargetRef"]["template"]["spec"]


@pytest.fixture
def server_settings():
    return {"auth": True, "max_attempts": 1}


@pytest.fixture
def token(rig):
    return rig.api.write("/tokens", {"name": "cluster", "role": "worker"})["token"]


def search_path(*first):
    return ":".join(map(str, [*first, Path(sys.executable).parent, environment()["PATH"]]))


def start_in_slurm(rig, token):
    (rig.folder / ".towerwatch-worker-token").write_text(f"{token}\n")
    variables = {"HOME": rig.folder, "TMPDIR": rig.folder, "USER": "ada", "SLURM_JOB_ID": 41}
    variables |= {"CUDA_VISIBLE_DEVICES": 1, "TOWERWATCH_SERVER": rig.url}
    variables["TOWERWATCH_TOKEN"] = "the viewer's, which top-up.sh passes on"
    return rig.start_beside("slurm", ["bash", SBATCH], PATH=search_path(), **variables)


def start_in_kubernetes(rig, token):
    (container,) = POD["containers"]
    local = {"https://gpu.example.org": rig.url, "/scratch": rig.folder / "pod", None: token}
    variables = {one["name"]: local[one.get("value")] for one in container["env"]}
    return rig.start_beside("pod", container["command"], PATH=search_path(), **variables)


def test_a_run_goes_from_allocation_to_allocation_and_loses_no_step(rig, token):
    rig.set_gpus({}, {})
    run, stops = rig.queue(), [0]
    for start, whole_job in ((start_in_slurm, False), (start_in_kubernetes, True)):
        worker = start(rig, token)
        rig.trains(run, attempt=len(stops))
        for process in [*worker.process.children(recursive=True) * whole_job, worker.process]:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
        assert worker.process.wait() == 0
        stops.append(rig.api.read(run)["step"])
        assert max(rig.api.column(f"{run}/checkpoints", "step")) == stops[-1]

    found = rig.api.read(run)
    assert (found["state"], rig.outcomes(run)) == ("queued", ["interrupted"] * 2)
    assert [attempt["start_step"] for attempt in found["attempts"]] == stops[:2]
    assert (found["attempts"][0]["worker"], found["attempts"][0]["gpus"]) == ("slurm-41", [1])
    assert rig.steps(run) == list(range(1, stops[-1] + 1))
    assert (rig.folder / "pod").is_dir()


def test_each_scheduler_leaves_the_time_that_a_stopping_worker_may_take():
    def number(pattern, text):
        return int(re.search(pattern + r"(\d+)", text)[1])

    script, command = SBATCH.read_text(), " ".join(POD["containers"][0]["command"])
    assert number("--signal=B:TERM@", script) > 2 * number("--stop-seconds ", script)
    assert POD["terminationGracePeriodSeconds"] > 2 * number("--stop-seconds=", command)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")
def test_the_triggers_count_the_jobs_that_wait_for_a_gpu(rig, tmp_path):
    for spec in [{}, {}, {"device": "gpu"}, {"device": "cpu"}, {"towers": 2}, {"machines": 2}]:
        rig.queue(**spec)
    for name, body in {"squeue": "echo one pending job", "sbatch": 'echo "$1"'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    variables = {"TOWERWATCH_SERVER": rig.url, "TOWERWATCH_TOKEN": rig.token}
    env = environment(PATH=search_path(tmp_path), **variables)
    submitted = subprocess.check_output([EXAMPLES / "slurm/top-up.sh"], env=env, text=True)
    assert submitted.splitlines() == [str(SBATCH)] * 2

    name, selector = re.search(
        r"(\w+)\{(.*)\}", SCALED_JOB["triggers"][0]["metadata"]["query"]
    ).groups()
    matchers = re.findall(r'(\w+)(!?)="(\w+)"', selector)
    families = text_string_to_metric_families(rig.api.get(f"{rig.url}/metrics").text)
    samples = [sample for family in families if family.name == name for sample in family.samples]
    for label, negated, value in matchers:
        samples = [one for one in samples if (one.labels[label] == value) != bool(negated)]
    assert sum(sample.value for sample in samples) == 5
