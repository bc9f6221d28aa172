"""How the subject identifier scales, through the real parser, lexical and delivery servers.

    python benchmarks/scaling.py CORPUS_DIR PIPELINE

The folder holds train.jsonl.gz, for an exact tree-kernel model, and test.jsonl.gz, for the wire.
A stand-in parser worker replays the wire's analyses, so that spaCy takes no core. Each trial is
timed from a full journal to an empty one, and every identifier adds the same number of stories.

    python benchmarks/scaling.py CORPUS_DIR PIPELINE --stand-ins 64 --service 0.05 [--database URL]

This compares only stand-in identifiers, and trains no model. They wait where a real one computes,
and make no signatures, so delivery looks for no copies or storylines.
"""

import argparse
import contextlib
import itertools
import signal
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil
import rig

import lstc
from lstc.linguistics.analyser import Analyser
from trevi import Client
from trevi.deploy.home import Home
from trevi.protocol.delivery import GetDeliveryStatus
from trevi.protocol.parser import GetParserStatus, WorkerStatus
from trevi.protocol.proxy import Servers

MANY = 16
FAST, SLOWDOWN = 3, 4  # So many fast identifiers, beside one that takes so many times as long.


@dataclass(frozen=True)
class Trial:
    rate: float
    """Stories a second."""
    done: dict[int, int]
    """The stories that each identifier took, by its pid."""
    cpu_ms: dict[str, float]
    """What a story cost each process."""
    busy: float
    """The share of the machine that was in use, by any program."""


class Bench:
    def __init__(
        self, home: Home, admin: Servers, stories: list[lstc.Story], pipeline: str
    ) -> None:
        self._home, self._admin, self._stories = home, admin, stories
        texts = [(story.title, story.body) for story in stories]
        analyses = Analyser.for_pipeline(pipeline, None).analyse_corpus(stories)
        self._analyses = dict(zip(texts, analyses, strict=True))
        self._ids = map(str, itertools.count())

    @contextlib.contextmanager
    def real(self, count: int) -> Iterator[None]:
        rig.trevi("--home", self._home.folder, "scale", f"identifier={count}")
        yield
        rig.trevi("--home", self._home.folder, "scale", "identifier=0")
        rig.wait_until(lambda: not self._identifiers())

    @contextlib.contextmanager
    def simulated(
        self, service_times: Sequence[float], each: int = 1
    ) -> Iterator[list[int | None]]:
        """One process for each service time, with so many identifiers in it; yields their pids."""
        with contextlib.ExitStack() as stack:
            pids = [
                stack.enter_context(rig.in_process(rig.Sleeper, self._home, seconds, count=each))
                for seconds in service_times
            ]
            rig.wait_until(lambda: len(self._identifiers()) == each * len(pids))
            yield pids
        rig.wait_until(lambda: not self._identifiers())

    def trial(self, rounds: int) -> Trial:
        """Put the wire through so many times, under new ids."""
        wire = [it.model_copy(update={"id": next(self._ids)}) for it in self._stories * rounds]
        with Client(self._home.folder) as client:
            client.feed(wire)
        running = rig.processes(self._home)
        watched = {name: running[name] for name in ("parser", "delivery")} | {
            "identifiers": psutil.Process(self._identifiers()[0].pid),
            "the replay": psutil.Process(),
        }
        with self._home.proxy("worker") as servers:
            replayer, idle = rig.Replayer(servers, self._analyses), rig.cpu_seconds(watched)
            psutil.cpu_percent()
            before, start = self._delivered(), time.perf_counter()
            with rig.in_background(replayer.run):
                # The parser's status walks its whole backlog, so it is asked only near the end.
                rig.wait_until(lambda: self._delivered() - before > 0.9 * len(wire))
                rig.wait_until(lambda: self._admin.call(GetParserStatus()).backlog == 0)
                seconds, machine = time.perf_counter() - start, psutil.cpu_percent() / 100
        if missing := len(wire) - (self._delivered() - before):
            raise SystemExit(f"{missing} of {len(wire)} stories were not delivered.")
        busy = rig.cpu_seconds(watched)
        cpu_ms = {name: 1000 * (busy[name] - idle[name]) / len(wire) for name in watched}
        done = {it.pid: it.done for it in self._identifiers()}
        return Trial(len(wire) / seconds, done, cpu_ms, machine)

    def _identifiers(self) -> list[WorkerStatus]:
        return [it for it in self._admin.call(GetParserStatus()).workers if it.stage == "identify"]

    def _delivered(self) -> int:
        return self._admin.call(GetDeliveryStatus()).tail.seq


