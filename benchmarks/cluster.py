"""A real supervised deployment, from feed to subscriber, beside a one-process script.

    python benchmarks/cluster.py CORPUS_DIR [PART...] [--stories N]

The folder holds train.jsonl.gz, which also warms the workers' word caches, and test.jsonl.gz.
Each deployment meets each timed story for the first time. The feeder and a durable subscriber run
in this process, on the same cores as the deployment, and their CPU time counts towards its cost.
"""

import argparse
import contextlib
import itertools
import json
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import rig
from peers import Stories, fit_scikit_learn
from stock import Stock, characters

import lstc
from lstc.data.config import DEFAULT_PIPELINE
from lstc.linguistics.analyser import Analyser
from lstc.linguistics.encoder import NONE
from lstc.models.analyser import analyser_for
from trevi import Client
from trevi.connectors.outputs.rendering import json_line, render
from trevi.deploy.home import Home
from trevi.servers.identifier.worker import Identifier

PARTS = ["throughput", "grouping", "latency", "ceiling", "archive"]
_PARSER_WORKERS = {"full": 2, "fast": 1}
_CLIENTS = "feeder, subscriber"
_STALLED_AFTER_S = 60
_IDLE_FOR_S = 60
_PAUSE_S = 0.15
_TURNS = 4
_SCRIPT_SAMPLE = 12  # The script reads one story in so many, and is scaled by characters.


class Script:
    """What one would write without TREVI: stock spaCy, then scikit-learn on its lemmas."""

    def __init__(self, train: Stories) -> None:
        self._stock = Stock(DEFAULT_PIPELINE, train)
        self._topics = sorted({topic for story in train for topic in story.source_topics or ()})
        analyses = Analyser.for_pipeline(DEFAULT_PIPELINE, None).analyse_corpus(train)
        lemmas = [
            lstc.Story(body=" ".join(analysis.lemmas), source_topics=story.source_topics)
            for story, analysis in zip(train, analyses, strict=True)
        ]
        self._margins = fit_scikit_learn(lemmas, self._topics)
        self._tag(train[:50])

    def cpu_seconds(self, stories: Stories) -> float:
        sample, start = stories[::_SCRIPT_SAMPLE], time.process_time()
        self._tag(sample)
        return (time.process_time() - start) * characters(stories) / characters(sample)

    def _tag(self, stories: Stories) -> None:
        docs = self._stock.read(stories)
        lemmas = [lstc.Story(body=" ".join(token.lemma_ for token in doc)) for doc in docs]
        with tempfile.TemporaryFile("w") as output:
            for story, margins in zip(stories, self._margins(lemmas), strict=True):
                found = [self._topics[at] for at in np.flatnonzero(margins > 0)]
                print(json.dumps({**story.to_record(), "topics": found}), file=output)


@dataclass
class Wire:
    """A feeder, and a subscriber that writes each result to a file."""

    home: Home

    def flood(self, stories: Stories) -> float:
        """The seconds from the first feed to the last result."""
        start = time.perf_counter()
        return max(self._carry(stories, lambda client: client.feed(stories)).values()) - start

    def latencies(self, stories: Stories, pauses: Iterator[float]) -> list[float]:
        """Timed from when each story was due, so that a feeder held up hides nothing."""
        due: dict[str, float] = {}

        def feed(client: Client) -> None:
            moment = time.perf_counter()
            for story, pause in zip(stories, pauses, strict=False):
                due[story.id] = moment = moment + pause
                time.sleep(max(0, moment - time.perf_counter()))
                client.feed(story)

        arrived = self._carry(stories, feed)
        return [arrived[story.id] - due[story.id] for story in stories]

    def _carry(self, stories: Stories, feed: Callable[[Client], object]) -> dict[str, float]:
        """When each story arrived."""
        arrived = {}
        with (
            Client(self.home.folder) as feeder,
            Client(self.home.folder) as subscriber,
            ThreadPoolExecutor(1) as thread,
            tempfile.TemporaryFile() as output,
        ):
            results = subscriber.subscribe("bench", count=len(stories), idle=_STALLED_AFTER_S)
            feeding = thread.submit(feed, feeder)
            for result in results:
                output.write(render(result, "json"))
                arrived[result.id] = time.perf_counter()
            feeding.result()
        if missing := {story.id for story in stories} - arrived.keys():
            raise SystemExit(f"{len(missing)} of {len(stories)} stories were not delivered.")
        return arrived


