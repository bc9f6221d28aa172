"""Whatever reaches a real server gets one result or one clear refusal, and never stops it."""

import math
import random
import types
import typing
from collections import defaultdict
from datetime import datetime

import msgpack
import pytest
import zmq
from pydantic import BaseModel

from lstc.data.story import Story
from tests.support import Cluster
from trevi.deploy.settings import SERVERS
from trevi.protocol import codec, delivery, dispatch, lexical, parser, subscriptions
from trevi.protocol.backup import BackUp
from trevi.protocol.files import read_document, write_document
from trevi.protocol.keys import Allowed, AllowList, ClientKey
from trevi.protocol.message import Role

# An output's folder could be anywhere, and the dispatcher would write to it.
MANAGING = tuple(it for it in subscriptions.REQUESTS if it is not subscriptions.PutOutputs)
REQUESTS = {
    "parser": parser.REQUESTS,
    "lexical": lexical.REQUESTS,
    "delivery": (*delivery.REQUESTS, *MANAGING, *dispatch.REQUESTS),
}
PING_ID = 2**40 + 1

# The first of each are ordinary, and are drawn most often.
SAMPLES = {
    str: ["wheat", "a", "7", "en", "", " ", "\0", "'; --", "%s{}", "é\U0001f33e", "x" * 2_000],
    int: [1, 0, 2, 1_000, -1, 2**31, 2**63 - 1, 2**63, 2**64 - 1, -(2**63)],
    float: [0.5, 0.0, 1.0, -1.0, 1e-320, 1e308, math.inf, math.nan],
    bool: [False, True],
    bytes: [b"PK", b"", b"\xff\xfe"],
    datetime: ["2001-01-01T00:00:00Z", "9999-12-31T23:59:59Z", "0001-01-01T00:00:00+23:59", 10**18],
    types.NoneType: [None],
}
EXTENSIONS = [msgpack.ExtType(0, b""), msgpack.ExtType(127, b"odd"), msgpack.Timestamp(2**40)]
HOLE = "<hole>"
TOO_LARGE = "9" * 30  # pydantic reads it as a number, which msgpack cannot write.


class Wire:
    """A raw connection, with a key that has every role."""

    def __init__(self, home, server, key):
        self.requests = REQUESTS[server]
        self.ping = "catalogue" if server == "lexical" else "status"
        self.socket = zmq.Context.instance().socket(zmq.DEALER)
        self.socket.curve_serverkey = key.server_key.encode()
        self.socket.curve_publickey = key.public_key.encode()
        self.socket.curve_secretkey = key.secret_key.encode()
        self.socket.linger = 0
        self.socket.connect(home.settings().addresses()[server])

    def send(self, *frames):
        """Return the one reply. A ping follows, which also ends any wait that was asked for."""
        self.socket.send_multipart(frames)
        self.socket.send(frame(self.ping, {}, id=PING_ID))
        replies, sent = [], f"{frames!r:.2000}"
        while True:
            assert self.socket.poll(10_000), f"no answer to {sent}"
            reply = msgpack.unpackb(self.socket.recv())
            if error := reply.get("error"):
                assert error["code"] != "internal", f"{error['message']} It was sent {sent}"
                assert 10 < len(error["message"]) < 5_000, sent
            if reply["id"] == PING_ID:
                assert (len(replies), error) == (1, None), sent
                return replies[0]
            if error or reply["id"] != codec.NO_ID:  # Else it is a probe.
                replies.append(reply)

    def code(self, *frames):
        return self.send(*frames).get("error", {}).get("code")


