"""The comparisons fail on each kind of break, and pass additions."""

import copy
import functools
import operator

import pytest

from tests.compatibility import surface
from tests.compatibility.comparing import differences, narrowings
from tests.compatibility.released import RELEASES

(FIRST,) = [it for it in RELEASES if it.commit == "6362ea1"]
GONE = object()


def snapshot(name):
    frozen = FIRST.read(f"snapshots/{name}.json")
    return surface.routes(frozen) if name == "openapi" else frozen


def changed(schema, path, key, value):
    """A copy in which the schema at this path of properties has another value for a key."""
    node = result = copy.deepcopy(schema)
    for step in path:
        node = node["properties"][step]
    *outer, last = key.split(".")
    node = functools.reduce(operator.getitem, outer, node)
    if value is GONE:
        del node[last]
    else:
        node[last] = value
    return result


@pytest.mark.parametrize(
    ("name", "path", "key", "value"),
    [
        ("commands", [], "properties.demo", GONE),
        ("commands", ["train"], "properties.-o", GONE),
        ("commands", ["up"], "properties.--no-desk", GONE),
        ("commands", ["up"], "required", ["--port"]),
        ("commands", ["up", "--identifiers"], "maximum", 8),
        ("commands", ["train", "--analysis"], "enum", ["full", "tags"]),
        ("commands", ["logs", "--lines"], "default", "10"),
        ("exports", ["trevi.Client"], "properties.close", GONE),
        ("exports", ["trevi.Client", "subscribe"], "required", ["self", "name"]),
        ("exports", ["lstc.classify", "stories"], "position", 0),
        ("exports", ["lstc.classify", "stories"], "type", "list"),
        ("exports", ["lstc.load_model", "path"], "anyOf", [{"type": "str"}]),
        ("exports", ["lstc.evaluate", "(returns)"], "properties.micro_f1", GONE),
        ("exports", ["lstc.ModelError", "(bases)"], "enum", ["Exception"]),
        ("exports", ["lstc.Result", "(fields)", "topics"], "items.properties.label", GONE),
        ("messages", ["parser.feed", "roles"], "enum", ["admin"]),
        ("messages", ["parser.feed", "request"], "additionalProperties", False),
        ("messages", ["delivery.pull", "request", "limit"], "minimum", 10),
        ("messages", ["delivery.pull", "reply"], "required", []),
        ("openapi", ["GET /stories"], "properties.query q", GONE),
        ("openapi", ["GET /stories", "query q"], "pattern", "^a"),
        ("openapi", ["GET /stories", "200", "application/json"], "properties.results", GONE),
    ],
)
def test_break_is_found(name, path, key, value):
    old = snapshot(name)
    assert list(narrowings(old, changed(old, path, key, value)))


@pytest.mark.parametrize(
    ("name", "path", "key", "value"),
    [
        ("commands", ["up"], "properties.--new", {"type": "str"}),
        ("commands", ["up", "--identifiers"], "maximum", GONE),
        ("commands", ["train", "--analysis"], "enum", ["full", "tags", "fast", "new"]),
        ("commands", ["train"], "required", []),
        ("exports", ["trevi.Client"], "properties.new", {"required": ["self"]}),
        ("messages", ["delivery.pull", "request"], "properties.new", {"type": "string"}),
        ("openapi", ["GET /stories", "200", "application/json"], "properties.new", {}),
    ],
)
def test_addition_passes(name, path, key, value):
    old = snapshot(name)
    assert list(narrowings(old, changed(old, path, key, value))) == []


def test_signature_is_described_by_how_it_can_be_called():
    def old(story: str, limit: int = 1): ...
    def wider(story: str | bytes, limit: float = 1, *, new: bool = False): ...
    def renamed(text: str, limit: int = 1): ...
    def demanding(story: str, limit: int = 1, *, new: bool): ...
    def by_keyword(story: str, *, limit: int = 1): ...

    def breaks(new):
        return bool(list(narrowings(surface.signature(old), surface.signature(new))))

    assert [it for it in (old, wider, renamed, demanding, by_keyword) if not breaks(it)] == [
        old,
        wider,
    ]


@pytest.mark.parametrize(
    ("topics", "is_same"),
    [
        ([{"topic": "sport", "score": 0.9001, "new": 1}], True),
        ([{"topic": "sport", "score": 0.902}], False),
        ([{"topic": "sport", "score": float("nan")}], False),
        ([{"topic": "grain", "score": 0.9}], False),
        ([{"topic": "sport"}], False),
        ([{"topic": "sport", "score": 0.9}] * 2, False),
        ([], False),
    ],
)
def test_results_may_differ_only_by_rounding_and_new_fields(topics, is_same):
    assert (not list(differences([{"topic": "sport", "score": 0.9}], topics))) == is_same
