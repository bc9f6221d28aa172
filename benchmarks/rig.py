"""What the benchmarks of a running deployment share: a scratch home, and stand-in workers."""

import contextlib
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import psutil

from deploy.home import Home
from deploy.settings import Settings
from lstc.analysis import Analysis
from lstc.linguistics.fetching import locate
from lstc.result import Result
from lstc.story import Story, story_fields
from protocol.delivery import Deliver, Stamped
from protocol.parser import Finish, Lease
from protocol.proxy import Servers
from servers.identifier.worker import Identifier
from servers.working import Worker
from trevi.roles import stop_on_signals


def trevi(*arguments: object) -> None:
    command = [sys.executable, "-m", "trevi", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)


@contextlib.contextmanager
def deployment(model: Path | None = None, **settings: Any) -> Iterator[Home]:
    """Real supervised servers on free ports, of which nothing is left afterwards."""
    with tempfile.TemporaryDirectory(prefix="trevi-") as folder:
        home = Home(folder)
        home.create()
        home.save(Settings(**settings))
        try:
            trevi("--home", folder, "up", "--port", 0, *(["--model", model] if model else []))
            yield home
        finally:
            trevi("--home", folder, "down")


def wait_until(condition: Callable[[], bool]) -> None:
    while not condition():
        time.sleep(0.1)


class Replayer(Worker):
    """Stands in for any number of parser workers: it looks each analysis up by the story's text."""

    stage = "analyse"
    credit = 16

    def __init__(self, servers: Servers, analyses: Mapping[tuple[str, str], Analysis]) -> None:
        super().__init__(servers)
        self._analyses = analyses

    def prepare(self, models: set[str], lexicon: int) -> None:
        pass

    def work(self, lease: Lease) -> Finish:
        analyses = [self._analyses[job.story.title, job.story.body] for job in lease.jobs]
        return Finish(lease=lease.id, analyses=analyses, lexicon=0)


class Sleeper(Identifier):
    """An identifier with a core of its own, simulated: it sleeps where the real one computes."""

    def __init__(self, servers: Servers, service_s: float) -> None:
        super().__init__(servers)
        self._service_s = service_s

    def prepare(self, models: set[str], lexicon: int) -> None:
        super().prepare(set(), lexicon)

    def work(self, lease: Lease) -> Finish:
        time.sleep(self._service_s * len(lease.jobs))
        results = [
            Stamped(stamp=job.stamp, result=Result(**story_fields(job.story))) for job in lease.jobs
        ]
        self._servers.call(Deliver(results=results))
        return Finish(lease=lease.id)


def run_sleeper(home: Home, service_s: float) -> None:
    """The whole life of a process."""
    Sleeper(home.proxy("worker"), service_s).run(stop_on_signals())


@contextlib.contextmanager
def in_background(work: Callable[[Callable[[], bool]], None]) -> Iterator[None]:
    """Run `work(stopping)` in a thread for as long as the block lasts."""
    stop = threading.Event()
    thread = threading.Thread(target=work, args=(stop.is_set,))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def run_watched(command: list[Any]) -> tuple[float, int]:
    """The seconds taken, and the peak memory of the process with its children."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        time.sleep(0.25)
    if process.returncode:
        raise SystemExit(f"Training failed: {command}")
    return time.perf_counter() - start, peak


def stock_spacy_seconds(stories: list[Story], pipeline: str) -> float:
    """Timed on one story in ten, and scaled by characters."""
    import spacy

    texts = [f"{story.title}\n{story.body}" for story in stories]
    nlp, sample = spacy.load(locate(pipeline)), texts[::10]
    start = time.perf_counter()
    for _ in nlp.pipe(sample):
        pass
    return (time.perf_counter() - start) * sum(map(len, texts)) / sum(map(len, sample))
