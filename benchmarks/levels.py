"""The analysis level `fast`, from text to written result, beside stock spaCy and two peers.

    python benchmarks/levels.py DATA_DIR [CORPUS...]

DATA_DIR holds corpora/NAME/{train,test}.jsonl.gz and, for Portuguese, pipelines/pt_bosque_sm.
Every system is timed on the test stories, which it meets for the first time; the word caches of
TREVI and spaCy are warm from the training stories, as a server's are from yesterday's. The systems
take turns on each part of the test set, so that whatever else the machine does falls on all alike.
"""

import argparse
import gc
import json
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from accuracy import PORTUGUESE
from fasttext_peer import fit_fast_text
from peers import Peer, Stories, fit_scikit_learn
from stock import Stock, characters

import lstc
from lstc.data.config import DEFAULT_PIPELINE
from lstc.linguistics.encoder import NONE
from lstc.offline import Tagger
from trevi.connectors.outputs.rendering import json_line, render

CORPORA = ["reuters21578", "tribuna"]
STOCK, FAST = "stock spaCy", "TREVI fast"

_PARTS = 6
_STOCK_SAMPLE = 8  # Stock spaCy reads one story in so many, and is scaled by characters.

System = Callable[[Path, BinaryIO], float]
"""Reads a file of stories, writes its answers, and says what share of the text it has done."""


@dataclass(frozen=True)
class Levels:
    rates: dict[str, float]
    """Each system's stories per CPU second."""
    micro_f1: dict[str, float]
    """At the levels full and fast."""

    def ratio(self, system: str = FAST) -> float:
        return self.rates[system] / self.rates[STOCK]


def measure(data: Path, corpus: str) -> Levels:
    train, test = (
        list(lstc.read_stories(data / "corpora" / corpus / f"{side}.jsonl.gz"))
        for side in ("train", "test")
    )
    pipeline = data / "pipelines" / "pt_bosque_sm" if corpus in PORTUGUESE else DEFAULT_PIPELINE
    models = {
        level: lstc.train(train, method="svm", analysis=level, pipeline=pipeline, encoder=NONE)
        for level in ("full", "fast")
    }
    topics = models["fast"].card.topics
    systems = {
        STOCK: stock_spacy(Stock(pipeline, train)),
        FAST: trevi(models["fast"], train),
        "scikit-learn": peer(fit_scikit_learn(train, topics), topics),
        "fastText": peer(fit_fast_text(train, topics), topics),
    }
    speeds = rates(systems, test)  # Before the evaluation, which would show TREVI these words.
    return Levels(speeds, {level: lstc.evaluate(it, test).micro_f1 for level, it in models.items()})


def rates(systems: Mapping[str, System], stories: Stories) -> dict[str, float]:
    seconds = dict.fromkeys(systems, 0.0)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        file = Path(folder, "stories.jsonl")
        for part in np.array_split(np.arange(len(stories)), _PARTS):
            file.write_bytes(b"".join(json_line(stories[at].to_record()) for at in part))
            for name, system in systems.items():
                gc.collect()  # So that none pays for the garbage of the one before.
                start = time.process_time()
                share = system(file, output)
                seconds[name] += (time.process_time() - start) / share
    return {name: len(stories) / taken for name, taken in seconds.items()}


def trevi(model: lstc.Model, seen: Stories) -> System:
    """What `trevi classify` does: reading, analysis, topics with evidence, a write a line."""
    tagger = Tagger(model)
    tagger.classify(seen)

    def run(file: Path, output: BinaryIO) -> float:
        for result in tagger.classify(list(lstc.read_stories(file))):
            output.write(render(result, "json"))
            output.flush()
        return 1

    return run


def stock_spacy(stock: Stock) -> System:
    """Analysis alone: it has no classifier to run, and writes nothing."""

    def run(file: Path, output: BinaryIO) -> float:
        stories = _plainly_read(file)
        stock.run(sample := stories[::_STOCK_SAMPLE])
        return characters(sample) / characters(stories)

    return run


def peer(margins_of: Peer, topics: list[str]) -> System:
    """Topics from words alone, with no linguistics and no evidence."""

    def run(file: Path, output: BinaryIO) -> float:
        stories = _plainly_read(file)
        for story, margins in zip(stories, margins_of(stories), strict=True):
            found = [topics[at] for at in np.flatnonzero(margins > 0)]
            output.write(json.dumps({**story.to_record(), "topics": found}).encode() + b"\n")
        return 1

    return run


def _plainly_read(file: Path) -> Stories:
    """Without the checks of TREVI's reader, for which no other system should be charged."""
    return [lstc.Story(**json.loads(line)) for line in file.read_bytes().splitlines()]


def show(corpus: str, found: Levels) -> None:
    print(f"{corpus}: unseen stories per CPU second, and times stock spaCy")
    for name, rate in found.rates.items():
        print(f"  {name:<14}{rate:>8,.0f}{found.ratio(name):>8.1f}")
    full, fast = found.micro_f1["full"], found.micro_f1["fast"]
    print(f"  micro-F1 {fast:.4f} at fast and {full:.4f} at full: {fast - full:+.4f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("corpora", nargs="*", default=CORPORA)
    options = parser.parse_args()
    for corpus in options.corpora:
        show(corpus, measure(options.data, corpus))


if __name__ == "__main__":
    main()
