"""Any text as a filter gets runs or a clear refusal, and a sound one gets exactly its runs."""

import math
import operator
import random
import re
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.server import Api, checked

pytestmark = [
    pytest.mark.heavy,
    pytest.mark.parametrize("examples", [60, pytest.param(1500, marks=pytest.mark.slow)]),
]

TEXTS = ["a", "A", "ab", "a b", "a%", "a_", "it's", '"q"', "C:\\x", "\\", "Éva", "éva", "z\nz"]
TEXTS += [
    "10",
    "9",
    "1e1",
    "-0.5",
    "nan",
    "猫",
    "\U0001f600",
    "\uffff",
    "ΟΔΟΣ",
    "İ",
    "x' and y = 'z",
]
NUMBERS = [0.0, -0.0, 0.1, 0.1 + 2**-56, -0.5, 9.0, 10.0, 5e-324, 1.7976931348623157e308]
NAMES = ["lr", "LR", "val/loss", "opt.name", "my key", "a=b", "and", "é", "it's"]
COMPARISONS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}
COMPARISONS |= {">": operator.gt, ">=": operator.ge}
RANDOMS = st.randoms(use_true_random=True)
SPELLINGS = {
    "metrics": ["metrics", "metric", "METRICS"],
    "params": ["params", "param", "parameters"],
    "tags": ["tags", "tag"],
    "min": ["min"],
    "max": ["max"],
}


@dataclass(frozen=True)
class Dialect:
    name_key: str
    nan_differs: bool
    search: object
    """From a filter to the reply."""


@pytest.fixture
def dialects(server, api):
    """Ours and MLflow's."""
    with Api(server.url, "/api/2.0/mlflow/runs") as mlflow:
        body = {"experiment_ids": ["0"]}
        yield [
            Dialect("name", False, lambda text: api.get("/runs", params={"filter": text})),
            Dialect("run_name", True, lambda f: mlflow.post("/search", json=body | {"filter": f})),
        ]


@pytest.fixture
def runs(api):
    """By id, what each run was given, by entity and name."""
    draw, made = random.Random(0), {}
    for name in TEXTS:
        params = {key: draw.choice(TEXTS + NUMBERS) for key in draw.sample(NAMES, 7)}
        tags = {key: draw.choice(TEXTS) for key in draw.sample(NAMES, 7)}
        values = [*NUMBERS, math.nan, math.nan, math.inf, -math.inf]
        curves = {key: draw.choices(values, k=2) for key in draw.sample(NAMES, 7)}
        run = api.write("/runs", {"name": name, "params": params, "tags": tags})["id"]
        series = [
            {"name": key, "steps": [1, 2], "values": list(map(str, curve))}
            for key, curve in curves.items()
        ]
        api.write(f"/runs/{run}/metrics", {"series": series})
        finite = {key: list(filter(math.isfinite, curve)) for key, curve in curves.items()}
        made[run] = {
            "attributes": {"name": name},
            "params": params,
            "tags": tags,
            "metrics": {key: curve[-1] for key, curve in curves.items()},
            "min": {key: min(some) for key, some in finite.items() if some},
            "max": {key: max(some) for key, some in finite.items() if some},
        }
    return made


@st.composite
def clauses(draw):
    entity = draw(st.sampled_from([*SPELLINGS, "attributes"]))
    name = "name" if entity == "attributes" else draw(st.sampled_from(NAMES))
    text, comparison = st.sampled_from(TEXTS), st.sampled_from(list(COMPARISONS))
    pattern = st.tuples(text, st.integers(0, 3), st.sampled_from(["%", "_", "%_", ""]))
    pattern = pattern.map(lambda p: p[0][: p[1]] + p[2] + p[0][p[1] + 1 :])
    tests = [st.tuples(st.sampled_from(["is null", "is not null"]), st.none())]
    if entity not in ("tags", "attributes"):
        tests.append(st.tuples(comparison, st.sampled_from(NUMBERS)))
    if entity in ("params", "tags", "attributes"):
        tests.append(st.tuples(comparison, text))
        tests.append(st.tuples(st.sampled_from(["like", "ilike"]), pattern))
        tests.append(st.tuples(st.sampled_from(["in", "not in"]), st.lists(text, min_size=1)))
    return entity, name, *draw(st.one_of(tests[::-1]))


