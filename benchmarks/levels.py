"""`trevi classify` at each level of analysis, beside stock spaCy and two peers.

    python benchmarks/levels.py DATA_DIR [CORPUS...] [--models FOLDER] [--runs N]

DATA_DIR holds corpora/NAME/{train,test}.jsonl.gz. A corpus with no test file is split in halves.

Each run starts the command afresh, with an empty analysis cache. It first gets some training
stories, by which it loads everything and starts its pool. The time is then the CPU time of all its
processes, from there to the last result for the test stories. These declare their language. The
systems take turns, and the slow ones read a sample, which is scaled by its characters.

"fast, warm" first gets all the training stories, so it knows as many words as in a long run.
"""

import argparse
import contextlib
import gc
import itertools
import json
import os
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import rig
from accuracy import PORTUGUESE
from fasttext_peer import SETTINGS, fit_fast_text
from peers import Peer, Stories, fit_scikit_learn
from stock import Stock, characters

import lstc
from lstc.data.config import DEFAULT_PIPELINE
from lstc.linguistics.encoder import NONE
from lstc.util.cache import cache_folder
from trevi.connectors.outputs.rendering import json_line

CORPORA = ["reuters21578", "dwie"]
STOCK = "stock spaCy"

# In characters. It takes much text to start a pool, and `fast` has none.
START_UP = {"fast": 20_000, "tags": 300_000, "full": 300_000}
_SAMPLES = {STOCK: 100_000, "tags": 1_200_000, "full": 600_000}

System = Callable[[Stories], float]
"""Gives the CPU seconds that it takes over the stories."""


class Corpus(NamedTuple):
    train: Stories
    test: Stories
    pipeline: str

    @classmethod
    def read(cls, data: Path, name: str) -> "Corpus":
        language = "pt" if name in PORTUGUESE else "en"
        train, test = (
            [
                it.model_copy(update={"language": language, "meta": None})
                for file in (data / "corpora" / name).glob(f"{side}.jsonl.gz")
                for it in lstc.read_stories(file)
            ]
            for side in ("train", "test")
        )
        if not train:
            raise SystemExit(f"There is no corpora/{name}/train.jsonl.gz in {data}.")
        pipeline = str(data / "pipelines/pt_bosque_sm") if language == "pt" else DEFAULT_PIPELINE
        return cls(train, test, pipeline) if test else cls(train[::2], train[1::2], pipeline)

    def model(self, level: str, file: Path) -> Path:
        if not file.exists():
            choices = {"method": "svm", "pipeline": self.pipeline, "encoder": NONE}
            lstc.train(self.train, analysis=level, **choices).save(file)
        return file

    def opening(self, size: int) -> Stories:
        """The first training stories, up to so many characters."""
        ends = itertools.accumulate(characters([story]) for story in self.train)
        return self.train[: sum(end <= size for end in ends) + 1]


def rates(systems: dict[str, System], stories: Stories, runs: int) -> dict[str, list[float]]:
    """Each system's stories per CPU second, in each run."""
    found: dict[str, list[float]] = {name: [] for name in systems}
    size = characters(stories)
    for run, (name, system) in itertools.product(range(runs), systems.items()):
        step = max(round(size / _SAMPLES.get(name, size)), 1)
        sample = stories[run % step :: step]
        found[name].append(len(stories) * characters(sample) / size / system(sample))
    return found


def trevi(model: Path, start_up: Stories, checkout: Path = rig.HERE) -> System:
    def run(stories: Stories) -> float:
        with _command(checkout, "classify", "--model", model, "-") as command:
            _classify(command, start_up[:1])  # So small a batch is parsed without the pool.
            _classify(command, start_up[1:])
            start = _cpu_seconds(command)
            _classify(command, stories)
            return _cpu_seconds(command) - start

    return run


@contextlib.contextmanager
def _command(checkout: Path, *arguments: object) -> Iterator[psutil.Popen]:
    with tempfile.TemporaryDirectory() as cache:
        for kept in ("pipelines", "gazetteers", "compiled"):
            Path(cache, kept).symlink_to(cache_folder(kept))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        env = os.environ | {"TREVI_CACHE": cache}
        with rig.start(*arguments, checkout=checkout, env=env, **pipes) as command:
            yield command


