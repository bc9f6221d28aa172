"""How quickly subscriptions are imported, and how the dispatcher serves many webhooks.

    python benchmarks/alerts.py DATA import [--count 100000]
    python benchmarks/alerts.py DATA webhooks [--count 1000] [--stories 600]

DATA holds corpora/reuters21578 and queries/workload.py. The servers, the dispatcher and the
receivers are real, and each receiver has a port of its own on loopback. The stories go straight to
delivery, so a latency is delivery's and the dispatcher's alone.
"""

import argparse
import asyncio
import contextlib
import json
import multiprocessing
import random
import re
import resource
import runpy
import statistics
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil
from rig import deployment, peak_mb, processes, trevi, wait_until

import lstc
from lstc.data.result import Result
from lstc.data.story import Story
from trevi import Client
from trevi.deploy.home import Home
from trevi.deploy.supervisor import Supervisor
from trevi.protocol.delivery import Deliver, Stamped

STORIES_A_SECOND = 10
KILLS = 8
FLASH = "newsflash"
"""Every webhook asks for this word too, so that one story goes to all at once."""
NO_WORKERS: dict[str, Any] = {"parser_workers": 0, "identifiers": 0, "desk": False}


def seconds_for(*arguments: object) -> float:
    began = time.monotonic()
    trevi(*arguments)
    return time.monotonic() - began


def measure_import(data: Path, archive: Sequence[Story], count: int) -> None:
    workload = runpy.run_path(str(data / "queries/workload.py"))
    trees = workload["make"]([story.to_record() for story in archive], count, 1)
    # No story comes, so nothing is sent to them.
    destinations = [
        {"webhook": "http://127.0.0.1/hook"},
        {"email": "desk@example.org", "digest": "daily 07:00 Europe/Rome"},
        {},
    ]
    with deployment(**NO_WORKERS) as home:
        file, story = home.folder / "briefs.jsonl", home.folder / "story.jsonl"
        story.write_text('{"title": "One story"}\n')
        with file.open("w") as lines:
            for at, tree in enumerate(trees):
                record = {"name": f"brief-{at}", "query": workload["written"](tree)}
                print(json.dumps(record | destinations[at % len(destinations)]), file=lines)
        loaded = seconds_for("match", "--queries", file, story)
        imported = seconds_for("--home", home.folder, "subscriptions", "import", file)
        with Client(home.folder) as client:
            assert sum(1 for _ in client.subscriptions.list()) == count
        memory = {name: peak_mb(processes(home)[name]) for name in ("delivery", "dispatcher")}
    print(f"`trevi match` loads {count:,} in {loaded:.1f} s, and they are imported in ", end="")
    print(f"{imported:.1f} s: {imported / loaded:.1f} times as long.")
    print("Peak memory:", ", ".join(f"{name} {mb:.0f} MB" for name, mb in memory.items()))


class Receivers:
    """HTTP servers in a process of their own. It records who got which story, and how late."""

    def __init__(self, count: int) -> None:
        self._pipe, theirs = multiprocessing.Pipe()
        self._process = multiprocessing.Process(target=self._run, args=(count, theirs))
        self._process.start()
        self.ports: list[int] = self._pipe.recv()

    def posts(self, hanging: Sequence[int] = ()) -> list[tuple[int, str, float]]:
        """All so far. From now on, the receivers with these numbers hang."""
        self._pipe.send(set(hanging))
        posts: list[tuple[int, str, float]] = self._pipe.recv()
        return posts

    def close(self) -> None:
        self._process.kill()

    def _run(self, count: int, pipe: Connection) -> None:
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        asyncio.run(self._serve(count, pipe))

    async def _serve(self, count: int, pipe: Connection) -> None:
        self._posts: list[tuple[int, str, float]] = []
        self._hanging: set[int] = set()
        servers = [await asyncio.start_server(self._talk, "127.0.0.1", 0) for _ in range(count)]
        pipe.send([server.sockets[0].getsockname()[1] for server in servers])
        while True:
            self._hanging = await asyncio.to_thread(pipe.recv)
            pipe.send(self._posts)

    async def _talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(EOFError, OSError):
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).decode()
                (size,) = re.findall(r"(?i)content-length: (\d+)", head)
                event = json.loads(await reader.readexactly(int(size)))
                number = int(head.split()[1].removeprefix("/"))
                if number not in self._hanging:
                    self._posts.append((number, event["id"], time.time() - event["meta"]["sent"]))
                    writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")


def words_of(story: Story) -> set[str]:
    return set(re.findall("[a-z0-9]+", f"{story.title} {story.body}".lower()))


