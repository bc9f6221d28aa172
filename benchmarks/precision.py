"""How far spaCy's networks would annotate as they do now, with products in bf16 or int8.

    python benchmarks/precision.py CORPUS PIPELINE [--stories N]

The convolutions' weights and inputs are rounded as those types would hold them, and multiplied
as usual. So this needs no such processor, and gives no speed but the most that could be saved.
"""

import argparse
import itertools
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from unittest import mock

import numpy as np
from analysis import COMPARED, agreement, annotations

import lstc
from lstc.linguistics.pipeline import Level, Pipeline
from lstc.linguistics.spacy_speedups import network
from lstc.linguistics.spacy_speedups.layers import Floats, Maxout

Rounding = Callable[[Floats], Floats]


def as_bf16(numbers: Floats) -> Floats:
    bits = np.ascontiguousarray(numbers, np.float32).view(np.uint32)
    return ((bits + 0x8000) & 0xFFFF0000).view(np.float32)


def as_int8(numbers: Floats) -> Floats:
    """With a scale for each token and each output, which is the most that int8 can keep."""
    step = np.abs(numbers).max(axis=-1, keepdims=True, initial=1e-9) / 127
    return (numbers / step).round() * step


def rounded_pipeline(name: str, level: Level, rounded: Rounding, spent: list[float]) -> Pipeline:
    class Rounded(Maxout):
        def __init__(self, weights: Floats, *others: Floats) -> None:
            super().__init__(rounded(weights), *others)

        def __call__(self, inputs: Floats) -> Floats:
            inputs, began = rounded(inputs), time.process_time()
            outputs = super().__call__(inputs)
            spent.append(time.process_time() - began)
            return outputs

    with mock.patch.object(network, "Maxout", Rounded):
        pipeline = Pipeline(name, level)
        pipeline.parse(lstc.Story(title="Ready."))
    if not spent:
        raise SystemExit(f"The speed-ups do not run on {name}.")
    return pipeline


def compare(name: str, level: Level, stories: Sequence[lstc.Story]) -> None:
    spent: list[float] = []
    exact = rounded_pipeline(name, level, np.asarray, spent)
    spent.clear()
    began = time.process_time()
    parses = list(map(exact.parse, stories))
    print(f"{level}: those layers take {sum(spent) / (time.process_time() - began):.0%} of parsing")
    for rounded in (as_bf16, as_int8):
        pipeline = rounded_pipeline(name, level, rounded, [])
        share = agreement(pipeline, stories, list(map(annotations, parses)))
        print(f"  {rounded.__name__.removeprefix('as_')}: {share:.2%} of tokens are the same")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("pipeline")
    parser.add_argument("--stories", type=int, default=200)
    options = parser.parse_args()
    stories = list(itertools.islice(lstc.read_stories(options.corpus), options.stories))
    for level in COMPARED:
        compare(options.pipeline, level, stories)


if __name__ == "__main__":
    main()