def _classify(command: psutil.Popen, stories: Stories) -> None:
    def write() -> None:
        command.stdin.write(lines)
        command.stdin.flush()

    lines = as_lines(stories)
    threading.Thread(target=write, daemon=True).start()
    results = list(itertools.islice(command.stdout, len(stories)))
    if sum("model" in json.loads(result) for result in results) != len(stories):
        raise SystemExit("trevi classify did not classify every story.")


def _cpu_seconds(command: psutil.Popen) -> float:
    """With that of its pool, and of any worker that has ended."""
    return sum(sum(it.cpu_times()[:4]) for it in [command, *command.children(recursive=True)])


def stock_spacy(stock: Stock) -> System:
    """Analysis alone: it reads no file, has no classifier to run, and writes nothing."""
    return lambda stories: _seconds(lambda: stock.run(stories))


def peer(margins_of: Peer, topics: list[str]) -> System:
    """Topics from words alone, with no checks of the input, no linguistics and no evidence."""

    def classify(lines: bytes) -> None:
        records = list(map(json.loads, lines.splitlines()))
        margins = margins_of([lstc.Story(**record) for record in records])
        with tempfile.TemporaryFile() as output:
            for record, row in zip(records, margins, strict=True):
                record["topics"] = [topics[at] for at in np.flatnonzero(row > 0)]
                output.write(json.dumps(record).encode() + b"\n")

    def run(stories: Stories) -> float:
        lines = as_lines(stories)
        return _seconds(lambda: classify(lines))

    return run


def _seconds(work: Callable[[], None]) -> float:
    gc.collect()  # So that none pays for the garbage of the one before.
    start = time.process_time()
    work()
    return time.process_time() - start


def as_lines(stories: Stories) -> bytes:
    fields = {"id", "title", "body", "language"}
    return b"".join(json_line(story.model_dump(include=fields)) for story in stories)


def measure(name: str, corpus: Corpus, folder: Path, runs: int) -> None:
    models = {level: corpus.model(level, folder / f"{name}-{level}.model") for level in START_UP}
    topics = sorted({topic for story in corpus.train for topic in story.source_topics or ()})
    # Longer training would make fastText better, but no slower.
    fast_text = fit_fast_text(corpus.train, topics, SETTINGS | {"epoch": 5})
    systems = {
        STOCK: stock_spacy(Stock(corpus.pipeline, corpus.opening(START_UP["full"]))),
        **{level: trevi(models[level], corpus.opening(size)) for level, size in START_UP.items()},
        "fast, warm": trevi(models["fast"], corpus.train),
        "scikit-learn": peer(fit_scikit_learn(corpus.train, topics), topics),
        "fastText": peer(fast_text, topics),
    }
    found = rates(systems, corpus.test, runs)
    print(f"{name}: stories per CPU second, and times stock spaCy: the median and range of {runs}")
    for system, speeds in found.items():
        ratios = [speed / stock for speed, stock in zip(speeds, found[STOCK], strict=True)]
        medians = f"{statistics.median(speeds):>9,.1f}{statistics.median(ratios):>8.1f}"
        print(f"  {system:<14}{medians}  ({min(ratios):.1f} to {max(ratios):.1f})", flush=True)
    fast, full = (
        lstc.evaluate(lstc.load_model(models[level]), corpus.test).micro_f1
        for level in ("fast", "full")
    )
    print(f"  micro-F1 {fast:.4f} at fast and {full:.4f} at full: {fast - full:+.4f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("corpora", nargs="*", default=CORPORA)
    parser.add_argument("--models", type=Path, help="keep the models here, and use any that are")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := options.models or Path(scratch)).mkdir(parents=True, exist_ok=True)
        for name in options.corpora:
            measure(name, Corpus.read(options.data, name), folder, options.runs)


if __name__ == "__main__":
    main()