def feed(home: Home, stories: Sequence[Story], run: str) -> Iterator[None]:
    """At a steady rate. It yields after each story."""
    began = time.monotonic()
    with home.proxy("worker", timeout=60) as servers:
        for at, story in enumerate(stories):
            time.sleep(max(0, began + at / STORIES_A_SECOND - time.monotonic()))
            sent = {"sent": time.time()}
            result = Result(id=f"{run}/{story.id}", title=story.title, body=story.body, meta=sent)
            servers.call(Deliver(results=[Stamped(stamp=at, result=result)]))
            yield


def measure_webhooks(archive: Sequence[Story], count: int, story_count: int) -> None:
    chance = random.Random(1)
    stories = chance.sample(list(archive), story_count)
    flash = [Story(id="flash", title=FLASH, body=stories[0].body)]
    in_stories = Counter(word for story in archive for word in words_of(story) if word.isalpha())
    usual = sorted(it for it, n in in_stories.items() if 0.004 < n / len(archive) < 0.03)
    words = [chance.choice(usual) for _ in range(count)]
    hanging, peaks = chance.sample(range(count), count // 10), []
    owed: set[tuple[int, str]] = set()

    with contextlib.closing(Receivers(count)) as receivers, deployment(**NO_WORKERS) as home:

        def dispatcher() -> psutil.Process:
            def pid() -> int | None:
                return next(
                    it.pid for it in Supervisor(home).processes() if it.name == "dispatcher"
                )

            wait_until(lambda: bool((found := pid()) and psutil.pid_exists(found)))
            return psutil.Process(pid())

        def run(name: str, fed: Sequence[Story], hang: Sequence[int] = (), kills: int = 0) -> float:
            """Print how it went, and return the 99th percentile of the sound receivers' latency."""
            for story, found in zip(fed, map(words_of, fed), strict=True):
                wanted = (at for at, word in enumerate(words) if found & {word, FLASH})
                owed.update((at, f"{name}/{story.id}") for at in wanted)
            receivers.posts(hang)
            killed_at = chance.sample(range(len(fed)), kills)
            for at, _ in enumerate(feed(home, fed, name)):
                if at in killed_at:
                    time.sleep(chance.random() / 50)  # So that it is in the middle of sending.
                    peaks.append(peak_mb(victim := dispatcher()))
                    victim.kill()
                    victim.wait()
            due = {it for it in owed if it[0] not in hang}
            time.sleep(2)  # Asking the receivers holds them up.
            give_up = time.monotonic() + 120
            wait_until(
                lambda: (
                    due <= {it[:2] for it in receivers.posts(hang)} or time.monotonic() > give_up
                )
            )
            peaks.append(peak_mb(dispatcher()))
            posts = [it for it in receivers.posts(hang) if it[1].startswith(f"{name}/")]
            late = [1_000 * seconds for at, _, seconds in posts if at not in hanging]
            p50, p99 = statistics.median(late), statistics.quantiles(late, n=100)[-1]
            print(f"| {name} | {len(posts):,} | {p50:,.0f} | {p99:,.0f} | {max(peaks):.0f} |")
            return p99

        with Client(home.folder) as client:
            records = (
                {"name": f"hook-{at}", "query": f'"{words[at]}" OR {FLASH}'}
                | {"webhook": f"http://127.0.0.1:{port}/{at}"}
                for at, port in enumerate(receivers.ports)
            )
            assert not any(client.subscriptions.put(records))
        print("| Run | Posts | Median, ms | 99th percentile, ms | Peak MB so far |")
        print("|---" * 5 + "|")
        run("one story to all", flash)
        sound = run("all sound", stories)
        slowed = run("a tenth hang", stories, hanging)
        run(f"killed {KILLS} times", [*stories, *flash], kills=KILLS)
        got = Counter(it[:2] for it in receivers.posts())
    print(
        f"With a tenth hanging, the others' 99th percentile is {slowed / sound:.2f} times as long."
    )
    print(
        f"Of {len(owed):,} posts that were owed, {len(owed - got.keys())} are missing and "
        f"{got.total() - len(got)} came twice; {len(got.keys() - owed)} came that were not owed."
    )


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("data", type=Path)
    options.add_argument("part", choices=["import", "webhooks"])
    options.add_argument("--count", type=int)
    options.add_argument("--stories", type=int, default=600)
    given = options.parse_args()
    archive = list(lstc.read_stories(given.data / "corpora/reuters21578/train.jsonl.gz"))
    if given.part == "import":
        measure_import(given.data, archive, given.count or 100_000)
    else:
        measure_webhooks(archive, given.count or 1_000, given.stories)


if __name__ == "__main__":
    main()
