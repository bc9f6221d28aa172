import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trevi.protocol import codec, delivery
from trevi.protocol.delivery import Cursor, Filter, Page, Pull
from trevi.protocol.errors import RefusedError
from trevi.protocol.parser import Feed

METHODS = {request.method: request for request in delivery.REQUESTS}
CURSOR = Cursor(log="a", seq=3)


def test_request_and_reply_make_the_round_trip():
    pull = Pull(cursor=CURSOR, filter=Filter(topics=["grain"]), wait=1)
    assert codec.decode(codec.encode_request(7, pull)).request(METHODS) == pull
    page = Page(events=[], cursor=CURSOR, more=False)
    assert codec.decode(codec.encode_reply(7, page)).reply(pull.reply_type()) == page


@pytest.mark.parametrize(
    ("frame", "code", "cause"),
    [
        (b"\xc1", "malformed", "msgpack"),
        (b"\x91" * 5_000 + b"\x01", "malformed", "msgpack"),
        (msgpack.packb([1]), "malformed", "dictionary"),
        (msgpack.packb({"v": 2, "id": 1, "method": "pull"}), "version", "upgrade"),
        (msgpack.packb({"v": 1, "id": 1, "method": "tick"}), "unknown_method", "it has deliver"),
        (msgpack.packb({"v": 1, "id": 1, "method": "pull"}), "malformed", "'cursor'"),
    ],
    ids=range(6),
)
def test_bad_frame_is_refused_with_a_code(frame, code, cause):
    with pytest.raises(RefusedError, match=cause) as refusal:
        codec.decode(frame).request(METHODS)
    assert refusal.value.code == code


def test_unknown_fields_are_ignored_except_in_a_filter():
    assert Pull.model_validate({"cursor": CURSOR, "novelty": 1}) == Pull(cursor=CURSOR)
    with pytest.raises(ValueError, match="novelty"):
        Filter.model_validate({"novelty": 1})


def test_oversized_message_is_refused_before_it_is_sent():
    with pytest.raises(RefusedError, match="over the limit"):
        codec.encode_request(1, Feed(stories=["x" * codec.MAX_FRAME_BYTES]))


@given(st.integers(0, 60), st.binary(min_size=1, max_size=4))
def test_damaged_frame_is_a_request_or_a_refusal(at, damage):
    frame = codec.encode_request(1, Pull(cursor=CURSOR))
    try:
        outcome = codec.decode(frame[:at] + damage + frame[at + len(damage) :]).request(METHODS)
    except RefusedError as refusal:
        outcome = refusal
    assert isinstance(outcome, (*METHODS.values(), RefusedError))
