"""SIGKILL a chosen process at a chosen phase of a run, and be sure of the phase."""

import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.support.cluster import Cluster, Service, is_running
from tests.support.relay import Relay
from tests.support.waiting import wait_for
from towerwatch.wire.runs import FINAL_STATES
from towerwatch_worker.child.order import AttemptFolder
from towerwatch_worker.outbox import Outbox

PROCESSES = ("child", "supervisor", "server")
PHASES = ("start-up", "mid-epoch", "validation", "upload")
_HANG_SECONDS = 500


@dataclass
class Killer:
    cluster: Cluster
    worker: Service
    relay: Relay
    """Between the worker and the server."""

    def kill(self, process, phase, run, past_step=0, *, for_good=False):
        """False if the run ended before that moment came. What was killed is started again.

        A supervisor killed `for_good` loses its disk too, so the one that follows is a stranger.
        """
        child = self._catch(phase, run, past_step)
        if child is None:
            return False
        if process == "child":
            child.kill()
        else:
            (self.worker if process == "supervisor" else self.cluster.server).kill()
            child.resume()
        self.relay.release(drop=process == "supervisor")
        if process == "server":
            self.cluster.restart_server()
            return True
        wait_for(lambda: not is_running(child), "the child to end")
        if process == "supervisor":
            if for_good:
                shutil.rmtree(self.worker.home)
            self.worker.start()
        return True

    def _catch(self, phase, run, past_step):
        """The child, frozen in that phase, so that it is still there when the signal comes."""
        armed, deadline = False, time.monotonic() + _HANG_SECONDS
        while (found := self.cluster.api.read(run))["state"] not in FINAL_STATES:
            if phase == "upload" and found["step"] >= past_step and not armed:
                self.relay.stall()
                armed = True
            for child in self.worker.children() if found["step"] >= past_step else ():
                with suppress(psutil.NoSuchProcess, FileNotFoundError):
                    child.suspend()
                    wait_for(lambda c=child: c.status() != psutil.STATUS_RUNNING, "it", interval=0)
                    if is_running(child) and self._phase(child, run) == phase:
                        return child
                with suppress(psutil.NoSuchProcess):
                    child.resume()
            if self.relay.stalled.is_set() and not self.worker.children():
                self.relay.release()  # The child has finished first.
            assert time.monotonic() < deadline, f"the run hangs at step {found['step']}"
            time.sleep(0.03)
        self.relay.release()
        return None

    def _phase(self, child, run):
        """By the last thing the child said: in its outbox, or else as the server has it."""
        outbox = Outbox(AttemptFolder(Path(child.cmdline()[-1])).outbox)
        waiting = [outbox.read(sequence) for sequence in outbox.sequences()]
        if any(report.kind == "outcome" for report in waiting):
            return None
        if self.relay.stalled.is_set():
            return "upload"
        found = self.cluster.api.read(run)
        attempt = found["attempts"][-1]
        if attempt["outcome"] or (attempt["environment"] is None and not waiting):
            return None if attempt["outcome"] else "start-up"
        metrics = [report for report in waiting if report.kind == "metrics"]
        step = max([found["step"], *(report.step for report in metrics)])
        epoch_steps = found["total_steps"] // found["spec"]["epochs"]
        if step == attempt["start_step"]:
            return None
        if step % epoch_steps:
            return "mid-epoch"
        # The loop sends an epoch's last step before it validates, and the scores straight after.
        scored = found["summary"].get("val/loss", {"count": 0})["count"] >= step // epoch_steps
        scored |= any(
            series.name == "val/loss" and step in series.steps
            for report in metrics
            for series in report.series
        )
        return None if scored else "validation"
