"""A spec in translation: its fields, where each came from, and what to tell the reader."""

import io
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML

from towerwatch.connection import TowerwatchError
from towerwatch.spec.changes import merged, nested, value_at
from towerwatch.spec.presets import with_implied
from towerwatch.spec.schema import RunSpec

UNKNOWN_DATASET = "my-data"


def dataset_name(folder: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_.-]+", "-", PurePath(folder).name)
    return name.strip("_.-")[:64] or UNKNOWN_DATASET


@dataclass
class Draft:
    spec: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    _sources: dict[str, str] = field(default_factory=dict)

    def set(self, path: str, value: object, source: str | None = None) -> None:
        """None sets nothing. `source` is the setting to blame if the value is out of range."""
        if value is None:
            return
        if isinstance(value, float):
            value = float(f"{value:.12g}")  # 3e-4 * 3 is 0.0009, to the reader.
        self.spec = merged(self.spec, nested(path, value))
        if source:
            self._sources[path] = source

    def unused(self, given: Container[str], flags: Sequence[str], reason: str) -> None:
        if unused := [f"--{flag}" for flag in flags if flag in given]:
            self.notes.append(f"Not needed, since {reason}: {', '.join(unused)}")

    def as_yaml(self) -> str:
        self._check()
        text = io.StringIO()
        text.writelines(f"# {' '.join(note.split())}\n" for note in self.notes)
        yaml = YAML(typ="safe", pure=True)
        yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
        yaml.width = 100
        yaml.dump(self.spec, text)
        return text.getvalue()

    def _check(self) -> None:
        spec = self.spec
        if value_at(spec, "init.file"):  # `submit` turns it into an upload.
            init = {key: value for key, value in spec["init"].items() if key != "file"}
            spec = spec | {"init": init | {"upload": "id"}}
        try:
            RunSpec.model_validate(spec)
        except ValidationError as error:
            first = error.errors()[0]
            # Pydantic puts the model's name in the paths of its fields.
            tag = value_at(with_implied(spec), "model.name")
            path = ".".join(part for part in first["loc"] if isinstance(part, str) and part != tag)
            message = first["msg"].removeprefix("Value error, ")
            raise TowerwatchError(
                f"{self._sources.get(path, 'This')} gives no valid `{path}`: {message}."
            ) from error
