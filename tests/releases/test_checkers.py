"""The checkers find each kind of break, and let each kind of growth pass."""

import json
from pathlib import Path

import pytest

from tests.releases import compatibility, homes, python_compatibility, surface
from tests.releases.answers import lacking

GONE = object()
TEXT, NULL = {"type": "string"}, {"type": "null"}
RUNS, SUBMIT = "routes/GET \\runs", "commands/submit"


def todays():
    return json.dumps(surface.today())


def breaks_after(path, change):
    """Of today's surface, with one place changed. A backslash in `path` is a route's slash."""
    new = place = json.loads(todays())
    *parents, last = (key.replace("\\", "/") for key in path.split("/"))
    for key in parents:
        place = place[int(key) if isinstance(place, list) else key]
    if change is GONE:
        del place[last]
    else:
        place[last] = change(place.get(last, [])) if callable(change) else change
    return compatibility.breaks(json.loads(todays()), new)


def adding(item):
    return lambda items: [*items, item]


def removing(item):
    return lambda items: [one for one in items if one != item]


def or_null(schema):
    return {"anyOf": [schema, NULL]}


def swapping_arguments(fields):
    swapped = {"argument 1: a": "argument 2: a", "argument 2: b": "argument 1: b"}
    return {swapped.get(name, name): field for name, field in fields.items()}


@pytest.mark.parametrize(
    ("path", "change", "complaint"),
    [
        (RUNS, GONE, "`GET /runs` is gone"),
        (f"{RUNS}/takes/properties/query sort", GONE, "query sort is gone"),
        (f"{RUNS}/takes/required", adding("query project"), "query project is now required"),
        (f"{RUNS}/takes/properties/query limit/maximum", 500, "maximum was 1000, and is 500"),
        (f"{RUNS}/takes/properties/query sort/pattern", "^a", "pattern was None"),
        (f"{RUNS}/gives/200 application\\json", GONE, "no longer gives 200"),
        ("routes/GET \\events/gives/event rewind", GONE, "no longer gives event rewind"),
        ("roles/GET \\healthz", GONE, "`GET /healthz` is gone"),
        ("roles/GET \\metrics", removing("viewer"), "closed to viewer"),
        ("schemas/NewRun/properties/notes", GONE, "notes is gone"),
        ("schemas/NewRun/required", adding("name"), "name is now required"),
        ("schemas/NewRun/properties/name", TEXT, "name can no longer be null"),
        ("schemas/NewRun/properties/notes/enum", ["a"], "notes can no longer be string"),
        ("schemas/NewRun/properties/tags/propertyNames/maxLength", 9, "tags (keys): maxLength"),
        ("schemas/NewFork/properties/spec/additionalProperties", TEXT, "spec{} can no longer"),
        ("schemas/NewFork/properties/spec/additionalProperties", False, "refuses other fields"),
        ("schemas/RunSpec/properties/device/enum", removing("cpu"), "can no longer be cpu"),
        ("schemas/Convnet/properties/width/minimum", 2, "model > width: minimum"),
        ("schemas/Optimizer/properties/weight_decay/type", "integer", "no longer be number"),
        ("schemas/Run/properties/notes", GONE, "notes is gone"),
        ("schemas/Run/required", removing("notes"), "notes is now optional"),
        ("schemas/Run/properties/notes", or_null, "notes may now be null"),
        ("schemas/Run/properties/step/type", "number", "step may now be number"),
        ("schemas/Run/properties/state/enum", removing("lost"), "can no longer be lost"),
        ("schemas/Run/properties/created_at", TEXT, "format was date-time"),
        ("schemas/Series/properties/times/items", TEXT, "times[] may now be string"),
        ("schemas/Resize/properties/height", GONE, "preprocessing[] > height is gone"),
        ("schemas/LogEvent/properties/text", GONE, "event log > text is gone"),
        (SUBMIT, GONE, "`submit` is gone"),
        (f"{SUBMIT}/properties/-f", GONE, "-f is gone"),
        (f"{SUBMIT}/properties/--tag $TOWERWATCH_TAG", GONE, "TOWERWATCH_TAG is gone"),
        (f"{SUBMIT}/properties/-f", TEXT, "-f can no longer be boolean"),
        (f"{SUBMIT}/required", adding("--name"), "--name is now required"),
        ("commands/compare/properties", swapping_arguments, "argument 1: a is gone"),
        ("commands/server/properties/--port $TOWERWATCH_PORT/minimum", 1, "PORT: minimum"),
        ("environment", removing("TOWERWATCH_SPOOL"), "`TOWERWATCH_SPOOL` is gone"),
        ("limits", removing("pixels"), "`pixels` is gone"),
        ("prometheus", removing("towerwatch_points_total"), "`towerwatch_points_total` is gone"),
        ("prometheus", removing("towerwatch_requests_total status"), "total status` is gone"),
    ],
)
def test_a_break_is_found(path, change, complaint):
    assert complaint in "\n".join(breaks_after(path, change))


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("routes/GET \\new", {"takes": {}, "gives": {}}),
        (f"{RUNS}/takes/properties/query colour", TEXT),
        (f"{RUNS}/takes/properties/query limit/maximum", 5000),
        (f"{RUNS}/takes/properties/query limit/maximum", GONE),
        ("roles/GET \\metrics", adding("worker")),
        ("schemas/NewRun/properties/colour", TEXT),
        ("schemas/NewRun/properties/notes", or_null),
        ("schemas/NewRun/properties/priority/type", "number"),
        ("schemas/RunSpec/required", []),
        ("schemas/RunSpec/properties/device/enum", adding("tpu")),
        ("schemas/ResolvedSpec/properties/model/oneOf", adding({"type": "object"})),
        ("schemas/Run/properties/colour", TEXT),
        ("schemas/Run/properties/group", TEXT),
        ("schemas/Run/properties/state/enum", adding("archived")),
        ("schemas/Problem/required", adding("type")),
        (f"{SUBMIT}/properties/--colour", TEXT),
        (f"{SUBMIT}/properties/argument 2: more", TEXT),
    ],
)
def test_growth_passes(path, change):
    assert breaks_after(path, change) == []


