"""What a story costs the delivery server, on each store, beside another checkout's.

    python benchmarks/servers.py CORPUS_DIR CHECKOUT [--results FILE] [--batch N]

Each server is a supervised process behind its socket. This process stands in for the identifiers:
it sends every server the same results, which a real model has tagged at `full`, with their
signatures, and packs them for a server that takes them so, as an identifier does. It is the
subscribers too. The servers take turns, so that a drift falls on them all.
PostgreSQL is started on loopback, as the tests start it.
"""

import argparse
import contextlib
import itertools
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

import psutil
from rig import HERE, cpu_ns, trevi

import lstc
from lstc.data.result import Result
from lstc.data.story import story_fields
from lstc.grouping.signing import sign
from trevi.deploy.home import Home
from trevi.deploy.supervisor import Supervisor
from trevi.protocol.delivery import Ack, Deliver, DeliverPacked, Filter, Pull, Stamped, Subscribe
from trevi.protocol.errors import RefusedError
from trevi.protocol.proxy import Servers
from trevi.servers.packing import arrivals

TRAINING, EARLIER = 600, 4_000
"""The earlier stories fill the window of storylines, and are not timed."""
FOLLOWERS = 10
A_TURN = 4  # In batches.


class Subscriber:
    def __init__(self, servers: Servers, name: str, topics: list[str]) -> None:
        self._servers = servers
        terms = servers.call(Subscribe(name=name, filter=Filter(topics=topics)))
        assert terms.claim
        self._filter, self._claim, self._cursor = terms.filter, terms.claim, terms.cursor

    def catch_up(self) -> int:
        """Return how many events it got."""
        count, more = 0, True
        while more:
            pull = Pull(cursor=self._cursor, filter=self._filter, claim=self._claim, wait=0)
            page = self._servers.call(pull)
            count, more, self._cursor = count + len(page.events), page.more, page.cursor
            self._servers.call(Ack(claim=self._claim, cursor=self._cursor))
        return count


class Contender:
    """A running delivery server, and what it has spent."""

    def __init__(self, worker: Servers, servers: Servers, pid: int, postmaster: int | None) -> None:
        self._worker, self._servers = worker, servers
        self._process, self._postmaster = psutil.Process(pid), postmaster
        self._subscribers: list[Subscriber] = []
        self.spent: Counter[str] = Counter()
        try:
            self._takes_packed = bool(worker.call(DeliverPacked(results=[])))
        except RefusedError:
            self._takes_packed = False

    def subscribe(self, name: str, topics: list[str]) -> None:
        self._subscribers.append(Subscriber(self._servers, name, topics))

    def carry(self, batches: Sequence[Deliver]) -> None:
        packed = (DeliverPacked(results=arrivals(it.results)) for it in batches)
        messages = list(packed if self._takes_packed else batches)
        self.spent.subtract(self._cpu_ns())
        for batch in messages:
            self._worker.call(batch)
            self.spent["events"] += sum(it.catch_up() for it in self._subscribers)
        self.spent.update(self._cpu_ns())

    def _cpu_ns(self) -> dict[str, int]:
        spent = {"delivery": cpu_ns(self._process)}
        if self._postmaster:
            family = psutil.Process(self._postmaster)
            ended = round(1e9 * sum(family.cpu_times()[2:4]))
            spent["postgres"] = ended + sum(map(cpu_ns, [family, *family.children()]))
        return spent


@contextlib.contextmanager
def running(
    checkout: Path, model: Path, *options: str, postmaster: int | None = None
) -> Iterator[Contender]:
    with tempfile.TemporaryDirectory(prefix="trevi-") as folder:
        try:
            alone = "--parser-workers", 0, "--identifiers", 0, "--no-desk"
            up = "up", "--port", 0, "--model", model, *alone, *options
            trevi("--home", folder, *up, checkout=checkout)
            home = Home(folder)
            with (
                home.proxy("subscribe", timeout=60) as subscriber,
                home.proxy("worker", timeout=60) as worker,
            ):
                (pid,) = [it.pid for it in Supervisor(home).processes() if it.name == "delivery"]
                yield Contender(worker, subscriber, pid, postmaster)
        finally:
            trevi("--home", folder, "down", checkout=checkout)


@contextlib.contextmanager
def on_postgres(model: Path) -> Iterator[Contender]:
    sys.path.append(str(HERE))
    from tests.postgres import Postgres

    with Postgres() as postgres:
        pid = int((postgres.data / "postmaster.pid").read_text().split()[0])
        with running(HERE, model, "--database", postgres.new_database(), postmaster=pid) as it:
            yield it


