"""Measure the levels `full` and `tags` against stock spaCy, on one core.

    python benchmarks/analysis.py CORPUS PIPELINE [--stories N] [--warm N]

Every system first reads the same other stories, as in a running server. They then take turns on
unseen ones, so that a busy machine slows them alike. Time is CPU time.
"""

import argparse
import functools
import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, get_args

from spacy.language import Language
from stock import Stock

import lstc
from lstc.data.analysis import Analysis
from lstc.data.story import Story
from lstc.linguistics.analyser import Analyser
from lstc.linguistics.functional import functional_expressions
from lstc.linguistics.passages import for_tagging, passages
from lstc.linguistics.pipeline import Level, Pipeline

STORIES_A_TURN = 25
QUANTITIES = {"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"}

System = Callable[[Sequence[Story]], object]


class Annotation(NamedTuple):
    word: str
    lemma: str
    pos: str
    head: int
    dep: str
    finite: bool
    name: tuple[int, str] | None
    """Where the name that holds the token starts, and its type."""


COMPARED: dict[Level, tuple[str, ...]] = {
    "full": Annotation._fields,
    "tags": ("word", "lemma", "pos"),
}


@dataclass(frozen=True)
class Measurement:
    speed: float
    """Stories a CPU second."""
    ratio: float
    """To stock spaCy's speed."""
    agreement: float
    """The share of tokens on which all that the level gives is as stock spaCy has it."""


def measure(name: str, warm: Sequence[Story], unseen: Sequence[Story]) -> dict[str, Measurement]:
    """For "stock" and for each level of the pipeline of that name."""
    stock = Stock(name)
    pipelines = {level: Pipeline(name, level) for level in get_args(Level)}
    systems: dict[str, System] = {"stock": stock.run}
    for level, pipeline in pipelines.items():
        analyser = Analyser(pipeline, functional_expressions(pipeline.language))
        systems[level] = functools.partial(run_ours, analyser)
    rates = speeds(systems, warm, unseen)
    expected = [stock_annotations(stock.nlp, story) for story in unseen]
    agreed = {"stock": 1.0} | {
        level: agreement(it, unseen, expected) for level, it in pipelines.items()
    }
    return {it: Measurement(rates[it], rates[it] / rates["stock"], agreed[it]) for it in systems}


def run_ours(analyser: Analyser, stories: Sequence[Story]) -> None:
    for story in stories:
        analyser.analyse(story)


def speeds(
    systems: Mapping[str, System], warm: Sequence[Story], unseen: Sequence[Story]
) -> dict[str, float]:
    """Each system's stories a CPU second."""
    for turn in _turns(warm):
        for system in systems.values():
            system(turn)
    seconds = dict.fromkeys(systems, 0.0)
    for turn in _turns(unseen):
        for name, system in systems.items():
            start = time.process_time()
            system(turn)
            seconds[name] += time.process_time() - start
    return {name: len(unseen) / spent for name, spent in seconds.items()}


def agreement(
    pipeline: Pipeline, stories: Sequence[Story], expected: Sequence[list[Annotation]]
) -> float:
    fields = COMPARED[pipeline.level]
    same = [
        all(getattr(ours, field, None) == getattr(theirs, field, None) for field in fields)
        for story, stock in zip(stories, expected, strict=True)
        for ours, theirs in itertools.zip_longest(annotations(pipeline.parse(story)), stock)
    ]
    return sum(same) / len(same)


def stock_annotations(nlp: Language, story: Story) -> list[Annotation]:
    """Of the passages that TREVI reads, token by token and with none of its speed-ups."""
    texts = [*passages(story.title), *passages(story.body)]
    found: list[Annotation] = []
    for text, doc in zip(texts, nlp.pipe(map(for_tagging, texts)), strict=True):
        offset = len(found)
        names = {
            token.i: (offset + span.start, span.label_)
            for span in doc.ents
            if span.label_ not in QUANTITIES
            for token in span
        }
        found += [
            Annotation(
                word=text[token.idx : token.idx + len(token)],
                lemma=token.lemma_ or token.text,
                pos=token.pos_,
                head=offset + token.head.i,
                dep=token.dep_,
                finite=token.pos_ in ("VERB", "AUX") and "VerbForm=Fin" in token.morph,
                name=names.get(token.i),
            )
            for token in doc
        ]
    return found


def annotations(parse: Analysis) -> list[Annotation]:
    names = {at: (it.start, it.type) for it in parse.names for at in range(it.start, it.end)}
    rows = zip(parse.words, parse.lemmas, parse.pos, parse.heads, parse.deps, strict=True)
    return [Annotation(*row, at in parse.finite, names.get(at)) for at, row in enumerate(rows)]


def _turns(stories: Sequence[Story]) -> list[Sequence[Story]]:
    return [stories[at : at + STORIES_A_TURN] for at in range(0, len(stories), STORIES_A_TURN)]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("pipeline")
    parser.add_argument("--stories", type=int, default=200, help="how many to measure on")
    parser.add_argument("--warm", type=int, default=1000, help="how many others to read first")
    options = parser.parse_args(arguments)
    stories = iter(lstc.read_stories(options.corpus))
    warm = list(itertools.islice(stories, options.warm))
    unseen = list(itertools.islice(stories, options.stories))
    if not unseen:
        parser.error("no stories are left to measure on; lower --warm")
    print("| Analysis | Stories a CPU second | Times stock | Tokens as stock |")
    print("|---|---|---|---|")
    for name, it in measure(options.pipeline, warm, unseen).items():
        print(f"| {name} | {it.speed:.1f} | {it.ratio:.2f} | {it.agreement:.3%} |")


if __name__ == "__main__":
    main()
