"""Misbehaviour planted from outside, so that the product needs no hooks for tests.

Python imports this at start-up in every process that has this folder on its PYTHONPATH. It acts on
the `meta` of the stories that the process is about to work on:

    {"role": ROLE, "poison": "kills" | "hangs"}   every time
    {"role": ROLE, "trap": FILE}                  once: it leaves its pid there, and freezes

ROLE is that of a worker, or "feeder", or a subscriber's name.

While CLOCK_OFFSET names a symbolic link, its target is the seconds that are added to `time.time`.
With SABOTAGE=commit, the parser server acknowledges stories before it commits them. With
SABOTAGE=safeguards, the servers have no guard against damage, the clock or heavy clients. With
SABOTAGE=lists, delivery lists nobody for an event.
"""

import contextlib
import os
import signal
import sys
import time
from collections import deque
from pathlib import Path

_COMMIT_AFTER_S = 2
_STALL_S = 4


def spring(role, stories):
    for meta in (story.meta for story in stories if story.meta):
        if meta.get("role") != role:
            continue
        if meta.get("poison") == "kills":
            os.kill(os.getpid(), signal.SIGKILL)
        if meta.get("poison") == "hangs":
            sum(range(sys.maxsize))  # In C, so it never lets go of the GIL.
        if "trap" in meta:
            with contextlib.suppress(FileExistsError):
                Path(meta["trap"]).symlink_to(str(os.getpid()))  # Atomic, and only once.
                os.kill(os.getpid(), signal.SIGSTOP)


def plant_in_worker(role):
    from trevi.servers.worker_loop import Worker

    run = Worker.run

    def run_planted(self, *arguments, **options):
        work = self.work

        def work_planted(lease):
            spring(role, [job.story for job in lease.jobs])
            return work(lease)

        self.work = work_planted
        return run(self, *arguments, **options)

    Worker.run = run_planted


def plant_in_feeder():
    from trevi.client.client import Client

    feed = Client.feed

    def feed_planted(self, stories):
        spring("feeder", stories)
        return feed(self, stories)

    Client.feed = feed_planted


def plant_in_subscriber(name):
    from trevi.client.subscription import Subscription

    take = Subscription.__next__

    def take_planted(self):
        spring(name, [result := take(self)])
        return result

    Subscription.__next__ = take_planted


def clock_offset():
    try:
        return int(os.readlink(os.environ["CLOCK_OFFSET"]))  # noqa: PTH115 - it is called often
    except FileNotFoundError:
        return 0


def plant_in_clock():
    real_ns = time.time_ns
    time.time_ns = lambda: real_ns() + clock_offset() * 10**9
    time.time = lambda: time.time_ns() / 10**9


def acknowledge_before_commit():
    """A write-behind cache: it loses nothing until the server dies."""
    from trevi.protocol.parser import Receipt, Receipts
    from trevi.servers.parser.server import ParserServer

    feed, tick = ParserServer.feed, ParserServer.tick
    unwritten = deque()

    def feed_later(self, request, caller):
        unwritten.append((time.monotonic() + _COMMIT_AFTER_S, request, caller))
        return Receipts(receipts=[Receipt(id=story["id"]) for story in request.stories])

    def tick_and_commit(self):
        while unwritten and unwritten[0][0] <= time.monotonic():
            list(feed(self, *unwritten.popleft()[1:]))
        tick(self)

    ParserServer.feed, ParserServer.tick = feed_later, tick_and_commit


def remove_checksums():
    """In every process, since identifiers seal the results that delivery stores."""
    from trevi.servers import checksums

    checksums._crc = lambda _: bytes(4)


def remove_safeguards():
    from trevi.servers.server_loop import Server
    from trevi.servers.storage import sqlite_store

    sqlite_store.verify = lambda *_: None
    uptime, answering, stalled = time.clock_gettime, Server.answering, set()
    time.clock_gettime = lambda clock: uptime(clock) + clock_offset()  # The two clocks agree.

    def answer_in_one_piece(self, request, caller):
        names = getattr(getattr(request, "filter", None), "entities", ())
        # By their number, since the heavy ones are the only requests with 60 or 2,000 items.
        if (size := len(getattr(request, "stories", names))) in {60, 2_000} - stalled:
            stalled.add(size)
            time.sleep(_STALL_S)
        return answering(self, request, caller)

    Server.answering = answer_in_one_piece


def list_nobody():
    from lstc.query import QueryIndex

    QueryIndex.match = lambda *_: []


if "serve" in sys.orig_argv and "CLOCK_OFFSET" in os.environ:
    plant_in_clock()
if "serve" in sys.orig_argv and os.environ.get("SABOTAGE") == "safeguards":
    remove_checksums()

match sys.orig_argv[sys.orig_argv.index("trevi") + 1 :] if "trevi" in sys.orig_argv else []:
    case ["serve", "parser-worker" | "identifier" as role, *_]:
        plant_in_worker(role)
    case ["serve", "parser", *_] if os.environ.get("SABOTAGE") == "commit":
        acknowledge_before_commit()
    case ["serve", "parser" | "delivery", *_] if os.environ.get("SABOTAGE") == "safeguards":
        remove_safeguards()
    case ["serve", "delivery", *_] if os.environ.get("SABOTAGE") == "lists":
        list_nobody()
    case ["feed", *_]:
        plant_in_feeder()
    case ["subscribe", "--name", name, *_]:
        plant_in_subscriber(name)
