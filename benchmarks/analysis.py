"""How far the levels `full` and `tags` annotate as stock spaCy does. `levels.py` has their speed.

python benchmarks/analysis.py CORPUS PIPELINE [--stories N]
"""

import argparse
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import spacy
from spacy.language import Language

import lstc
from lstc.data.analysis import Analysis
from lstc.data.story import Story
from lstc.linguistics.download import locate
from lstc.linguistics.passages import for_tagging, passages
from lstc.linguistics.pipeline import Level, Pipeline

QUANTITIES = {"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"}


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


def agreement(
    pipeline: Pipeline, stories: Sequence[Story], expected: Sequence[list[Annotation]]
) -> float:
    """The share of tokens on which all that the level gives is as stock spaCy has it."""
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


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("pipeline")
    parser.add_argument("--stories", type=int, default=200, help="how many to measure on")
    options = parser.parse_args(arguments)
    stories = list(itertools.islice(lstc.read_stories(options.corpus), options.stories))
    nlp = spacy.load(locate(options.pipeline))
    expected = [stock_annotations(nlp, story) for story in stories]
    for level in COMPARED:
        share = agreement(Pipeline(options.pipeline, level), stories, expected)
        print(f"{level} annotates {share:.3%} of tokens as stock spaCy does")


if __name__ == "__main__":
    main()
