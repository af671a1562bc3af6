"""Save a segmenter's masks, and print what they measure."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from towerwatch.api import Api, route
from towerwatch.connection import TowerwatchError
from towerwatch.wire.predictions import Prediction, PredictionItem
from towerwatch_cli.output import print_table
from towerwatch_cli.progress import work_bar

_EXTENSION = re.compile(r"\.(nii(\.gz)?|tar(\.gz)?|tgz|zip)$", re.IGNORECASE)
_LONGEST_STEM = 200
"""In bytes. A file's name may have 255, and a download's draft adds to it."""
_HEADER = ("SOURCE", "STRUCTURE", "VALUE", "ML", "SLICE", "MM2", "WIDTH", "HEIGHT", "ANGLE", "")


class SavedItem(PredictionItem):
    mask: str | None = None
    """Where it was saved."""


def require_folder(folder: Path | None) -> None:
    if folder is None:
        return
    if folder.is_file() or _EXTENSION.search(folder.name):
        raise TowerwatchError(f"--output takes a folder, and {folder} names a file.")
    folder.mkdir(parents=True, exist_ok=True)


def collect(
    api: Api, prediction: Prediction, folder: Path | None, *, overwrite: bool
) -> list[SavedItem]:
    """Every item. With a folder, the masks are saved in it."""
    path = route("predictions", prediction.id, "items")
    items = api.items(path, SavedItem)
    if folder is None:
        return items
    done = [item for item in items if item.error is None]
    names = mask_names([item.source for item in done])
    files = {item.index: folder / name for item, name in zip(done, names, strict=True)}
    if not overwrite and (taken := next(filter(Path.exists, files.values()), None)):
        raise TowerwatchError(
            f"{taken} exists. To save the masks: towerwatch prediction show {prediction.id[:8]}, "
            "with another --output or with --overwrite."
        )
    folder.mkdir(parents=True, exist_ok=True)
    with work_bar() as bar:
        task = bar.add_task("saving masks", total=len(files), detail="")
        for index, file in files.items():
            api.download(f"{path}/{index}/mask.nii.gz", file, None, lambda _: None)
            bar.advance(task)
    return [
        item.model_copy(update={"mask": str(files[item.index])}) if item.index in files else item
        for item in items
    ]


def mask_names(sources: Sequence[str]) -> list[str]:
    """Plain names, distinct even where a file system ignores case.

    A source comes from an archive, so it may hold anything.
    """
    paths = [_EXTENSION.sub("", source).split("/") for source in sources]
    shared = len(os.path.commonprefix([parts[:-1] for parts in paths]))  # noqa: RUF071 (of lists)
    names: dict[str, str] = {}
    for parts in paths:
        stem = re.sub(r"[^\w.-]+", "_", "/".join(parts[shared:]))
        stem = stem.encode()[-_LONGEST_STEM:].decode(errors="ignore").strip("_.-") or "scan"
        name, copies = stem, 1
        while name.casefold() in names:
            name = f"{stem}-{(copies := copies + 1)}"
        names[name.casefold()] = f"{name}_mask.nii.gz"
    return list(names.values())


def print_structures(items: Sequence[PredictionItem]) -> None:
    print_table(_HEADER, (row for item in items for row in _rows(item)), "There are no items.")


def _rows(item: PredictionItem) -> Iterator[tuple[object, ...]]:
    if item.error is not None:
        yield item.source, *[None] * (len(_HEADER) - 2), item.error
    for one in item.structures:
        extent: list[object] = [None] * 5
        if section := one.section:
            box = section.rectangle
            figures = (section.area_mm2, box.width, box.height, box.angle)
            extent = [section.slice, *(f"{figure:.1f}" for figure in figures)]
        yield item.source, one.name, one.value, f"{one.volume_ml:.3f}", *extent, ""
