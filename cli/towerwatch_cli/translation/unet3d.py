"""The flags of 3d-brain-tumor-segmentation's train.py, as changes to the preset that it became."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from towerwatch_cli.translation.draft import Draft, dataset_name
from towerwatch_cli.translation.flags import (
    Reader,
    count,
    number,
    one_of,
    read_flags,
    switch,
    whole,
)

_Flags = Mapping[str, Any]


def _sides(text: str) -> list[int]:
    try:
        height, width, depth = map(count, text.split(","))
    except ValueError as error:
        raise ValueError("three whole numbers above 0, such as 128,128,128") from error
    return [height, width, depth]


_OF_MODEL: dict[str, Reader] = {
    **dict.fromkeys(("base_filters", "depth", "groups", "reduction"), count),
    **dict.fromkeys(("dropout", "l2_scale"), number),
    "downsampling": one_of("conv", "max", "avg"),
    "upsampling": one_of("conv", "linear"),
}
_READERS: dict[str, Reader] = {
    **_OF_MODEL,
    **dict.fromkeys(("train_loc", "val_loc", "prepro_loc", "save_folder", "load_folder"), str),
    **dict.fromkeys(("batch_size", "n_epochs", "out_ch"), count),
    "lr": number,
    "patience": whole,
    "gpu": switch,
    "crop_size": _sides,
    "data_format": one_of("channels_last", "channels_first"),
}
_SAME_VALUE = {
    **{flag: f"model.{flag}" for flag in _OF_MODEL},
    "crop_size": "input.size",
    "lr": "optimizer.learning_rate",
    "batch_size": "batch_size",
    "n_epochs": "epochs",
}
_EPOCHS_OF_SCHEDULE = 300


def translate_unet3d(arguments: Sequence[str]) -> Draft:
    """The preset has the program's defaults, so only the flags that were given change it."""
    flags = read_flags(arguments, _READERS)
    draft = Draft()
    _data(draft, flags)
    draft.set("preset", "vae-unet3d")
    for flag, path in _SAME_VALUE.items():
        draft.set(path, flags.get(flag), f"--{flag}")
    _length(draft, flags)
    draft.set("device", "gpu" if flags.get("gpu") else "cpu")
    if not flags.get("gpu"):
        draft.notes.append("Without --gpu it trains on a CPU. For a GPU, set device to auto.")
    _folders(draft, flags)
    draft.unused(flags, ("out_ch",), "each of the data set's structures gets an output")
    draft.unused(flags, ("data_format",), "channels always come last")
    return draft


def _data(draft: Draft, flags: _Flags) -> None:
    train = PurePath(flags.get("train_loc") or "FOLDER/train")
    validation = PurePath(flags["val_loc"]) if flags.get("val_loc") else None
    folder = train.parent
    name = dataset_name(str(folder) if flags.get("train_loc") else "")
    if validation is None and flags.get("train_loc"):
        folder = train
        draft.notes.append("Without --val_loc, the import holds out a fifth of the cases.")
    elif validation and (train, validation) != (folder / "train", folder / "val"):
        folder = PurePath("FOLDER")
        draft.notes.append(
            f"In a new FOLDER, link train to {shlex.quote(str(train))} "
            f"and val to {shlex.quote(str(validation))}."
        )
    command = shlex.join(["towerwatch", "dataset", "add", name, str(folder), "--shape", "H,W,D"])
    side_file = shlex.quote(flags.get("prepro_loc") or "prepro.npy")
    draft.notes += [
        f"Import the records: {command}",
        f"For H,W,D give the sizes in {side_file}. That file is a pickle, and is never read.",
    ]
    draft.set("dataset", name)


def _length(draft: Draft, flags: _Flags) -> None:
    if (epochs := flags.get("n_epochs", _EPOCHS_OF_SCHEDULE)) != _EPOCHS_OF_SCHEDULE:
        draft.notes.append(
            f"The rate falls over the run's {epochs} epochs. "
            f"The program's falls over {_EPOCHS_OF_SCHEDULE}, whatever --n_epochs says."
        )
    if (patience := flags.get("patience", -1)) < 0:
        draft.unused(flags, ("patience",), "a run goes to its end by default")
        return
    draft.set("early_stopping.patience", max(1, patience), "--patience")
    if patience:
        draft.notes.append("The program waits one epoch more than --patience says. This does not.")


def _folders(draft: Draft, flags: _Flags) -> None:
    if saved := flags.get("save_folder"):
        draft.notes.append(
            "In place of --save_folder, the server keeps the outputs. Name the run: "
            f"towerwatch submit --name {shlex.quote(PurePath(saved).name or saved)}"
        )
    if flags.get("load_folder"):
        draft.notes += [
            "--load_folder is not loaded, and the run starts afresh: the program's encoder joins",
            "a block's output twice, so its weights have other shapes. Nor are the model's",
            "settings read from that folder's pickle, so give them as flags.",
        ]
