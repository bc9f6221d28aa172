"""What the benchmarks of a running deployment share: a scratch home, and stand-in workers."""

import contextlib
import gc
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
import psutil

from lstc.data.analysis import Analysis
from lstc.data.result import Result
from lstc.data.story import Story, story_fields
from lstc.data.value import pack
from trevi.admin.processes import stop_on_signals
from trevi.deploy import tokens
from trevi.deploy.home import Home
from trevi.deploy.settings import Settings
from trevi.deploy.supervisor import Supervisor
from trevi.desk import index
from trevi.protocol.delivery import GetDeliveryStatus, Stamped
from trevi.protocol.parser import Finish, Job, Lease
from trevi.protocol.proxy import Servers
from trevi.servers import worker_loop
from trevi.servers.identifier.worker import Identifier
from trevi.servers.worker_loop import ModelIds, Worker

HERE = Path(__file__).resolve().parents[1]


def start(
    *arguments: object, checkout: Path = HERE, env: Mapping[str, str] = os.environ, **pipes: int
) -> psutil.Popen:
    """A `trevi` command, with that checkout's code."""
    command = [sys.executable, "-P", "-m", "trevi", *map(str, arguments)]
    return psutil.Popen(command, env={**env, "PYTHONPATH": str(checkout)}, **pipes)


def trevi(*arguments: object, checkout: Path = HERE) -> None:
    running = start(*arguments, checkout=checkout, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    _, complaint = running.communicate()
    if running.returncode:
        raise SystemExit(complaint.decode())


def trained(checkout: Path, stories: Path, level: str, model: Path) -> Path:
    """The model, which that checkout trains unless it is there already."""
    if not model.exists():
        choices = "--method", "svm", "--analysis", level, "--encoder", "none"
        trevi("train", stories, "-o", model, *choices, checkout=checkout)
    return model


@contextlib.contextmanager
def deployment(
    model: Path | None = None, database: str | None = None, **settings: Any
) -> Iterator[Home]:
    """Real supervised servers on free ports. Nothing is left afterwards, but in the database."""
    options = [
        *(["--model", model] if model else []),
        *(["--database", database] if database else []),
    ]
    with tempfile.TemporaryDirectory(prefix="trevi-") as folder:
        home = Home(folder)
        home.create()
        home.save(Settings(**settings))
        try:
            trevi("--home", folder, "up", "--port", 0, *options)
            yield home
        finally:
            trevi("--home", folder, "down")


def processes(home: Home) -> dict[str, psutil.Process]:
    supervised = {it.name: psutil.Process(it.pid) for it in Supervisor(home).processes()}
    return supervised | {"supervisord": psutil.Process(supervised["parser"].ppid())}


def cpu_seconds(named: Mapping[str, psutil.Process]) -> dict[str, float]:
    return {name: cpu_ns(process) / 1e9 for name, process in named.items()}


def cpu_ns(process: psutil.Process) -> int:
    """User and system time of all its threads. psutil's own figure comes in steps of 10 ms."""
    with contextlib.suppress(OSError):
        threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
        return sum(int(it.read_text().split()[0]) for it in threads)
    return 0


def peak_mb(process: psutil.Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1_024 / 1e6


def wait_until(condition: Callable[[], bool]) -> None:
    while not condition():
        time.sleep(0.1)


def desk_client(home: Home) -> httpx.Client:
    headers = {"Authorization": f"Bearer {tokens.listed(home)[0].secret}"}
    url = home.settings().desk_url()
    return httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False)


def wait_for_desk(home: Home) -> None:
    """Until its index has every event."""
    with home.proxy("admin") as servers:
        tail = servers.call(GetDeliveryStatus()).tail

    def has_all() -> bool:
        with index.opened(home.desk_index) as found:
            return found.position().seq >= tail.seq

    wait_until(has_all)


class Replayer(Worker):
    """Stands in for any number of parser workers: it looks each analysis up by the story's text."""

    stage = "analyse"

    def __init__(self, servers: Servers, analyses: Mapping[tuple[str, str], Analysis]) -> None:
        super().__init__(servers)
        self._analyses = {text: pack(analysis) for text, analysis in analyses.items()}

    def prepare(self, models: set[str], lexicon: int) -> None:
        pass

    def work(self, lease: Lease) -> Finish:
        analyses = [self._analyses[job.story.title, job.story.body] for job in lease.jobs]
        return Finish(lease=lease.id, analyses=analyses, lexicon=0)


class Recaller(Identifier):
    """Stands in for any number of identifiers: it looks each result up by the story's text."""

    def __init__(self, servers: Servers, results: Mapping[tuple[str, str], Result]) -> None:
        super().__init__(servers)
        self._results = results

    def _identify(self, jobs: list[Job], named: tuple[str, ...]) -> list[Result]:
        return [
            self._results[it.story.title, it.story.body].model_copy(update={"id": it.story.id})
            for it in jobs
        ]


class NotSigning(Identifier):
    """An identifier that makes no signatures, so that delivery looks for no copy or storyline."""

    def _signature(self, story: Story) -> None:
        return None


class Sleeper(Identifier):
    """An identifier with a core of its own, simulated: it sleeps where the real one computes."""

    def __init__(self, servers: Servers, service_s: float) -> None:
        super().__init__(servers)
        self._service_s = service_s

    def prepare(self, models: set[str], lexicon: int) -> None:
        pass

    def prepare_named(self, sets: Collection[ModelIds]) -> None:
        pass

    def work(self, lease: Lease) -> Finish:
        time.sleep(self._service_s * len(lease.jobs))
        results = [
            Stamped(stamp=job.stamp, result=Result(**story_fields(job.story))) for job in lease.jobs
        ]
        self._deliver(results)
        return Finish(lease=lease.id)


@contextlib.contextmanager
def in_process(
    kind: Callable[..., Worker], home: Home, *arguments: Any, count: int = 1
) -> Iterator[int | None]:
    """Run stand-ins, a thread and a connection each, while the block lasts. Yield their pid."""
    spawn = multiprocessing.get_context("spawn")  # A fork would share ZeroMQ's context.
    process = spawn.Process(target=_work, args=(count, kind, home, *arguments), daemon=True)
    process.start()
    try:
        yield process.pid
    finally:
        process.terminate()


def _work(count: int, kind: Callable[..., Worker], home: Home, *arguments: Any) -> None:
    gc.set_threshold(50_000)  # As the command `trevi` does.
    stopping = stop_on_signals()
    if count > 1:  # A process has one watchdog, for which the threads would queue.
        worker_loop._watchdog = contextlib.nullcontext  # type: ignore[assignment]
    workers = [kind(home.proxy("worker"), *arguments) for _ in range(count)]
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(lambda worker: worker.run(stopping), workers))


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
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        time.sleep(0.25)
    if process.returncode:
        raise SystemExit(f"This failed: {command}")
    return time.perf_counter() - start, peak