@contextlib.contextmanager
def costing(home: Home, stories: int, stand_in: int | None = None) -> Iterator[dict[str, float]]:
    """Afterwards, the CPU seconds a story of every process, this one included."""
    processes = rig.processes(home) | {_CLIENTS: psutil.Process()}
    processes |= {"stand-in": psutil.Process(stand_in)} if stand_in else {}
    rig.wait_for_desk(home)
    costs = rig.cpu_seconds(processes)
    yield costs
    rig.wait_for_desk(home)  # It gives way to the wire, and would leave its work uncounted.
    for name, seconds in rig.cpu_seconds(processes).items():
        costs[name] = (seconds - costs[name]) / stories


def compare_throughput(wire: Wire, script: Script, stories: Stories) -> None:
    """The script runs before and after, so that a drift in the machine falls on both."""
    before = script.cpu_seconds(stories)
    with costing(wire.home, len(stories)) as costs:
        seconds = wire.flood(stories)
    theirs = len(stories) / np.mean([before, script.cpu_seconds(stories[::-1])])
    ours = 1 / sum(costs.values())
    print(f"  {ours:.1f} stories a CPU second, the script {theirs:.1f}: {ours / theirs:.1f} times")
    print(f"  {len(stories) / seconds:,.0f} stories a second by the clock")
    print("  CPU for each story fed (workers of one role share the stories), and memory:")
    for name, process in rig.processes(wire.home).items():
        megabytes = process.memory_info().rss / 1e6
        print(f"    {name:<20}{1000 * costs[name]:7.2f} ms{megabytes:6.0f} MB")
    print(f"    {_CLIENTS:<20}{1000 * costs[_CLIENTS]:7.2f} ms", flush=True)


def time_analysis(analyser: Analyser, story: lstc.Story, pause: float) -> float:
    time.sleep(pause)
    start = time.perf_counter()
    analyser.analyse(story)
    return time.perf_counter() - start


