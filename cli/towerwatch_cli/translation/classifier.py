"""The flags of image-retrieval-tf's train.py, as changes to the preset that it became."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from towerwatch.connection import TowerwatchError
from towerwatch.spec.models import RESNET_V2_BLOCKS
from towerwatch.spec.parts import Watch
from towerwatch_cli.translation.draft import Draft, dataset_name
from towerwatch_cli.translation.flags import (
    Reader,
    count,
    names,
    number,
    one_of,
    read_flags,
    switch,
    whole,
)
from towerwatch_worker.weights.slim_names import scope_of_slim

_Flags = Mapping[str, Any]

_READERS: dict[str, Reader] = {
    "learning_policy": one_of("poly", "step"),
    "model_name": one_of(*(f"resnet_v2_{depth}" for depth in RESNET_V2_BLOCKS)),
    **dict.fromkeys(("num_gpu", "batch_size", "val_batch_size", "height", "width"), count),
    **dict.fromkeys(("how_many_training_epochs", "training_number_of_steps", "log_steps"), count),
    **dict.fromkeys(("slow_start_step", "save_interval_secs"), whole),
    **dict.fromkeys(("base_learning_rate", "slow_start_learning_rate", "learning_power"), number),
    **dict.fromkeys(("learning_rate_decay_factor", "learning_rate_decay_step"), number),
    **dict.fromkeys(("momentum", "last_layer_gradient_multiplier"), number),
    **dict.fromkeys(("initialize_last_layer", "last_layers_contain_logits_only"), switch),
    **dict.fromkeys(("ignore_missing_vars", "save_summaries_images"), switch),
    **dict.fromkeys(("checkpoint_exclude_scopes", "trainable_scopes", "labels"), names),
    **dict.fromkeys(("saved_checkpoint_dir", "pre_trained_checkpoint", "dataset_dir"), str),
    **dict.fromkeys(("checkpoint_model_scope", "ckpt_name_to_save"), str),
    **dict.fromkeys(("train_logdir", "summaries_dir"), str),
}
_DEFAULTS: dict[str, Any] = {
    "num_gpu": 4,
    "batch_size": 32,
    "how_many_training_epochs": 100,
    "height": 224,
    "width": 224,
    "model_name": "resnet_v2_50",
    "learning_policy": "poly",
    "base_learning_rate": 3e-4,
    "learning_power": 0.9,
    "training_number_of_steps": 300_000,
    "learning_rate_decay_factor": 1e-4,
    "log_steps": 10,
    "save_interval_secs": 1200,
}
_WEIGHT_DECAY = 1e-4
_SAME_VALUE = {
    "num_gpu": "towers",
    "batch_size": "batch_size",
    "how_many_training_epochs": "epochs",
    "val_batch_size": "validation.batch_size",
    "momentum": "optimizer.momentum",
    "last_layer_gradient_multiplier": "optimizer.last_layer_multiplier",
    "log_steps": "watch.every_steps",
    "save_interval_secs": "checkpoints.every_seconds",
}
_FOR_POLY = ("learning_power", "training_number_of_steps")
_FOR_STEP = ("learning_rate_decay_factor", "learning_rate_decay_step")
_FOR_PRETRAINED = ("checkpoint_exclude_scopes", "initialize_last_layer")
_FOR_ANY_CHECKPOINT = ("checkpoint_model_scope", "ignore_missing_vars")
_WITHOUT_VARIABLES = ("SpatialSqueeze", "predictions")


def translate_classifier(arguments: Sequence[str]) -> Draft:
    given = read_flags(arguments, _READERS)
    flags = _DEFAULTS | given
    draft = Draft()
    _data(draft, flags)
    draft.set("preset", "se-resnet-cosine")
    draft.set("model.depth", int(flags["model_name"].rpartition("_")[2]))
    draft.set("input.size", [flags["height"], flags["width"]], "--height or --width")
    _rates(draft, flags, given)
    for flag, path in _SAME_VALUE.items():
        draft.set(path, flags.get(flag), f"--{flag}")
    if "save_summaries_images" in flags:
        draft.set("watch.sample_images", Watch().sample_images * flags["save_summaries_images"])
    if flags.get("last_layers_contain_logits_only"):
        draft.set("optimizer.last_layer_scopes", ["head/logits"])
    _start(draft, flags)
    if flags.get("trainable_scopes"):
        draft.set(
            "trainable_scopes", _scopes(draft, flags, "trainable_scopes"), "--trainable_scopes"
        )
    if name := flags.get("ckpt_name_to_save"):
        draft.notes.append(f"Name the run: towerwatch submit --name {shlex.quote(name)}")
    draft.unused(given, ("train_logdir", "summaries_dir"), "the server keeps a run's outputs")
    return draft


def _data(draft: Draft, flags: _Flags) -> None:
    folder = flags.get("dataset_dir") or "FOLDER"
    name = dataset_name(flags.get("dataset_dir", ""))
    classes = ["--classes", ",".join(flags["labels"])] if flags.get("labels") else []
    command = shlex.join(["towerwatch", "dataset", "add", name, folder, *classes])
    draft.notes.append(f"First import the records: {command}")
    draft.set("dataset", name)


def _rates(draft: Draft, flags: _Flags, given: _Flags) -> None:
    if (summed := flags["batch_size"] // flags["num_gpu"]) == 0:
        raise TowerwatchError("--batch_size must be at least --num_gpu.")
    draft.notes += [
        f"The program sums the loss over a tower's {summed} examples. Towerwatch takes the mean,",
        f"so rates are multiplied by {summed}, and the weight decay is divided by it.",
    ]
    rate = flags["base_learning_rate"] * summed
    draft.set("optimizer.learning_rate", rate, "--base_learning_rate")
    draft.set("optimizer.weight_decay", _WEIGHT_DECAY / summed)
    draft.set("schedule.name", flags["learning_policy"])
    if flags["learning_policy"] == "poly":
        draft.set("schedule.power", flags["learning_power"], "--learning_power")
        draft.set("schedule.total_steps", flags["training_number_of_steps"])
        draft.unused(given, _FOR_STEP, "the policy is poly")
    else:
        factor, every = flags["learning_rate_decay_factor"], flags.get("learning_rate_decay_step")
        draft.set("schedule.factor", factor, "--learning_rate_decay_factor")
        if every is None:
            draft.notes.append(
                "Without --learning_rate_decay_step, the rate falls twice in the run."
            )
        else:
            every = int(every) if every.is_integer() else every
            draft.set("schedule.every_steps", every, "--learning_rate_decay_step")
        draft.unused(given, _FOR_POLY, "the policy is step")
    if not flags.get("slow_start_step"):
        draft.unused(given, ("slow_start_learning_rate",), "there is no --slow_start_step")
        return
    draft.set("schedule.slow_start_steps", flags["slow_start_step"], "--slow_start_step")
    if (slow := flags.get("slow_start_learning_rate")) is not None:
        draft.set("schedule.slow_start_learning_rate", slow * summed, "--slow_start_learning_rate")


def _start(draft: Draft, flags: _Flags) -> None:
    if saved := flags.get("saved_checkpoint_dir"):
        draft.set("init.file", saved)
        draft.notes.append(
            "To go on with the schedule, set init.start_step to what this prints, divided by "
            "--num_gpu, since the original counts a step for each tower: "
            f"towerwatch inspect {shlex.quote(saved)} --tensor global_step"
        )
        overruled = ("pre_trained_checkpoint", *_FOR_PRETRAINED)
        draft.unused(flags, overruled, "all of --saved_checkpoint_dir is loaded")
    elif pretrained := flags.get("pre_trained_checkpoint"):
        draft.set("init.file", pretrained)
        if not flags.get("ignore_missing_vars"):
            draft.notes.append(
                "Slim's own files have no gates: for one, add --ignore_missing_vars."
            )
        excluded = _scopes(draft, flags, "checkpoint_exclude_scopes")
        if flags.get("initialize_last_layer") is False:
            excluded.append(
                "head/logits" if flags.get("last_layers_contain_logits_only") else "head"
            )
        draft.set("init.exclude_scopes", list(dict.fromkeys(excluded)) or None)
    else:
        draft.unused(flags, (*_FOR_PRETRAINED, *_FOR_ANY_CHECKPOINT), "no checkpoint is given")
        return
    scope = flags.get("checkpoint_model_scope") or None
    draft.set("init.checkpoint_scope", scope, "--checkpoint_model_scope")
    draft.set("init.ignore_missing", flags.get("ignore_missing_vars"))


def _scopes(draft: Draft, flags: _Flags, flag: str) -> list[str]:
    scopes = []
    for theirs in flags.get(flag, []):
        if theirs.rstrip("/").rpartition("/")[2] in _WITHOUT_VARIABLES:
            draft.notes.append(f"Left out of --{flag}, since it holds no variables: {theirs}")
        elif ours := scope_of_slim(theirs):
            scopes += ours
        else:
            raise TowerwatchError(
                f"--{flag} names {theirs}, which is no scope of the model. Scopes look like "
                f"{flags['model_name']}/block4, fc1 or ball."
            )
    return list(dict.fromkeys(scopes))
