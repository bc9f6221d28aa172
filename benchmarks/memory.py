"""Whether memory levels off under a feeder that is too fast, and words that are ever new.

    python benchmarks/memory.py [--stories 100000]
    python benchmarks/memory.py --lexicon-edits 6

A real supervised deployment with the starter model, and a durable subscriber that keeps reading.
The second form follows a parser worker's memory through edits of a lexicon of 100,000 names.
"""

import argparse
import os
import random
import string
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import rig

from lstc.data.lexicon import Entry
from trevi import Client
from trevi.deploy.home import Home
from trevi.deploy.settings import Settings
from trevi.protocol.errors import RefusedError
from trevi.protocol.lexical import EditLexicon
from trevi.protocol.parser import Feed, GetParserStatus

BATCH = 100
SAMPLES = 200
NAMES = 100_000
STALLED_AFTER_S = 60
# Known words earn a topic; new ones come as a name, as a verb and as a noun.
HEADLINES = (
    "{} bank {}ed rates on {}s",
    "{} team {}ed the {} match",
    "Police in {} {}ed two {}s",
    "{} doctors {}ed a {} vaccine",
)


def wire(count: int) -> Iterator[list[dict[str, str]]]:
    chance = random.Random(1)

    def story(number: int) -> dict[str, str]:
        name, verb, noun = ("".join(chance.choices(string.ascii_lowercase, k=9)) for _ in range(3))
        return {
            "id": str(number),
            "title": chance.choice(HEADLINES).format(name.title(), verb, noun),
        }

    for first in range(0, count, BATCH):
        yield [story(number) for number in range(first, min(first + BATCH, count))]


@dataclass
class Feeder:
    """Sends as fast as it is let."""

    home: Home
    count: int
    refusals: int = 0
    free_rate: float = 0
    """Stories a second, up to the first refusal."""

    def run(self, stopping: Callable[[], bool]) -> None:
        start, fed = time.perf_counter(), 0
        with self.home.proxy("feed", timeout=STALLED_AFTER_S) as servers:
            for batch in wire(self.count):
                while not stopping():
                    try:
                        servers.call(Feed(stories=batch))
                        break
                    except RefusedError as refusal:
                        if refusal.code != "busy":
                            raise
                        self.refusals += 1
                        time.sleep(0.1)
                fed += len(batch)
                if not self.refusals:
                    self.free_rate = fed / (time.perf_counter() - start)


@dataclass(frozen=True)
class Sample:
    at: float
    backlog: int
    rss: dict[str, int]


def watch(home: Home, count: int) -> list[Sample]:
    """Read every story, and take samples at even steps of the way."""
    processes = rig.processes(home)
    samples, received = [], 0
    with Client(home.folder) as client, home.proxy("admin", timeout=STALLED_AFTER_S) as admin:
        results = client.subscribe("memory", from_start=True, count=count, idle=STALLED_AFTER_S)
        for received, _ in enumerate(results, start=1):
            if (count - received) % max(1, count // SAMPLES) == 0:
                # A restart would hide a leak; this raises if a process has gone.
                rss = {name: process.memory_info().rss for name, process in processes.items()}
                backlog = admin.call(GetParserStatus()).backlog
                samples.append(Sample(time.perf_counter(), backlog, rss))
    if received < count:
        raise SystemExit(f"Only {received:,} of {count:,} stories came through.")
    return samples


def report_memory(samples: list[Sample]) -> None:
    second_half = samples[len(samples) // 2 :]
    print(f"{'RSS, MB':18}{'first':>8}{'halfway':>9}{'last':>8}  growth over the second half")
    for name in samples[0].rss:
        first, halfway, last = (
            it.rss[name] / 1e6 for it in (samples[0], second_half[0], samples[-1])
        )
        growth = max(sample.rss[name] for sample in second_half) / 1e6 / halfway - 1
        print(f"  {name:16}{first:8.1f}{halfway:9.1f}{last:8.1f}  {growth:6.1%} at its peak")


def edit_lexicon(home: Home, edits: int) -> None:
    chance = random.Random(1)

    def name() -> Entry:
        words = ("".join(chance.choices(string.ascii_lowercase, k=8)).title() for _ in range(2))
        return Entry(kind="name", text=" ".join(words), type="ORG")

    worker = next(it for role, it in rig.processes(home).items() if "parser-worker" in role)
    with Client(home.folder) as client, home.proxy("admin", timeout=STALLED_AFTER_S) as admin:
        results = client.subscribe()
        for _ in range(NAMES // 1_000):
            admin.call(EditLexicon(add=[name() for _ in range(1_000)]))
        for edit in range(edits + 1):
            version = admin.call(EditLexicon(add=[name()])).version
            used = None
            while used != version:  # The parser server may not have heard of it yet.
                client.feed({"id": str(time.time_ns()), "title": "Wheat exports rise"})
                used = next(results).lexicon
            print(f"After {edit} edits, the worker has {worker.memory_info().rss / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--stories", type=int, default=100_000)
    parser.add_argument("--max-backlog", type=int, default=Settings().max_backlog)
    parser.add_argument("--parser-workers", type=int, default=2)
    parser.add_argument("--lexicon-edits", type=int)
    parser.add_argument("--model", help="In place of the starter model.")
    options = parser.parse_args()
    # With the embeddings extra, the starter would encode every new word, and take an hour.
    os.environ.setdefault("TREVI_ENCODER", "none")

    if options.lexicon_edits:
        with rig.deployment(options.model, parser_workers=1, desk=False) as home:
            edit_lexicon(home, options.lexicon_edits)
        return

    limit = options.max_backlog
    with rig.deployment(
        options.model, parser_workers=options.parser_workers, max_backlog=limit
    ) as home:
        feeder, start = Feeder(home, options.stories), time.perf_counter()
        with rig.in_background(feeder.run):
            samples = watch(home, options.stories)
    seconds = samples[-1].at - start
    rate, peak = options.stories / seconds, max(sample.backlog for sample in samples)
    print(f"{options.stories:,} stories in {seconds:.0f} s: {rate:.0f} a second")
    print(f"Until it met back-pressure, the feeder was {feeder.free_rate / rate:.0f} times as fast")
    print(f"Peak backlog {peak:,}, for a limit of {limit:,}; {feeder.refusals:,} feeds refused")
    report_memory(samples)


if __name__ == "__main__":
    main()