def time_latency(
    wire: Wire, model: lstc.Model, seen: Stories, stories: Stories, rate: float
) -> None:
    few = min(200, len(stories) // 2)
    alone, loaded = stories[:few], stories[few:]
    analyser = analyser_for(model.file, None)
    analyser.analyse_batch(seen)
    idle = np.median(wire.latencies(alone, itertools.repeat(_PAUSE_S)))
    print(f"  Idle: a median of {1000 * idle:.1f} ms")
    # After a pause, as on an idle worker, the processor's caches are cold.
    for name, pause in (("back to back", 0), ("after the same pause", _PAUSE_S)):
        own = np.median([time_analysis(analyser, story, pause) for story in alone])
        print(f"    the analysis, {name}: {1000 * own:.1f} ms, so {idle / own:.2f} times")
    chance = random.Random(1)
    busy = wire.latencies(loaded, (chance.expovariate(rate / 2) for _ in itertools.count()))
    median, p99 = np.percentile(busy, [50, 99])
    print(f"  At half load: a median of {1000 * median:.0f} ms, and p99 {1000 * p99:.0f} ms")


def time_idleness(home: Home) -> None:
    """With one subscriber waiting."""
    with Client(home.folder) as client, costing(home, 1) as costs:
        next(client.subscribe("bench", idle=_IDLE_FOR_S), None)
    del costs[_CLIENTS]
    print(f"  With no stories: {sum(costs.values()) / _IDLE_FOR_S:.1%} of a core")


@contextlib.contextmanager
def warmed(model: Path, parser_workers: int, seen: Stories) -> Iterator[Wire]:
    """A deployment whose workers have met the `seen` stories."""
    with rig.deployment(model, parser_workers=parser_workers) as home:
        wire = Wire(home)
        wire.flood(seen)
        yield wire


def measure_throughput(models: Mapping[str, Path], train: Stories, test: Stories) -> None:
    script = Script(train)
    for level, seen, stories in [("full", train[:2_000], test[::2]), ("fast", train, test)]:
        print(f"Throughput at {level}; parser workers: {_PARSER_WORKERS[level]}")
        with warmed(models[level], _PARSER_WORKERS[level], seen) as wire:
            compare_throughput(wire, script, stories)


def measure_grouping(models: Mapping[str, Path], train: Stories, test: Stories) -> None:
    """Two deployments take turns at the same stories. One makes no signatures."""
    for level, seen, stories in [("full", train[:500], test[::3]), ("fast", train, test)]:
        with contextlib.ExitStack() as stack:
            sides = []
            for kind in (Identifier, rig.NotSigning):
                home = stack.enter_context(rig.deployment(models[level], identifiers=0))
                sides.append((Wire(home), stack.enter_context(rig.in_process(kind, home))))
                sides[-1][0].flood(seen)
            seconds = [0.0, 0.0]
            for turn in range(_TURNS):
                for side, (wire, identifier) in enumerate(sides):
                    with costing(wire.home, 1, identifier) as costs:
                        wire.flood(stories[turn::_TURNS])
                    seconds[side] += sum(costs.values())
        grouped, plain = (len(stories) / it for it in seconds)
        print(f"At {level}: {grouped:.1f} stories a CPU second with grouping, ", end="")
        print(f"and {plain:.1f} without: {grouped / plain:.0%}", flush=True)


def measure_latency(model: Path, train: Stories, test: Stories) -> None:
    print(f"Latency at full; parser workers: {_PARSER_WORKERS['full']}")
    seen, flooded = train[:2_000], test[::2]
    with warmed(model, _PARSER_WORKERS["full"], seen) as wire:
        rate = len(flooded) / wire.flood(flooded)
        rig.wait_for_desk(wire.home)
        time_latency(wire, lstc.load_model(model), seen[::2], test[1::2], rate)
        time_idleness(wire.home)


@contextlib.contextmanager
def with_stand_ins(model: Path, stories: Stories) -> Iterator[Home]:
    """They look up real analyses and results, so the servers carry their usual load."""
    loaded, texts = lstc.load_model(model), [(it.title, it.body) for it in stories]
    analyses = analyser_for(loaded.file, None).analyse_corpus(stories)
    results = lstc.classify(loaded, stories)
    with (
        rig.deployment(model, parser_workers=0, identifiers=0) as home,
        rig.in_process(rig.Replayer, home, dict(zip(texts, analyses, strict=True))),
        rig.in_process(rig.Recaller, home, dict(zip(texts, results, strict=True))),
    ):
        yield home


def find_ceiling(model: Path, stories: Stories) -> None:
    wire = _renamed(stories, 3)
    with with_stand_ins(model, stories) as home:
        Wire(home).flood(stories)
        with costing(home, len(wire)) as costs:
            seconds = Wire(home).flood(wire)
    print("With stand-in workers, which compute nothing, on analyses at full")
    print(f"  {len(wire) / seconds:,.0f} stories/s, with everything on this machine's cores")
    for server in ("parser", "delivery"):
        print(f"  The {server} server: {1 / costs[server]:,.0f} stories a CPU second")


def weigh_archive(model: Path, stories: Stories) -> None:
    peaks = []
    for times in (3, 30):
        with tempfile.NamedTemporaryFile(suffix=".jsonl") as file:
            file.writelines(json_line(story.to_record()) for story in _renamed(stories, times))
            file.flush()
            command = [sys.executable, "-m", "trevi", "classify", "--model", model, file.name]
            peaks.append(rig.run_watched(command)[1] / 1e6)
    few, many = peaks
    print(f"`trevi classify` at fast peaks at {few:.0f} MB on {3 * len(stories):,} stories")
    print(f"  and at {many:.0f} MB on ten times as many: {many / few:.2f} times")


def _renamed(stories: Stories, times: int) -> Stories:
    return [it.model_copy(update={"id": f"copy-{n}"}) for n, it in enumerate(stories * times)]


def run(parts: Sequence[str], models: Mapping[str, Path], train: Stories, test: Stories) -> None:
    if "throughput" in parts:
        measure_throughput(models, train, test)
    if "grouping" in parts:
        measure_grouping(models, train, test)
    if "latency" in parts:
        measure_latency(models["full"], train, test)
    if "ceiling" in parts:
        find_ceiling(models["full"], test)
    if "archive" in parts:
        weigh_archive(models["fast"], test)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    parser.add_argument("--stories", type=int, help="of each file, for a quick trial")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is called {min(unknown)}; choose from {', '.join(PARTS)}")
    train, test = (
        list(lstc.read_stories(options.corpus / f"{side}.jsonl.gz"))[: options.stories]
        for side in ("train", "test")
    )
    with tempfile.TemporaryDirectory() as folder:
        models = {level: Path(folder, f"{level}.model") for level in ("full", "fast")}
        for level, path in models.items():
            lstc.train(train, method="svm", analysis=level, encoder=NONE).save(path)
        run(options.parts, models, train, test)


if __name__ == "__main__":
    main()
