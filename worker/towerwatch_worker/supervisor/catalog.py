"""Which of people's own models this worker can build. Their code never runs in this process."""

import asyncio
import logging
import os
import signal
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from towerwatch_worker.child.launch import child_environment
from towerwatch_worker.plugins import survey
from towerwatch_worker.plugins.sources import Source, list_sources, python_files
from towerwatch_worker.plugins.survey import Finding

log = logging.getLogger(__name__)

_LOOK_SECONDS = 2.0


class Catalog:
    def __init__(self, folder: Path | None) -> None:
        self.models: dict[str, Source] = {}
        self._folder = folder
        self._surveyed: list[tuple[Path, int, int]] | None = None

    async def follow_for_ever(self) -> NoReturn:
        while True:
            try:
                await self.refresh()
            except OSError as error:
                log.warning("Cannot look for models: %s.", error)
            await asyncio.sleep(_LOOK_SECONDS)

    async def refresh(self) -> None:
        """Survey all sources again if a file has changed. That takes seconds: they load Keras."""
        stamps = await asyncio.to_thread(_stamps, self._folder)
        if stamps == self._surveyed:
            return
        self._surveyed = stamps
        sources = await asyncio.to_thread(list_sources, self._folder)
        findings: list[Finding] = []
        while rest := sources[len(findings) :]:
            findings += await _survey(rest)
        self.models = _usable(sources, findings)
        if sources or self._folder:
            log.info("Its own models: %s.", ", ".join(self.models) or "none")


def _stamps(folder: Path | None) -> list[tuple[Path, int, int]]:
    stamps = []
    for file in python_files(folder):
        with suppress(OSError):  # a dangling link, or an editor in the middle of saving
            status = file.stat()
            stamps.append((file, status.st_ctime_ns, status.st_size))
    return stamps


async def _survey(sources: Sequence[Source]) -> list[Finding]:
    """One for each source, up to and including any that the process dies of."""
    with tempfile.TemporaryFile() as output:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-B", "-m", survey.__name__),
            stdin=asyncio.subprocess.PIPE,
            stdout=output,
            stderr=asyncio.subprocess.DEVNULL,
            env=child_environment([]),
            start_new_session=True,
        )
        try:
            await process.communicate(survey.SOURCES.dump_json(list(sources)))
        finally:
            with suppress(ProcessLookupError, PermissionError):  # macOS refuses for zombies
                os.killpg(process.pid, signal.SIGKILL)
            status = await process.wait()
        output.seek(0)
        findings = [Finding.model_validate_json(line) for line in output if line.endswith(b"\n")]
    return [*findings, Finding(fault=_death(status))][: len(sources)]


def _death(status: int) -> str:
    if status == -signal.SIGALRM:
        return f"it had not finished loading after {survey.LOADING_SECONDS} seconds"
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return f"it ended the process that loaded it ({how})"


def _usable(sources: Sequence[Source], findings: Sequence[Finding]) -> dict[str, Source]:
    definers: defaultdict[str, list[Source]] = defaultdict(list)
    for source, finding in zip(sources, findings, strict=True):
        if finding.fault:
            log.error("No model is taken from %s: %s", source, finding.fault)
        elif not finding.names:
            log.warning("%s has no function with @towerwatch.register_model.", source)
        for name in finding.names:
            definers[name].append(source)
    for name, found in definers.items():
        if len(found) > 1:
            places = " and by ".join(map(str, found))
            log.error("The model %r is left out, being defined by %s.", name, places)
    return {name: found[0] for name, found in sorted(definers.items()) if len(found) == 1}
