"""What many durable subscriptions cost the delivery server.

    python benchmarks/subscriptions.py DATA [--counts 1 1000 10000 100000 1000000]

DATA holds corpora/reuters21578 and queries/workload.py. For each count, the workload's queries are
stored as durable subscriptions, `trevi serve delivery` is started on that archive, and Reuters'
test stories are sent over its socket, as an identifier sends them. Only its own CPU time counts.
A stand-in tags them: the given topics, and each run of capitalised words as a name.
"""

import argparse
import contextlib
import random
import re
import runpy
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import psutil
from rig import peak_mb

import lstc
from lstc.data.result import Entity, Result, Topic
from lstc.data.story import Story, story_fields
from trevi.admin.processes import delivery_server
from trevi.deploy.home import Home
from trevi.deploy.settings import Settings
from trevi.protocol.delivery import Deliver, GetDeliveryStatus, Pull, Stamped, Subscribe
from trevi.protocol.files import read_document
from trevi.protocol.keys import ClientKey
from trevi.protocol.listener import Peer
from trevi.protocol.proxy import Servers
from trevi.servers.server_loop import Caller

EARLIER_STORIES = 1_000
CHECKED_SUBSCRIPTIONS = 50
TIMEOUT_S = 1_800
_NAME = re.compile(r"[A-Z][a-z]+(?: [A-Z][a-z]+)+")


def tagged(story: Story) -> Result:
    names = list(dict.fromkeys(_NAME.findall(story.body)))
    return Result(
        **story_fields(story),
        topics=[Topic(topic=it, score=0.9) for it in story.source_topics or ()],
        entities=[Entity(text=it, type="ORG") for it in names],
    )


def deliver(servers: Servers, results: Sequence[Result], batch_size: int) -> None:
    for at in range(0, len(results), batch_size):
        batch = results[at : at + batch_size]
        servers.call(Deliver(results=[Stamped(stamp=at, result=it) for it in batch]))


def prepare(home: Home, earlier: Sequence[Result], queries: Sequence[str]) -> None:
    """An archive with some history, and then the subscriptions."""
    home.create()
    with socket.create_server(("127.0.0.1", 0)) as free:
        home.save(Settings(port=free.getsockname()[1] - 2))  # Delivery's is the third.
    caller = Caller(Peer(b"", read_document(ClientKey, home.key_file("subscribe")).public_key))
    server: Any
    with delivery_server(home) as server:
        server._archive._db.execute("PRAGMA synchronous = OFF")  # Or each waits for the disk.
        deliver(server, earlier, 100)
        for number, query in enumerate(queries):
            server.answer(Subscribe(name=str(number), query=query), caller)


@contextlib.contextmanager
def serving(home: Home) -> Iterator[psutil.Process]:
    command = [sys.executable, "-m", "trevi", "serve", "delivery", "--home", str(home.folder)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            yield psutil.Process(server.pid)
        finally:
            server.terminate()


def cpu_seconds(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:2]))


def pulled(servers: Servers, name: str) -> Iterator[str]:
    terms = servers.call(Subscribe(name=name))
    cursor, more = terms.cursor, True
    while more:
        page = servers.call(Pull(cursor=cursor, claim=terms.claim))
        cursor, more = page.cursor, page.more
        yield from (event.id for event in page.events)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("data", type=Path)
    options.add_argument("--counts", type=int, nargs="+", default=[1, 1_000, 10_000, 100_000])
    options.add_argument("--batch", type=int, default=16, help="Stories in one request.")
    given = options.parse_args()

    corpus = given.data / "corpora/reuters21578"
    workload = runpy.run_path(str(given.data / "queries/workload.py"))
    archive = list(lstc.read_stories(corpus / "train.jsonl.gz"))
    trees = workload["make"]([story.to_record() for story in archive], max(given.counts), 1)
    earlier = list(map(tagged, random.Random(1).sample(archive, EARLIER_STORIES)))
    stories = list(map(tagged, lstc.read_stories(corpus / "test.jsonl.gz")))
    texts = {it.id: (workload["words"](it.title), workload["words"](it.body)) for it in stories}

    print(
        "| Subscriptions | Stories a CPU second | Share of the first row | Peak MB "
        "| First answer, s | First story, s (CPU s) | Status, CPU ms | Right answers |"
    )
    print("|---" * 8 + "|")
    speeds = []
    for count in given.counts:
        with (
            tempfile.TemporaryDirectory(prefix="trevi-") as folder,
            contextlib.ExitStack() as stack,
        ):
            prepare(home := Home(folder), earlier, list(map(workload["written"], trees[:count])))
            admin, worker, reader = (
                stack.enter_context(home.proxy(role, TIMEOUT_S))
                for role in ("admin", "worker", "subscribe")
            )
            started, server = time.monotonic(), stack.enter_context(serving(home))
            assert admin.call(GetDeliveryStatus()).subscription_count == count
            answered = time.monotonic() - started
            deliver(worker, [Result(title="The first")], 1)
            loaded, load_cpu = time.monotonic() - started, cpu_seconds(server)
            deliver(worker, stories, given.batch)
            speeds.append(len(stories) / ((delivered := cpu_seconds(server)) - load_cpu))
            for _ in range(10):
                admin.call(GetDeliveryStatus())
            status_ms = 100 * (cpu_seconds(server) - delivered)
            checked = random.Random(1).sample(range(count), min(count, CHECKED_SUBSCRIPTIONS))
            right = sum(
                set(pulled(reader, str(number))) & texts.keys()
                == {it for it, text in texts.items() if workload["matches"](trees[number], *text)}
                for number in checked
            )
            print(
                f"| {count:,} | {speeds[-1]:,.0f} | {speeds[-1] / speeds[0]:.0%} "
                f"| {peak_mb(server):,.0f} | {answered:.1f} | {loaded:.1f} ({load_cpu:.1f}) "
                f"| {status_ms:.0f} | {right} of {len(checked)} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
