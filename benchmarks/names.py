"""Measure names and main names on DWIE and Worldwide, beside the pipeline's raw names.

    python benchmarks/names.py DATA_DIR [--part chosen|held-out] [--pipeline P] [--names MODEL]

DATA_DIR holds corpora/{dwie,worldwide,reuters21578}. The rules and the tagger's design were chosen
on DWIE's stories at even positions, counting from 0, and the rules on Worldwide's train split too.
The rest are held out. The level `fast` is distilled twice, from text alone: from the half of DWIE
that is not scored, and from Reuters, which is another kind of news.
"""

import argparse
import gzip
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lstc.data.analysis import Analysis, Name
from lstc.data.names import distinct_names, kind_of
from lstc.data.result import Entity
from lstc.data.story import Story
from lstc.linguistics.analyser import Analyser
from lstc.linguistics.names.entities import names_in
from lstc.training.train import fast_analyser

Record = dict[str, Any]
Pairs = set[tuple[str, str]]

PARTS = {
    "chosen": {"dwie": ("train", slice(0, None, 2)), "worldwide": ("train", slice(0, None, 4))},
    "held-out": {"dwie": ("train", slice(1, None, 2)), "worldwide": ("dev", slice(None))},
}
EDGES = re.compile(r"^the |['’]s$")


def pairs(names: Iterable[tuple[str, str]]) -> Pairs:
    """Persons, organisations and places. A text has the type that it is given first."""
    kinds: dict[str, str] = {}
    for text, name_type in names:
        kinds.setdefault(text.lower(), kind_of(name_type) or "")
    return {pair for pair in kinds.items() if pair[1]}


def true_pairs(record: Record) -> Pairs:
    return {
        (text.lower(), kind)
        for name in record["names"]
        for text in name.get("mentions", [name["text"]])
        if (kind := kind_of(name["type"]))
    }


def lenient(found: Pairs) -> Pairs:
    return {(EDGES.sub("", text), kind) for text, kind in found}


def f1(found: Iterable[Pairs], true: Iterable[Pairs]) -> float:
    counts = [(len(a & b), len(a) + len(b)) for a, b in zip(found, true, strict=True)]
    return 2 * sum(right for right, _ in counts) / sum(total for _, total in counts)


def main_f1(records: list[Record], analyses: list[Analysis]) -> float:
    """A main name is right if its full form is a mention of a true one, each counted once."""
    right = total = 0
    for record, analysis in zip(records, analyses, strict=True):
        entities = distinct_names(names_in(analysis, "en").entities)
        found = {it.text.lower() for it in entities if it.main}
        true = [set(map(str.lower, it["mentions"])) for it in record["names"] if it["main"]]
        right += min(len(found), sum(not found.isdisjoint(mentions) for mentions in true))
        total += len(found) + len(true)
    return 2 * right / total


def report(label: str, records: list[Record], stories: Iterable[Iterable[Entity | Name]]) -> None:
    true = list(map(true_pairs, records))
    found = [pairs((it.text, it.type) for it in names) for names in stories]
    print(
        f"  {label}: F1 {f1(found, true):.3f}; "
        f"ignoring 'the' and 's {f1(map(lenient, found), map(lenient, true)):.3f}"
    )


def report_trevi(label: str, records: list[Record], analyses: list[Analysis]) -> None:
    report(label, records, (names_in(it, "en").entities for it in analyses))
    if any("main" in name for record in records for name in record["names"]):
        print(f"    main names: F1 {main_f1(records, analyses):.3f}", flush=True)


def read(data: Path, corpus: str, split: str, part: slice = slice(None)) -> list[Record]:
    with gzip.open(data / "corpora" / corpus / f"{split}.jsonl.gz") as file:
        return list(map(json.loads, file))[part]


def texts(records: list[Record]) -> list[Story]:
    """Without their labels."""
    return [Story(title=it["title"], body=it["body"]) for it in records]


def in_capitals(stories: list[Story]) -> list[Story]:
    return [Story(title=it.title.upper(), body=it.body.upper()) for it in stories]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=PARTS, default="held-out")
    parser.add_argument("--pipeline", default="en_core_web_sm")
    parser.add_argument("--names", help="a transformer, such as dslim/bert-base-NER")
    parser.add_argument("--capitals", action="store_true", help="score the stories in capitals")
    parser.add_argument("--stories", type=int, help="at most this many of each corpus and half")
    options = parser.parse_args()
    full = Analyser.for_pipeline(options.pipeline, None, names=options.names)
    (other,) = PARTS.keys() - {options.part}
    lessons = {
        "DWIE's other half": read(options.data, "dwie", *PARTS[other]["dwie"]),
        "Reuters": read(options.data, "reuters21578", "train"),
    }
    students = {
        source: fast_analyser(full, texts(records[: options.stories]))
        for source, records in lessons.items()
    }
    for corpus, where in PARTS[options.part].items():
        records = read(options.data, corpus, *where)[: options.stories]
        print(f"{corpus}, {len(records)} stories")
        stories = texts(records)
        if options.capitals:
            stories = in_capitals(stories)
        analyses = list(full.analyse_corpus(stories))
        report("the pipeline's raw names", records, (it.names for it in analyses))
        report_trevi("full", records, analyses)
        for source, fast in students.items():
            report_trevi(f"fast, distilled from {source}", records, fast.analyse_batch(stories))


if __name__ == "__main__":
    main()