@contextlib.contextmanager
def idle_model(checkout: Path, stories: Sequence[lstc.Story]) -> Iterator[Path]:
    """Nothing uses it, but without one `trevi up` would train the starter."""
    with tempfile.TemporaryDirectory() as folder:
        examples, model = Path(folder, "examples.jsonl"), Path(folder, "idle.model")
        examples.write_text("".join(json.dumps(it.to_record()) + "\n" for it in stories))
        choices = "--method", "svm", "--analysis", "fast"
        trevi("train", examples, "-o", model, *choices, checkout=checkout)
        yield model


def tagged(corpus: Path, kept: Path | None) -> list[Result]:
    if kept and kept.exists():
        return list(map(Result.model_validate_json, kept.read_bytes().splitlines()))
    examples = list(itertools.islice(lstc.read_stories(corpus / "train.jsonl.gz"), TRAINING))
    model = lstc.train(examples, method="svm", analysis="full")
    results = list(lstc.classify(model, lstc.read_stories(corpus / "test.jsonl.gz")))
    if kept:
        kept.write_text("".join(it.model_dump_json() + "\n" for it in results))
    return results


def batched(results: Sequence[Result], size: int, stamps: Iterator[int]) -> list[Deliver]:
    received = {"received": datetime.now(UTC)}
    stamped = [
        Stamped(stamp=next(stamps), result=it.model_copy(update=received), signature=sign(it))
        for it in results
    ]
    return [Deliver(results=stamped[at : at + size]) for at in range(0, len(stamped), size)]


def without_signatures(batch: Deliver) -> Deliver:
    return Deliver(results=[it.model_copy(update={"signature": None}) for it in batch.results])


def compare(title: str, contenders: dict[str, Contender], batches: list[Deliver]) -> None:
    for it in contenders.values():
        it.spent.clear()
    for at in range(0, len(batches), A_TURN):
        for it in contenders.values():
            it.carry(batches[at : at + A_TURN])
    stories = sum(len(it.results) for it in batches)
    theirs = next(iter(contenders.values())).spent
    if theirs["events"] < stories or len({it.spent["events"] for it in contenders.values()}) > 1:
        raise SystemExit("The servers did not all deliver every story.")

    def line(name: str, ns: int) -> None:
        rate, ratio = 1e9 * stories / ns, theirs["delivery"] / ns
        print(f"  {name:<42}{rate:6,.0f} stories a CPU second: {ratio:.2f} times", flush=True)

    print(f"{title}: {stories:,} stories, {theirs['events']:,} events pulled")
    for name, it in contenders.items():
        line(f"{name}, the delivery process", it.spent["delivery"])
        if it.spent["postgres"]:
            line(f"{name}, with the database's own", it.spent["delivery"] + it.spent["postgres"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--results", type=Path, help="keep the tagged stories here for next time")
    parser.add_argument("--batch", type=int, default=64, help="stories a message")
    options = parser.parse_args()

    results, stamps = tagged(options.corpus, options.results), itertools.count()
    earlier = list(lstc.read_stories(options.corpus / "train.jsonl.gz"))[-EARLIER:]
    filling = batched([Result(**story_fields(it)) for it in earlier], 256, stamps)
    batches = batched(results, options.batch, stamps)
    # Thirds, each from the whole wire.
    alone, unsigned, followed = batches[::3], map(without_signatures, batches[1::3]), batches[2::3]
    topics = Counter(topic.topic for it in results for topic in it.topics).most_common(FOLLOWERS)
    with (
        idle_model(checkout := options.checkout.resolve(), earlier[:100]) as model,
        running(checkout, model) as theirs,
        running(HERE, model) as sqlite,
        on_postgres(model) as postgres,
    ):
        contenders = {"The checkout": theirs, "SQLite": sqlite, "PostgreSQL": postgres}
        for it in contenders.values():
            it.subscribe("everything", [])
            it.carry(filling)
        compare("One subscriber, who takes everything", contenders, alone)
        compare("The same with no signatures, and so no grouping", contenders, list(unsigned))
        for it, (topic, _) in itertools.product(contenders.values(), topics):
            it.subscribe(topic, [topic])
        compare(
            f"With signatures, and {FOLLOWERS} more who follow a topic each", contenders, followed
        )


if __name__ == "__main__":
    main()
