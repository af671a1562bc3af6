"""Have Schemathesis make requests and judge the replies. They go to one test's own server only."""

import random
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice

import requests
import schemathesis
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode, checks
from schemathesis.core import NOT_SET
from schemathesis.core.failures import FailureGroup

from tests.server.fuzzing.description import descriptions
from tests.server.fuzzing.mixing import at_the_edges, mixed
from tests.server.fuzzing.reading_back import views_of
from tests.server.fuzzing.sound import Request, real_values, sound_requests

CHECKS = [
    checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
_QUIET_SECONDS = 0.03


@cache
def operations():
    """By label, as in `GET /api/v1/runs`."""
    # A configuration of its own, so that no schemathesis.toml is looked for.
    options = {"generation": {"with-security-parameters": False}}
    config = schemathesis.Config.from_dict(options)
    schemas = [schemathesis.openapi.from_dict(one, config=config) for one in descriptions()]
    found = [result.ok() for schema in schemas for result in schema.get_all_operations()]
    return {operation.label: operation for operation in found}


@cache
def random_requests(label, count, number):
    """Some fit the schema and some break it. They are made first, so no reply can sway them."""
    made = []

    @seed(number)
    @settings(max_examples=count, phases=[Phase.generate])
    @given(st.one_of([operations()[label].as_strategy(mode) for mode in GenerationMode]))
    def collect(case):
        made.append(_request_in(case))

    collect()
    return made


@cache
def boundary_requests(label):
    """Each parameter and field at its bounds, past them, missing, and of each wrong type."""
    operation = operations()[label]
    cases = operation.schema.iter_coverage_cases(
        operation,
        generation_modes=list(GenerationMode),
        generation_config=operation.schema.config.generation,
    )
    return [_request_in(case) for case in cases if case.method.lower() == operation.method.lower()]


def _request_in(case):
    body = None if case.body is NOT_SET else case.body
    # The HTTP parser refuses a control character in a header, and a URL of over 64 KiB.
    headers = {name: text for name, text in case.headers.items() if str(text).isprintable()}
    query = {name: one for name, one in case.query.items() if len(ascii(one)) < 20_000}
    return Request(dict(case.path_parameters), query, headers, body)


class Fuzzer:
    def __init__(self, server, records, restore):
        self.faults = {}
        """By operation and title, the first reply that had each."""
        self.statuses = set()
        self.succeeded = set()
        self.reached = set()
        """The operations at which a request that was not simply a sound one has succeeded."""
        self._url, self._records, self._restore = server.url, records, restore
        self._authorization = {"Authorization": server.api.headers["Authorization"]}
        self.session = requests.Session()
        self.session.trust_env = False  # no proxy
        self.session.hooks["response"].append(_end_when_quiet)

    def sample(self, label, number, count):
        sound = self._send_sound(label, every=False)
        generated = random_requests(label, count, number) if count else []
        self._send_all(label, self._mixed(label, generated, sound, number), read_back=False)

    def explore(self, label, number):
        sound = self._send_sound(label, every=True)
        generated = random_requests(label, 15, number) + boundary_requests(label)
        varied = [*self._mixed(label, generated, sound, number), *at_the_edges(sound)]
        self._send_all(label, varied, read_back=True)

    def _sound(self, label):
        one = operations()[label]
        return list(sound_requests(self._records, one.method.upper(), one.path, one.definition.raw))

    def _mixed(self, label, generated, sound, number):
        real = real_values(self._records, operations()[label].path)
        return mixed(generated, sound, real, random.Random(f"{number} {label}"))

    def _send_sound(self, label, *, every):
        """Returns those that succeeded, if any did. Without `every`, it stops at the first."""
        accepted = []
        for request in self._sound(label):
            reply = self._send(label, request)
            if reply.status_code < 300:
                self.succeeded.add(label)
                accepted.append(request)
                self._ask_for_less(label, request, reply)
                if _writes(label):
                    self._restore()
                if not every:
                    break
        return accepted or self._sound(label)

    def _ask_for_less(self, label, request, reply):
        """For a download's other statuses."""
        for etag in reply.headers.get("etag", []):
            for more in ({"If-None-Match": etag}, {"Range": "bytes=0-0"}, {"Range": "bytes=-0"}):
                self._send(label, replace(request, header=request.header | more))

    def _send_all(self, label, varied, *, read_back):
        """Writes are undone now and then, so that later requests still find their records."""
        accepted = (one for one in varied if self._send(label, one).status_code < 300)
        while written := list(islice(accepted, 1 if _uses_up(label) else 20)):
            self.reached.add(label)
            if _writes(label):
                if read_back:
                    self._read_back(label, written)
                self._restore()

    def _read_back(self, label, written):
        made = self._records
        running = {ids["running"] for ids in (made.runs, made.predictions, made.evaluations)}
        wanted = {one.path["id"] for one in written if "id" in one.path} or running
        for view in sorted({view for one in written for view in views_of(label, one)}):
            for request in self._sound(view):
                if "id" not in request.path or request.path["id"] in wanted:
                    self._send(view, request, after=f", after {label} {written}")

    def _send(self, label, request, after=""):
        operation = operations()[label]
        parts = {"path_parameters": request.path, "query": request.query, "headers": request.header}
        if request.body is not None:
            media_type = operation.get_request_payload_content_types()[0]
            parts |= {"body": _without_waiting(request.body), "media_type": media_type}
        case = operation.Case(**parts)
        options = {"headers": dict(self._authorization), "allow_redirects": False, "timeout": 120}
        reply = case.call(self._url, self.session, **options)
        self.statuses.add(reply.status_code)
        try:
            case.validate_response(reply, checks=CHECKS)
        except FailureGroup as group:
            told = f"{reply.status_code} {reply.content[:300]} for {request}{after}"
            for failure in group.exceptions:
                self.faults.setdefault(f"{label}: {failure.title}", f"{failure.message}\n{told}")
        return reply


def _writes(label):
    return not label.startswith("GET") and not label.endswith(("/search", "/query", "/names"))


def _uses_up(label):
    """Whether the same request would fail, or do nothing, a second time."""
    endings = ("/delete", "/finish", "/reports", "/update", "-tag", "/create", "/tokens")
    return not operations()[label].body or label.endswith(endings)


def _without_waiting(body):
    """A claim is a long poll."""
    with suppress(TypeError, LookupError, ValueError, OverflowError):
        if 0 < float(body["wait_seconds"]) <= 60:
            return body | {"wait_seconds": 0}
    return body


def _end_when_quiet(reply, **_):
    """The stream of a run that has not ended has no end. What it has sent by then is checked."""
    if reply.headers.get("Content-Type", "").startswith("text/event-stream"):
        reply.raw.connection.sock.settimeout(_QUIET_SECONDS)