class Inventor:
    """Makes values that nearly fit a type, and reuses the ids and cursors that it has heard."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.heard = defaultdict(list)

    def hear(self, method, result):
        for name, value in result.items():
            self.heard[method if name == "id" else name] = [value]

    def value(self, kind, slips=0.03):
        chance, origin, arguments = self.chance, typing.get_origin(kind), typing.get_args(kind)
        if chance.random() < slips:
            return self.junk()
        if origin is typing.Literal:
            return chance.choice(arguments)
        if origin is typing.Annotated:
            return self.value(arguments[0], slips)
        if origin in (typing.Union, types.UnionType):
            return self.value(chance.choice(arguments), slips)
        if origin is list:
            item = Story if arguments[0] is typing.Any else arguments[0]
            return [self.value(item, slips) for _ in range(chance.randrange(3))]
        if origin is dict:
            return {self.sample(str): self.value(arguments[1], slips)}
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            return self.fields(kind, slips)
        return self.sample(kind) if kind in SAMPLES else self.junk()

    def fields(self, kind, slips=0.03):
        return {
            name: self.heard[name][0]
            if self.heard[name] and self.chance.random() < 0.7
            else self.value(field.annotation, slips)
            for name, field in kind.model_fields.items()
            if self.chance.random() < (1 - slips if field.is_required() else 0.5)
        }

    def sample(self, kind):
        samples = SAMPLES[kind]
        return self.chance.choice(samples[:3] if self.chance.random() < 0.7 else samples)

    def junk(self):
        match self.chance.randrange(8):
            case 0:
                return [self.junk() for _ in range(self.chance.randrange(4))]
            case 1:
                return {self.sample(self.chance.choice([str, bytes])): self.junk()}
            case 2:
                return self.chance.choice(EXTENSIONS)
        return self.chance.choice(self.chance.choice(list(SAMPLES.values())))

    def mutated(self, valid):
        content = bytearray(valid)
        for _ in range(self.chance.randint(1, 3)):
            at, removed = self.chance.randrange(len(content)), self.chance.choice([0, 1, 1, 1, 4])
            content[at : at + removed] = self.chance.randbytes(self.chance.choice([0, 1, 1, 1, 4]))
        return bytes(content)


def frame(method, params, **envelope):
    return msgpack.packb(
        {"v": codec.VERSION, "id": 7, "method": method, "params": params} | envelope
    )


def filled(template, raw):
    """The frame, with bytes that no encoder would write in the place of its HOLE."""
    return template.replace(msgpack.packb(HOLE), raw)


def templates(wire):
    """Frames with a HOLE in each place that takes a value, and in those that take any value."""
    story = {"id": "1", "title": "Wheat", "meta": {"note": HOLE}}
    anything = {
        "feed": {"stories": [story]},
        "deliver": {"results": [{"stamp": 1, "result": story}]},
    }
    yield msgpack.packb(HOLE)
    for name in ("v", "id", "method", "params", "unknown"):
        yield msgpack.packb({"v": codec.VERSION, "id": 7, "method": wire.ping, name: HOLE})
    for request in wire.requests:
        yield from (frame(request.method, {name: HOLE}) for name in request.model_fields)
        if request.method in anything:
            yield frame(request.method, anything[request.method])


@pytest.fixture(scope="module")
def target(tmp_path_factory, model_file):
    """With no workers, so that the fuzzer gets the leases."""
    with Cluster(tmp_path_factory.mktemp("fuzzed")) as cluster:
        workers = "--parser-workers", 0, "--identifiers", 0
        cluster.run("up", "--model", model_file, "--port", 0, *workers)
        yield cluster


@pytest.fixture(scope="module")
def key(target):
    key = ClientKey.generate(server_key=target.home.server_key().public_key)
    fuzzer = Allowed(name="fuzzer", public_key=key.public_key, roles=typing.get_args(Role))
    listed = read_document(AllowList, target.home.allow_list).keys
    write_document(AllowList(keys=[*listed, fuzzer]), target.home.allow_list)
    return key


@pytest.fixture(params=SERVERS)
def wire(request, target, key):
    wire = Wire(target.home, request.param, key)
    with wire.socket:
        wire.send(frame(wire.ping, {}))
        before = target.pids()
        yield wire
    assert target.pids() == before


def test_random_bytes_are_malformed(wire):
    chance = random.Random(1)
    noise = [chance.randbytes(chance.choice([0, 1, 2, 8, 64, 4_096])) for _ in range(200)]
    assert set(map(wire.code, noise)) == {"malformed"}


def test_mutated_frames(wire):
    inventor = Inventor(2)
    # A mutated folder could be anywhere, and the server would write to it.
    for request in [it for it in wire.requests if not issubclass(it, BackUp)] * 60:
        wire.send(inventor.mutated(frame(request.method, inventor.fields(request, slips=0))))


def test_random_params_for_every_method(wire, tmp_path):
    inventor, answered = Inventor(3), set()
    inventor.hear("back_up", {"folder": str(tmp_path)})
    for request in wire.requests * 150:
        reply = wire.send(frame(request.method, inventor.fields(request)))
        inventor.hear(request.method, reply.get("result", {}))
        if "result" in reply or reply["error"]["code"] != "malformed":
            answered.add(request)
    assert answered == set(wire.requests)  # Or only the decoder has been tried.


@pytest.mark.parametrize("level", [b"\x91", b"\x81\xa1k"], ids=["lists", "maps"])
def test_deep_nesting(wire, level):
    for template in templates(wire):
        for depth in (30, 250, 500, 1_000):
            wire.send(filled(template, level * depth + b"\xc0"))
        assert wire.code(filled(template, level * 100_000 + b"\xc0")) in ("malformed", "too_large")


def test_false_length_headers_are_malformed(wire):
    str32, bin32, array32, map32, ext32 = b"\xdb", b"\xc6", b"\xdd", b"\xdf", b"\xc9"
    for template in templates(wire):
        for header in (str32, bin32, array32, map32, ext32):
            for length in (2**20, 2**32 - 1):
                assert wire.code(filled(template, header + length.to_bytes(4))) == "malformed"


def test_extension_types_and_other_foreign_values(wire):
    bad_timestamp, bad_text, list_as_key = b"\xd4\xff\x00", b"\xa3\xed\xa0\x80", b"\x81\x90\xc0"
    foreign = map(msgpack.packb, [*EXTENSIONS, b"\xff", {b"key": 1}, {1: 1}])
    for raw in [*foreign, bad_timestamp, bad_text, list_as_key]:
        for template in templates(wire):
            wire.send(filled(template, raw))


def test_other_versions_are_refused(wire):
    for version in (0, -1, codec.VERSION + 1, 2**64 - 1):
        assert wire.code(frame(wire.ping, {}, v=version)) == "version"
    for version in (None, "one", 1.5, [1]):
        assert wire.code(frame(wire.ping, {}, v=version)) == "malformed"


def test_multipart_messages_are_malformed(wire):
    valid = frame(wire.ping, {})
    for frames in ([b"", valid], [valid, b""], [valid, valid], [b""] * 1_000):
        assert wire.code(*frames) == "malformed"


def test_odd_ids(wire):
    for number in (TOO_LARGE, 1e30, -1, 2**64 - 1, math.nan, True):
        wire.send(frame(wire.ping, {}, id=number))


@pytest.mark.parametrize("wire", ["parser"], indirect=True)
def test_workers_numbers_that_cannot_be_sent_on(wire):
    def lease(stage, pid=1):
        worker = {"host": "here", "pid": pid}
        return wire.send(frame("lease", {"stage": stage, "worker": worker, "credit": 1}))

    wire.send(frame("feed", {"stories": [{"title": "Barley"}]}))
    analysed = {"lease": lease("analyse")["result"]["id"], "analyses": [None]}
    wire.send(frame("finish", analysed | {"lexicon": TOO_LARGE}))
    lease("identify", pid=TOO_LARGE)


@pytest.mark.parametrize("wire", ["delivery"], indirect=True)
@pytest.mark.parametrize("field", ["seq", "lexicon", "version"])
def test_results_numbers_that_cannot_be_stored_or_compared(wire, field):
    for value in ("rev1", TOO_LARGE, "9" * 5_000):
        result = {"id": field, "title": "Barley", field: value}
        wire.send(frame("deliver", {"results": [{"stamp": 1, "result": result}]}))


@pytest.mark.parametrize("wire", ["lexical"], indirect=True)
@pytest.mark.parametrize("pattern", ["(" * 500, "a{99999999999999999999}"], ids=["deep", "vast"])
def test_pattern_that_the_compiler_chokes_on(wire, pattern):
    entry = {"kind": "pattern", "type": "CODE", "text": pattern}
    assert wire.code(frame("edit_lexicon", {"add": [entry]})) == "malformed"