def test_todays_surface_passes_as_it_is_written():
    assert compatibility.breaks(json.loads(surface.as_text(surface.today())), surface.today()) == []
    assert python_compatibility.breaks(surface.python_stub(), surface.python_stub()) == []


@pytest.mark.parametrize("name", ["download_best", "weights_every_steps", "TowerwatchError"])
def test_a_name_lost_from_todays_python_is_found(name):
    stub = surface.python_stub()
    assert "removed" in "\n".join(python_compatibility.breaks(stub, stub.replace(name, "other")))


def test_a_schema_may_be_renamed():
    renamed = json.loads(todays().replace('"RunBrief"', '"ShortRun"'))
    assert "ShortRun" in renamed["schemas"]
    assert compatibility.breaks(json.loads(todays()), renamed) == []


STUB = """
def track(project: str | None = None, name: str = "", *, mode: Literal["a", "b"] = "a") -> Run: ...
class Series(NamedTuple):
    steps: list
    values: list
class Run(Base):
    step: int
    def __enter__(self) -> Self: ...
    def wait(self, timeout: float = 1) -> Self: ...
"""


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("def track", "def start", "removed"),
        ("def wait", "def _wait", "removed"),
        ("__enter__", "__iter__", "removed"),
        ("step: int", "steps: int", "removed"),
        ("(Base)", "", "Base class"),
        ("timeout:", "seconds:", "Parameter was removed"),
        ("track(", "track(first: int = 0, ", "moved"),
        ("self, timeout", "self, *, timeout", "kind"),
        ("float = 1", "float", "now required"),
        ("*, ", "*, needed: int, ", "added as required"),
        ("str | None", "str", "no longer takes"),
        ('["a", "b"]', '["a"]', "no longer takes"),
        ("-> Run", "-> Run | None", "returns"),
        ("step: int", "step: int | None", "was int"),
        ("    values: list\n", "    values: list\n    times: list\n", "unpacks"),
    ],
)
def test_a_break_of_python_is_found(old, new, complaint):
    assert complaint in "\n".join(python_compatibility.breaks(STUB, STUB.replace(old, new)))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("class Run", "def more() -> None: ...\nclass Run"),
        ("step: int", "step: int\n    epoch: int"),
        ("float = 1", "float | None = 2, check: bool = True"),
        ('["a", "b"]', '["a", "b", "c"]'),
        ("*, ", ""),
    ],
)
def test_growth_of_python_passes(old, new):
    assert old in STUB
    assert python_compatibility.breaks(STUB, STUB.replace(old, new)) == []


def test_an_answer_may_gain_fields_and_nothing_else():
    then = {"items": [{"loss": 0.5, "best": True}]}

    def found(*items, **options):
        return list(lacking(then, {"items": list(items)}, **options))

    assert found({"loss": 0.5 + 1e-9, "best": True, "new": 1}) == []
    assert found({"loss": 0.5 + 1e-9, "best": True}, exact=True)
    assert found({"loss": 0.51, "best": True}) == [".items[0].loss was 0.5, and is 0.51"]
    assert found({"loss": 0.5, "best": 1}) == [".items[0].best was True, and is 1"]
    assert found({"loss": 0.5}) == [".items[0].best is gone"]
    assert found() == [".items had 1 items, and has 0"]


def test_a_home_that_tells_of_this_machine_is_found(tmp_path):
    (tmp_path / "home").mkdir()
    assert homes.traces(tmp_path, "Epoch 1") == []

    (tmp_path / "home/blob").write_bytes(b"\xff" + bytes(Path(__file__)))
    found = homes.traces(tmp_path, f"Bearer tw_{'1' * 64}")
    assert {name for name, _ in found} == {"blob", "the answers"}