def spelt(clause, dialect, draw):
    """In one of the many ways to write it."""

    def literal(value):
        if isinstance(value, list):
            return f"({draw.choice([',', ' , ']).join(map(literal, value))})"
        if isinstance(value, float):
            return draw.choice([repr(value), f"{value:+.17E}"])
        quote = draw.choice("'\"")
        return "" if value is None else quote + value.replace(quote, quote * 2) + quote

    entity, name, test, operand = clause
    if entity == "attributes":
        key = draw.choice(["", "attributes.", "attr.", "run."]) + dialect.name_key
    else:
        quote = draw.choice(["`", '"', *[""] * bool(re.fullmatch(r"[\w./]+", name))])
        key = f"{draw.choice(SPELLINGS[entity])}.{quote}{name}{quote}"
    gap = draw.choice([" ", "\t", " \n ", *[""] * (test in COMPARISONS)])
    return gap.join([key, *draw.choice([test, test.upper()]).split(), literal(operand)])


def holds(clause, run, dialect):
    entity, name, test, operand = clause
    value = run[entity].get(name)
    if isinstance(value, float) and math.isnan(value):
        return test == "is null" or (test == "!=" and dialect.nan_differs)
    if value is None or operand is None:
        return test == ("is null" if value is None else "is not null")
    if isinstance(operand, float):
        is_number = re.fullmatch(r"[-+.e0-9]+", str(value)) or isinstance(value, float)
        return bool(is_number) and COMPARISONS[test](float(value), operand)
    text = str(value)
    if "like" in test:
        if test == "ilike":  # Letter by letter.
            text, operand = ("".join(c.lower()[0] for c in one) for one in (text, operand))
        pattern = "".join({"%": ".*", "_": "."}.get(c) or re.escape(c) for c in operand)
        return bool(re.fullmatch(pattern, text, re.DOTALL))
    if isinstance(operand, list):
        return (text in operand) == (test == "in")
    return COMPARISONS[test](text, operand)


def ids_in(reply):
    page = checked(reply)
    if "items" in page:
        return {run["id"] for run in page["items"]}
    return {run["info"]["run_id"] for run in page["runs"]}


def test_a_filter_selects_the_runs_that_python_does(dialects, runs, examples):
    counts = []

    @settings(max_examples=examples)
    @given(st.sampled_from(dialects), st.lists(clauses(), min_size=1, max_size=3), RANDOMS)
    def check(dialect, wanted, draw):
        joint = draw.choice([" and ", "\nAND "])
        text = joint.join(spelt(clause, dialect, draw) for clause in wanted)
        expected = {id for id, run in runs.items() if all(holds(c, run, dialect) for c in wanted)}
        assert ids_in(dialect.search(text)) == expected, text
        counts.append(len(expected))

    check()
    assert sum(0 < count < len(runs) for count in counts) > examples / 3


PIECES = [*COMPARISONS, *"()`'\",.-\\%\0 ", "and", "or", "like", "in", "not", "is", "null", "1e999"]
PIECES += ["metrics.", "params.", "datasets.", "best.", "name", "step", "end_time", "'a'", "1"]


@st.composite
def near_filters(draw, dialect):
    """A sound clause, with a stretch of it replaced."""
    text = spelt(draw(clauses()), dialect, draw(RANDOMS))
    start = draw(st.integers(0, len(text)))
    end = start + draw(st.integers(0, 8))
    return text[:start] + draw(st.sampled_from(PIECES) | st.text(max_size=2)) + text[end:]


def test_any_text_gets_runs_or_is_refused_as_a_filter(dialects, track, examples):
    track(params={"lr": 1}, tags={"lr": "a"})
    statuses = set()
    pieces = st.lists(st.sampled_from(PIECES), max_size=6).map(" ".join)

    @settings(max_examples=examples)
    @given(st.sampled_from(dialects), st.data())
    def check(dialect, data):
        reply = dialect.search(data.draw(near_filters(dialect) | pieces | st.text()))
        statuses.add(reply.status_code)
        if reply.status_code != 200:
            error = reply.json()
            assert reply.is_client_error
            assert re.match(r"filter: \S+ \S+ \S+", error.get("detail") or error["message"])

    check()
    assert statuses == {200, 400, 422}