def compare_real(bench: Bench, rounds: int) -> None:
    rates = []
    for count in (1, 2):
        with bench.real(count):
            rates.append(bench.trial(count * rounds).rate)
    one, two = rates
    print("Real identifiers, with an exact tree-kernel model")
    print(f"  1: {one:.1f} stories/s, 2: {two:.1f}: {two / one:.2f} times")


def compare_simulated(bench: Bench, service_s: float, count: int) -> None:
    trials = []
    for each in (1, count):
        with bench.simulated([service_s], each):
            trials.append(bench.trial(each))
    one, many = (trial.rate for trial in trials)
    costs = ", ".join(f"{name} {ms:.2f} ms" for name, ms in trials[-1].cpu_ms.items())
    print(f"Simulated identifiers: stand-ins that wait {1000 * service_s:.0f} ms a story")
    print(f"  1: {one:.1f} stories/s, {count}: {many:.1f}: {many / one:.1f} times")
    print(f"  with {count}, a story's CPU time: {costs}")
    print(f"  the machine's {psutil.cpu_count()} cores were {trials[-1].busy:.0%} busy")


def compare_shares(bench: Bench, service_s: float) -> None:
    service_times = [SLOWDOWN * service_s] + FAST * [service_s]
    with bench.simulated(service_times) as pids:
        trial = bench.trial(len(pids))
    slow, *fast = (trial.done[pid] for pid in pids if pid)
    capacity = sum(1 / seconds for seconds in service_times)
    print(f"One simulated identifier {SLOWDOWN} times as slow as {FAST} others")
    print(f"  it took {slow} stories, and they {fast}: {slow * FAST / sum(fast):.2f} of their mean")
    print(f"  together they ran at {trial.rate / capacity:.2f} of their capacity")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("pipeline")
    parser.add_argument("--model", type=Path, help="use this one, and train none")
    parser.add_argument("--stories", type=int, default=400, help="on the wire")
    parser.add_argument("--rounds", type=int, default=3, help="of the wire, for a real identifier")
    parser.add_argument("--service", type=float, default=0.1, help="simulated seconds a story")
    parser.add_argument("--stand-ins", type=int, help="compare only so many simulated with one")
    parser.add_argument("--database", metavar="URL", help="an empty PostgreSQL one, for the stores")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers stop too.

    stories = list(lstc.read_stories(options.corpus / "test.jsonl.gz"))[: options.stories]
    with tempfile.TemporaryDirectory() as folder:
        model = options.model
        if not (model or options.stand_ins):
            model = Path(folder, "exact.model")
            config = "--representation", "syntax", "--exact", "--pipeline", options.pipeline
            rig.trevi("train", options.corpus / "train.jsonl.gz", "-o", model, *config)
        with (
            rig.deployment(
                model,
                options.database,
                parser_workers=0,
                identifiers=0,
                max_backlog=10**6,
                desk=False,
            ) as home,
            home.proxy("admin", timeout=60) as admin,
        ):
            bench = Bench(home, admin, stories, options.pipeline)
            print(f"On {'PostgreSQL' if options.database else 'SQLite'}")
            compare_simulated(bench, options.service, options.stand_ins or MANY)
            if not options.stand_ins:
                compare_real(bench, options.rounds)
                compare_shares(bench, options.service)


if __name__ == "__main__":
    main()
