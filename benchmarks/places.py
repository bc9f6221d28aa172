"""Measure stories' countries on LGL at each analysis level, beside two baselines, and their cost.

    python benchmarks/places.py DATA_DIR [--part odd|even]

DATA_DIR holds corpora/lgl and corpora/reuters21578. The rules were chosen on LGL's stories at even
positions, counting from 0, and the odd ones are for reporting. The level `fast` needs a tagger,
which is distilled from Reuters stories.
"""

import argparse
import gc
import gzip
import json
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import lstc
from lstc.data.analysis import Analysis, Name
from lstc.data.config import DEFAULT_PIPELINE
from lstc.linguistics.analyser import Analyser
from lstc.linguistics.batch import Batch
from lstc.linguistics.encoder import NONE
from lstc.linguistics.names.entities import names_in
from lstc.linguistics.places.countries import countries_in
from lstc.linguistics.places.gazetteer import gazetteer
from lstc.models.analyser import analyser_for

_PLACE_TYPES = ("GPE", "LOC", "NORP")
_TO_DISTIL = 2_000
_AT_ONCE = 256


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float


def score(found: Iterable[Iterable[str]], wanted: Iterable[Iterable[str]]) -> Score:
    """Micro-averaged over each story's set of countries."""
    ours, theirs = (
        {(at, code) for at, codes in enumerate(side) for code in codes} for side in (found, wanted)
    )
    right = len(ours & theirs)
    return Score(
        right / max(len(ours), 1), right / len(theirs), 2 * right / (len(ours) + len(theirs))
    )


def read_lgl(data: Path, part: str) -> tuple[list[lstc.Story], list[list[str]]]:
    lines = gzip.decompress((data / "corpora/lgl/all.jsonl.gz").read_bytes()).splitlines()
    rows = [json.loads(line) for line in lines[part == "odd" :: 2]]
    stories = [lstc.Story(title=row["title"], body=row["body"]) for row in rows]
    return stories, [row["countries"] for row in rows]


def look_up(names: Iterable[Name]) -> set[str]:
    """The country of the most prominent reading of each name that spaCy calls a place or people."""
    places = (gazetteer("en").most_prominent(it.text) for it in names if it.type in _PLACE_TYPES)
    return {place.country for place in places if place and place.country}


def countries(analyses: Sequence[Analysis]) -> list[list[str]]:
    return countries_in(analyses, [names_in(it, "en").for_places for it in analyses], "en")


def milliseconds(batches: Sequence[Batch]) -> float:
    """CPU time a story in the second half. The first warms the caches, as old news would."""
    named = [(batch, [names_in(it, "en").for_places for it in batch]) for batch in batches]
    half = len(named) // 2
    for batch, names in named[:half]:
        countries_in(batch, names, "en")
    gc.freeze()  # A server does not hold thousands of analyses for the collector to go through.
    start = time.process_time()
    for batch, names in named[half:]:
        countries_in(batch, names, "en")
    return 1000 * (time.process_time() - start) / sum(map(len, batches[half:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["odd", "even"], default="odd")
    options = parser.parse_args()
    stories, wanted = read_lgl(options.data, options.part)
    reuters = list(lstc.read_stories(options.data / "corpora/reuters21578/train.jsonl.gz"))
    model = lstc.train(reuters[:_TO_DISTIL], method="svm", analysis="fast", encoder=NONE)
    analysers = {
        "full": Analyser.for_pipeline(DEFAULT_PIPELINE, None),
        "tags": Analyser.for_pipeline(DEFAULT_PIPELINE, None, "tags"),
        "fast": analyser_for(model.file, None),
    }
    analyses = {level: list(it.analyse_corpus(stories)) for level, it in analysers.items()}
    answers: dict[str, Iterable[Iterable[str]]] = {
        "always US": [["US"]] * len(stories),
        "plain look-up": [look_up(it.names) for it in analyses["full"]],
        **{f"TREVI {level}": countries(found) for level, found in analyses.items()},
    }
    abroad = [set(codes) - {"US"} for codes in wanted]
    print(f"{len(stories)} stories   precision  recall      F1   F1 without US")
    for name, answer in answers.items():
        found = [set(codes) for codes in answer]
        figures = (*score(found, wanted), score((it - {"US"} for it in found), abroad).f1)
        print(f"{name:<15}" + "".join(f"{figure:>8.3f}" for figure in figures))
    cost = milliseconds(list(analysers["fast"].analyse_in_batches(reuters, _AT_ONCE)))
    print(f"At fast, countries take {cost:.3f} ms of CPU on an unseen Reuters story.")


if __name__ == "__main__":
    main()
