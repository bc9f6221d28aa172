"""What a worker tells the parser server when its work goes wrong."""

import subprocess
import sys

import pytest

from lstc.data.story import Story
from trevi.protocol import parser as messages
from trevi.protocol.delivery import Deliver, DeliverPacked
from trevi.protocol.errors import RefusedError, UnreachableError
from trevi.protocol.lexical import Catalogue
from trevi.servers.identifier.worker import Identifier
from trevi.servers.worker_loop import Worker


class OneLease:
    def __init__(self):
        self.abandoned, self.credits = [], []

    def call(self, request):
        job = messages.Job(stamp=1, story=Story(title="A"), language="en")
        if request.method == "lease":
            self.credits.append(request.credit)
        if request.method == "abandon":
            self.abandoned.append(request.fault)
        return {
            "catalogue": Catalogue(revision=0, lexicon=0, models={}),
            "lease": messages.Lease(id="x", deadline=60, jobs=[job]),
            "begin": messages.Begun(held=True),
        }.get(request.method)


@pytest.mark.parametrize(
    ("error", "fault"),
    [
        (ValueError("odd text"), "ValueError('odd text')"),
        (RefusedError("too_large", "huge"), "RefusedError('too_large', 'huge')"),
        (UnreachableError("no delivery"), None),
        (RefusedError("unavailable", "disk full"), None),
        (RefusedError("forbidden", "key revoked"), None),
    ],
)
def test_only_the_stories_own_faults_are_held_against_them(error, fault):
    class Failing(Worker):
        stage, credit = "analyse", 1

        def prepare(self, models, lexicon):
            pass

        def work(self, lease):
            raise error

    servers = OneLease()
    Failing(servers).run(stopping=lambda: bool(servers.abandoned))
    assert servers.abandoned == [fault]


def test_slow_worker_asks_for_less(monkeypatch, clock):
    class Timed(Worker):
        stage, credit, seconds = "identify", 64, [0.001, 0.125, 5]

        def prepare(self, models, lexicon):
            pass

        def work(self, lease):
            clock.now += self.seconds[(len(servers.credits) - 1) % 3]
            return messages.Finish(lease=lease.id)

    monkeypatch.setattr("time.monotonic", clock)
    Timed(servers := OneLease()).run(stopping=lambda: len(servers.credits) == 4)
    assert servers.credits == [1, 64, 8, 1]


def test_identifier_asks_for_no_less_when_delivery_is_slow(monkeypatch, clock):
    class SlowDelivery(OneLease):
        def call(self, request):
            clock.now += 3 * isinstance(request, DeliverPacked)
            return super().call(request)

    monkeypatch.setattr("time.monotonic", clock)
    Identifier(servers := SlowDelivery()).run(stopping=lambda: len(servers.credits) == 2)
    assert (servers.credits, servers.abandoned) == ([1, Identifier.credit], [])


def test_identifier_sends_whole_results_to_a_server_that_takes_no_packed_ones():
    delivered = []

    class EarlierDelivery(OneLease):
        def call(self, request):
            if isinstance(request, DeliverPacked):
                raise RefusedError("unknown_method", "This server has no such method.")
            delivered.extend(request.results if isinstance(request, Deliver) else ())
            return super().call(request)

    Identifier(servers := EarlierDelivery()).run(stopping=lambda: len(servers.credits) == 1)
    assert (len(delivered), servers.abandoned) == (1, [])


@pytest.mark.parametrize(
    ("on_empty_batch", "is_blamed"),
    [(None, True), (UnreachableError("loading"), True), (RefusedError("internal", "no"), False)],
)
def test_stories_are_not_blamed_once_delivery_fails_on_everything(on_empty_batch, is_blamed):
    class FailingDelivery(OneLease):
        def call(self, request):
            if isinstance(request, DeliverPacked) and self.credits:
                if request.results:
                    raise RefusedError("internal", "The server failed.")
                if on_empty_batch:
                    raise on_empty_batch
            return super().call(request)

    Identifier(servers := FailingDelivery()).run(stopping=lambda: bool(servers.abandoned))
    assert [bool(fault) for fault in servers.abandoned] == [is_blamed]


def test_worker_that_has_grown_too_much_makes_way(monkeypatch, caplog):
    class Leaking(Worker):
        stage, credit, leaked = "analyse", 1, []

        def prepare(self, models, lexicon):
            pass

        def work(self, lease):
            self.leaked.append(lease)
            return messages.Finish(lease=lease.id)

    monkeypatch.setattr(
        "trevi.servers.worker_loop._peak_kb", lambda: 1 + 10**6 * len(Leaking.leaked)
    )
    Leaking(OneLease()).run(stopping=lambda: len(Leaking.leaked) > 9)
    assert len(Leaking.leaked) == 2
    assert "Grew by 2000 MB" in caplog.text


def test_watchdog_ends_a_process_that_never_lets_go_of_the_gil():
    hang = "with _watchdog(0.2): re.match('(a+)+b', 'a' * 99)"
    script = f"import re\nfrom trevi.servers.worker_loop import _watchdog\n{hang}"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr[:7]) == (1, b"Timeout")
