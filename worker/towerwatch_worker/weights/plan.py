"""Decide which variables a warm start loads and which start afresh, before any value is read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from towerwatch.wire.warm_start import Fresh
from towerwatch_worker.weights.matching import Match
from towerwatch_worker.weights.sources import VOLUME_KERNEL_AXES, Sources, Variables, head_of
from towerwatch_worker.weights.stored import Shape, WeightsError, some

_Reasons = dict[str, Fresh]


@dataclass(frozen=True)
class Plan:
    loads: Sources
    fresh: list[Fresh]
    open_gates: list[str]
    """The scopes of fresh squeeze-and-excitation gates on loaded branches."""


@dataclass(frozen=True)
class Classes:
    ours: Sequence[str]
    theirs: Sequence[str] | None
    """Only a run's checkpoint tells."""


def plan(
    found: Match,
    variables: Variables,
    classes: Classes,
    *,
    excluded: Collection[str],
    ignore_missing: bool,
) -> Plan:
    fresh = _unfit(found.sources, variables)
    classifier, _ = head_of(variables)
    fresh |= _new_head(fresh, found.sources, variables, classes)
    fresh |= {
        path: Fresh(name=path, cause="excluded", message="It is in `init.exclude_scopes`.")
        for path in excluded
    }
    if variables.keys() <= fresh.keys():
        raise _nothing_loaded(found, variables, excluded)
    if not ignore_missing:
        _refuse_gaps([fresh[path] for path in _essential(variables) if path in fresh], found)

    gates = _fresh_gates(fresh, variables)
    loads = {path: found.sources[path] for path in variables if path not in fresh}
    if classes.theirs and classes.theirs != classes.ours and not _segments(variables):
        loads |= _in_our_order({p: loads[p] for p in classifier if p in loads}, classes)
    open_gates = [gate for gate in gates if gate.removesuffix("se") + "conv3/kernel" in loads]
    return Plan(loads, [fresh[path] for path in variables if path in fresh], open_gates)


def _unfit(sources: Sources, variables: Variables) -> _Reasons:
    fresh = {}
    for path, shape in variables.items():
        if path not in sources:
            fresh[path] = Fresh(name=path, cause="missing", message="It is not in the file.")
        elif (source := sources[path]).shape != shape:
            message = f"It is {_text(shape)}, and {source.name} is {_text(source.shape)}."
            if source.shape[-2:-1] == (3,) and shape[-2:-1] == (1,):
                message += " The file is for `input.channels: 3`."
            fresh[path] = Fresh(name=path, cause="misshapen", message=message)
    return fresh


def _new_head(
    unfit: _Reasons, sources: Sources, variables: Variables, classes: Classes
) -> _Reasons:
    """The last layer is of use only whole, on the layers that fed it, and for the same classes."""
    classifier, rest = head_of(variables)
    faults = [unfit[path] for path in (*classifier, *rest) if path in unfit]
    kernel = sources.get(classifier[0])
    if _segments(variables) and (faults or _other_structures(classes)):
        message = "The file has no head for these features and classes, in this order."
    elif _segments(variables):
        return {}
    elif kernel and kernel.shape[-1:] not in ((), variables[classifier[0]][-1:]):
        message = f"The file's head has {kernel.shape[-1]:,} classes, not {len(classes.ours):,}."
    elif any(fault.cause == "missing" for fault in faults):
        message = "The file has no such head."
    elif faults:
        message = "The file's head is for features of another size."
    elif classes.theirs and (others := sorted(set(classes.theirs) - set(classes.ours))):
        message = f"The file's head is for other classes: {some(others)}."
    else:
        return {}
    paths = [*classifier, *(rest if any(path in unfit for path in rest) else [])]
    return {path: Fresh(name=path, cause="new_head", message=message) for path in paths}


def _segments(variables: Variables) -> bool:
    return len(variables[head_of(variables)[0][0]]) == VOLUME_KERNEL_AXES


def _essential(variables: Variables) -> list[str]:
    """A segmenter's VAE fits only one crop, and a downloaded model has none."""
    segments = _segments(variables)
    return [path for path in variables if not (segments and path.startswith("vae/"))]


def _other_structures(classes: Classes) -> bool:
    """The first class is the background, whatever it is called."""
    return bool(classes.theirs and list(classes.theirs[1:]) != list(classes.ours[1:]))


def _in_our_order(classifier: Sources, classes: Classes) -> Sources:
    assert classes.theirs
    order = [classes.theirs.index(name) for name in classes.ours] if classifier else []
    return {
        path: source.converted(lambda array: array[..., order])
        for path, source in classifier.items()
        if source.shape[-1:] == (len(order),)
    }


def _fresh_gates(fresh: _Reasons, variables: Variables) -> list[str]:
    """Part of a gate is of no use, so this adds the rest of each to `fresh`."""
    gates = {
        f"{path.partition('/se/')[0]}/se": reason
        for path, reason in fresh.items()
        if "/se/" in path
    }
    gates = {gate: why for gate, why in gates.items() if f"{gate}/expand/bias" in variables}
    for path in variables.keys() - fresh.keys():
        if reason := gates.get(f"{path.partition('/se/')[0]}/se"):
            message = f"It goes with {reason.name}."
            fresh[path] = Fresh(name=path, cause=reason.cause, message=message)
    return list(gates)


def _refuse_gaps(fresh: list[Fresh], found: Match) -> None:
    if not (gaps := [item for item in fresh if item.cause in ("missing", "misshapen")]):
        return
    first = gaps[0]
    more = f" {len(gaps) - 1:,} more variables do not fit: {some([g.name for g in gaps[1:]])}."
    spare = f" The file also has {some(found.unused)}."
    only_gates = all("/se/" in gap.name for gap in gaps)
    advice = "`init.exclude_scopes: ['*/*/se']`" if only_gates else "`init.exclude_scopes`"
    raise WeightsError(
        f"{first.name} cannot be loaded. {first.message}{more * (len(gaps) > 1)}"
        f"{spare * bool(found.unused and not only_gates)} Check `model`, or start them afresh "
        f"with {advice} or `init.ignore_missing: true`."
    )


def _nothing_loaded(found: Match, variables: Variables, excluded: Collection[str]) -> WeightsError:
    if any(source.shape == variables[path] for path, source in found.sources.items()) and excluded:
        return WeightsError("Nothing would be loaded: `init.exclude_scopes` holds all that fits.")
    theirs = [f"{s.name} ({_text(s.shape)})" for s in found.sources.values()] + found.unused
    ours = [f"{path} ({_text(shape)})" for path, shape in variables.items()]
    return WeightsError(
        f"Nothing would be loaded. The model has {some(ours)}. The file has {some(theirs)}. Check "
        "`model`, or name the file's root scope in `init.checkpoint_scope`. `towerwatch inspect` "
        "lists a file's names."
    )


def _text(shape: Shape) -> str:
    return "x".join(map(str, shape)) or "scalar"
