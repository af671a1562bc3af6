"""`up` on a bucket, which goes away twice while a real worker trains a run."""

import pytest

from tests.support.records import RESUMABLE, patterns_archive
from tests.support.s3 import KEY_ID, SECRET
from tests.support.server import Api, checked
from tests.support.waiting import wait_for
from tests.system.test_up import part, up
from towerwatch_cli.parts import READY

pytestmark = pytest.mark.slow


def test_a_run_outlasts_an_outage_in_one_attempt_and_no_key_shows(tmp_path, bucket):
    with (
        up(tmp_path, "--lease-seconds", 6, **bucket.environment) as service,
        Api(service.says(READY)) as api,
    ):
        upload = checked(api.post("/uploads", content=patterns_archive()))
        api.write("/datasets", {"name": "patterns", "upload": upload["id"]})
        wait_for(lambda: api.read("/datasets/patterns")["state"] == "ready", "the import", 300)
        with bucket.failing("busy"):  # The worker cannot fetch the data set,
            run = "/runs/" + api.write("/runs", {"spec": RESUMABLE})["id"]
            wait_for(lambda: service.output.count('"status": 503') >= 2, "two refusals", 300)
        with bucket.failing("frozen"):  # and then it cannot store a checkpoint.
            job = wait_for(part(service, "worker").children, "the job", 300)[0]
            shown = [job.environ(), *(one.cmdline() for one in service.process.children(True))]
            wait_for(lambda: service.output.count('"status": 503') >= 8, "more refusals", 300)
        wait_for(lambda: api.read(run)["state"] != "running", "the run's end", 300)
        found = api.read(run)
        assert (found["state"], len(found["attempts"])) == ("succeeded", 1)
        steps = api.read(f"{run}/series", name="train/loss")["steps"]
        assert steps == list(range(1, found["total_steps"] + 1))
        assert [key for key in (KEY_ID, SECRET) if key in f"{shown} {service.output}"] == []
