"""What the webhook sender sets aside, against receivers that fail in many patterns."""

import itertools
import random

import httpx
import pytest

from lstc.data.result import Result
from trevi.connectors.http import retry_after
from trevi.connectors.outputs.errors import SendError
from trevi.connectors.outputs.foreground import PulledEvents
from trevi.connectors.outputs.sender import Sender


class Queue:
    """A subscription with these stories waiting."""

    def __init__(self, count):
        self.waiting = [Result(id=str(seq), seq=seq) for seq in range(count)]
        self.aside, self.taken, self.pauses = [], [], []

    def __next__(self):
        if not self.waiting:
            raise StopIteration
        self.in_hand = self.waiting.pop(0)
        return self.in_hand

    def upcoming(self):
        return self.waiting[:200]

    def still_stands(self, result):
        return True

    def set_aside(self, reason):
        self.aside.append(self.in_hand.seq)

    def ack(self):
        pass

    def send(self, status_of, retry_after_s=0):
        def post(result):
            self.pauses.append(0)
            assert len(self.pauses) < 20_000, "it is stuck"
            if (status := status_of(result.seq)) != 200:
                raise SendError("no", status, retry_after_s)
            self.taken.append(result.seq)

        random.seed(1)
        for seconds in Sender(PulledEvents(self), post).run():
            self.pauses[-1] += seconds
        return self


@pytest.mark.parametrize("status", [None, 401, 429, 500, 502, 503, 504])
@pytest.mark.parametrize("count", [2, 40])
def test_no_short_pattern_of_an_outage_sets_anything_aside(status, count):
    for pattern in itertools.product([status, 200], repeat=5):
        for rest in [[200], pattern] if 200 in pattern else [[200]]:
            answers = itertools.chain([status] * 3, pattern, itertools.cycle(rest))
            sent = Queue(count).send(lambda _: next(answers))  # noqa: B023
            assert (sent.aside, sorted(sent.taken)) == ([], list(range(count)))


@pytest.mark.parametrize(("status", "share"), [(503, 0.5), (503, 0.9), (500, 0.5), (None, 0.7)])
def test_flapping_receiver_gets_every_story_once(status, share):
    chance = random.Random(2)
    sent = Queue(100).send(lambda _: status if chance.random() < share else 200)
    assert (sent.aside, sorted(sent.taken)) == ([], list(range(100)))


@pytest.mark.parametrize("status", [None, 403, 422, 500, 503])
def test_story_that_always_fails_stops_no_other(status):
    sent = Queue(30).send(lambda seq: status if seq == 0 else 200)
    assert (sent.aside, sent.taken) == ([0], list(range(1, 30)))


@pytest.mark.parametrize("status", [401, 404, 500, 503])
@pytest.mark.parametrize("count", [2, 3, 40])
@pytest.mark.parametrize("first", [6, 7])
def test_long_outage_with_one_good_answer_sets_nothing_aside(status, count, first):
    answers = iter([status] * first + [200] + [status] * 200)
    sent = Queue(count).send(lambda _: next(answers, 200))
    assert (sent.aside, sorted(sent.taken)) == ([], list(range(count)))


@pytest.mark.parametrize("seed", range(8))
def test_flapping_receiver_does_not_set_good_stories_aside_with_a_bad_one(seed):
    chance = random.Random(seed)
    sent = Queue(120).send(lambda seq: 500 if seq == 0 or chance.random() < 0.6 else 200)
    assert sent.aside == [0]


def test_event_is_not_skipped_for_the_number_that_another_had_before_a_restore():
    queue = Queue(2)

    def status_of(seq):
        if queue.taken == [1]:
            queue.waiting = [Result(id="fed after the restore", seq=1)]
        return 200 if seq or queue.taken else 503

    assert queue.send(status_of).taken == [1, 0, 1]


def test_class_of_stories_that_always_fail_does_not_stall_the_rest():
    bad = list(range(0, 500, 3))
    sent = Queue(900).send(lambda seq: 500 if seq in bad else 200)
    assert (sent.aside, len(sent.taken)) == (bad, 900 - len(bad))


def test_outage_and_one_rejection_are_not_three_rejections():
    answers = iter([503, 503, 400, 200])
    assert Queue(1).send(lambda _: next(answers)).aside == []


@pytest.mark.parametrize("status", [422, 429, 503])
def test_every_retry_after_is_waited_out(status):
    answers = [status] * 5 + [200, status, status] + [200] * 9
    left = iter(answers)
    sent = Queue(4).send(lambda _: next(left), retry_after_s=7_200)
    assert sent.pauses == [0 if it == 200 else 7_200 for it in answers[: len(sent.pauses)]]


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("86400", 86_400),
        ("Sun, 06 Nov 1994 10:00:00 GMT", 7_200),
        ("Sunday, 06-Nov-94 10:00:00 GMT", 7_200),
        ("Sun Nov  6 10:00:00 1994", 7_200),
        ("Sun, 06 Nov 1994 07:00:00 GMT", 0),
        ("soon", 0),
    ],
)
def test_retry_after_is_read_by_the_receivers_clock(value, seconds):
    headers = {"Retry-After": value, "Date": "Sun, 06 Nov 1994 08:00:00 GMT"}
    assert retry_after(httpx.Response(503, headers=headers)) == seconds
