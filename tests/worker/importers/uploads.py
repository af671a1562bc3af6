"""Build small archives, import them in this process, and read back what was stored."""

import io
import tarfile
import tempfile
import threading
import warnings
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

from tests.support.children import Bench
from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch.formats.shards import decode_record
from towerwatch.wire.datasets import ImportOptions
from towerwatch.wire.protocol import ImportJob
from towerwatch_worker.child.context import Devices, JobContext
from towerwatch_worker.importers.job import run_import
from towerwatch_worker.outbox import Outbox


def noise(seed, shape=(6, 8)):
    entropy = list(seed.encode(errors="surrogateescape"))
    return np.random.default_rng(entropy).integers(0, 256, shape, np.uint8)


def encoded(pixels, kind="PNG", **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


def pictures(*folders, each=2):
    """Different pictures, named `FOLDER/0.png`, `FOLDER/1.png` and so on."""
    names = [f"{folder}/{number}.png" for folder in folders for number in range(each)]
    return {name: encoded(noise(name)) for name in names}


def inside(prefix, files):
    return {prefix + name: data for name, data in files.items()}


def zip_of(files, *more, compression=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Duplicate name")
        for name, data in [*files.items(), *more]:
            archive.writestr(name, data)
    return file.getvalue()


def tar_of(files, *more, compression=""):
    """A member's content is bytes, or a tar type and a link target."""
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode=f"w:{compression}", encoding="utf-8") as archive:
        for name, content in [*files.items(), *more]:
            header = tarfile.TarInfo(name)
            if isinstance(content, bytes):
                header.size = len(content)
                archive.addfile(header, io.BytesIO(content))
            else:
                header.type, header.linkname = content
                archive.addfile(header)
    return file.getvalue()


def job_for(bench, upload, **options):
    return ImportJob(
        dataset="pets", filename="pets", upload=bench.put(upload), options=ImportOptions(**options)
    )


class Import:
    def __init__(self, folder, upload, threads=2, roots=(), **options):
        """With `roots`, `upload` is a path in them."""
        bench = Bench(tempfile.mkdtemp(dir=folder))
        self.job = job_for(bench, b"" if roots else upload, **options)
        if roots:
            self.job = self.job.model_copy(update={"upload": None, "filename": str(upload)})
        self.outbox = Outbox(bench.folder / "outbox")
        scratch = Path(tempfile.mkdtemp(dir=bench.folder))
        self.context = JobContext(
            Devices(threads=threads), bench.cache, scratch, self.outbox, threading.Event(), roots
        )

    def run(self):
        run_import(self.job, self.context)
        (self.imported,) = self.reports("imported")
        self.facts = self.imported.facts
        self.blobs = {
            ref.sha256: self.outbox.file(sequence, ref).read_bytes()
            for sequence in self.outbox.sequences()
            for ref in self.outbox.read(sequence).attachments()
        }
        index = DatasetIndex.decode(self.blobs[self.imported.index.sha256])
        self.rows = {row.source: row for row in map(index.row, range(len(index)))}
        assert len(self.rows) == len(index)
        return self

    def reports(self, kind):
        reports = map(self.outbox.read, self.outbox.sequences())
        return [report for report in reports if report.kind == kind]

    @property
    def problems(self):
        return [problem for report in self.reports("problems") for problem in report.problems]

    @property
    def listed(self):
        return {(problem.file, problem.kind) for problem in self.problems}

    def sources(self, split):
        return {source for source, row in self.rows.items() if row.split == split}

    def label(self, source):
        return self.facts.classes[self.rows[source].label]

    def record(self, source):
        row = self.rows[source]
        shard = self.blobs[self.imported.shards[row.shard].sha256]
        return shard[row.offset : row.offset + row.length]

    def pixels(self, source):
        return np.asarray(decode_record(self.record(source)))
