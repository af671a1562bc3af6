"""Write `model.keras` so that equal models give equal bytes, and a checksum can compare runs."""

import json
import re
import shutil
import zipfile
from pathlib import Path

import keras

_SHARED_OBJECT = re.compile(rb'(?<="shared_object_id": )\d+')


def write_model(model: keras.Model, file: Path) -> None:
    """Keras's own file, less the two things that vary: the time, and memory addresses."""
    draft = file.with_stem("draft")
    model.save(draft)
    with zipfile.ZipFile(draft) as source, zipfile.ZipFile(file, "w") as archive:
        for member in source.infolist():
            undated = zipfile.ZipInfo(member.filename)
            undated.file_size = member.file_size  # Tells `zipfile` whether it needs ZIP64.
            with source.open(member) as content, archive.open(undated, "w") as copy:
                if member.filename == "metadata.json":
                    copy.write(_without_date(content.read()))
                elif member.filename == "config.json":
                    copy.write(_renumbered(content.read()))
                else:
                    shutil.copyfileobj(content, copy)
    draft.unlink()


def _without_date(metadata: bytes) -> bytes:
    fields = json.loads(metadata)
    fields.pop("date_saved", None)
    return json.dumps(fields).encode()


def _renumbered(config: bytes) -> bytes:
    numbers: dict[bytes, int] = {}
    return _SHARED_OBJECT.sub(
        lambda address: b"%d" % numbers.setdefault(address[0], len(numbers) + 1), config
    )
