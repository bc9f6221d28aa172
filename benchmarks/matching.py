"""Match stories against many queries: TREVI, OpenSearch's percolator and a plain evaluator.

    micromamba create -p OPENSEARCH -c conda-forge opensearch
    python benchmarks/matching.py DATA [--opensearch OPENSEARCH] [--queries N]

DATA holds corpora/reuters21578, and queries/workload.py with the queries and the plain evaluator.
All three start from raw text, and give each story's queries.
"""

import argparse
import random
import runpy
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import percolator
import psutil

import lstc
from lstc.data.story import Story
from lstc.query import QueryIndex, StoryDocument, parse_query

SAMPLE_SIZE = 1_000
PLAIN_STORIES = 20
BATCH_SIZES = (1, 10, 100, 1_000, 10_000)
SECONDS_A_BATCH_SIZE = 10


class Timing(NamedTuple):
    answers: Sequence[set[int] | list[int]]
    """For the first so many stories."""
    cpu_seconds: float

    @property
    def speed(self) -> float:
        return len(self.answers) / self.cpu_seconds


def loaded(texts: Sequence[str], sample: Sequence[Story]) -> QueryIndex[int]:
    index = QueryIndex[int](map(StoryDocument, sample))
    for number, text in enumerate(texts):
        index.add(number, parse_query(text))
    return index


def trevi(index: QueryIndex[int], stories: Sequence[Story]) -> Timing:
    start = time.process_time()
    answers = [index.match(StoryDocument(story)) for story in stories]
    return Timing(answers, time.process_time() - start)


def plain(workload: dict[str, Any], trees: Sequence[Any], stories: Sequence[Story]) -> Timing:
    matches, words, start = workload["matches"], workload["words"], time.process_time()
    texts = ((words(story.title), words(story.body)) for story in stories)
    answers = [{n for n, tree in enumerate(trees) if matches(tree, *text)} for text in texts]
    return Timing(answers, time.process_time() - start)


def opensearch(server: percolator.Percolator, stories: Sequence[Story], batch_size: int) -> Timing:
    answers: list[set[int]] = []
    start, due = server.cpu_seconds(), time.monotonic() + SECONDS_A_BATCH_SIZE
    while len(answers) < len(stories) and time.monotonic() < due:
        answers += server.match(stories[len(answers) :][:batch_size])
    return Timing(answers, server.cpu_seconds() - start)


def report(name: str, run: Timing, ours: Timing) -> None:
    same = sum(set(a) == set(b) for a, b in zip(run.answers, ours.answers, strict=False))
    print(
        f"| {name} | {run.speed:,.1f} | {ours.speed / run.speed:,.1f} | "
        f"{same:,} of {len(run.answers):,} |",
        flush=True,
    )


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("data", type=Path)
    options.add_argument("--opensearch", type=Path, help="Without it, OpenSearch is left out.")
    options.add_argument("--queries", type=int, default=100_000)
    given = options.parse_args()

    corpus = given.data / "corpora/reuters21578"
    workload = runpy.run_path(str(given.data / "queries/workload.py"))
    archive = list(lstc.read_stories(corpus / "train.jsonl.gz"))
    trees = workload["make"]([story.to_record() for story in archive], given.queries, 1)
    stories = list(lstc.read_stories(corpus / "test.jsonl.gz"))
    random.Random(1).shuffle(stories)  # So that the first few are a fair sample.

    texts = list(map(workload["written"], trees))
    memory, start = psutil.Process().memory_info().rss, time.process_time()
    index = loaded(texts, random.Random(1).sample(archive, SAMPLE_SIZE))
    seconds, grown = time.process_time() - start, psutil.Process().memory_info().rss - memory
    print(f"TREVI loads {len(texts):,} queries in {seconds:.1f} CPU s and {grown / 1e6:.0f} MB.")
    ours = trevi(index, stories)
    cold = trevi(loaded(texts, []), stories)
    print(f"A story matches {sum(map(len, ours.answers)) / len(stories):.1f} queries.\n")
    print("| System | Stories a CPU second | TREVI's multiple | Stories with TREVI's answer |")
    print("|---|---|---|---|")
    report(f"TREVI, with a sample of {SAMPLE_SIZE:,} earlier stories", ours, ours)
    report("TREVI, with no sample", cold, ours)
    report("Plain evaluator", plain(workload, trees, stories[:PLAIN_STORIES]), ours)
    if not given.opensearch:
        return
    with percolator.running(given.opensearch) as server:
        server.load(trees)
        for size in (1, 100):  # For Java's compiler.
            opensearch(server, archive, size)
        runs = {}
        for size in sorted({min(size, len(stories)) for size in BATCH_SIZES}):
            runs[size] = opensearch(server, stories, size)
            report(f"OpenSearch {server.version}, {size:,} a request", runs[size], ours)
    best = max(runs, key=lambda size: runs[size].speed)
    print(f"\nOpenSearch is fastest with {best:,} stories a request.")

    disputes = [
        (bool(plain(workload, [trees[number]], [story]).answers[0]), number in our_answer)
        for story, our_answer, theirs in zip(
            stories, ours.answers, runs[best].answers, strict=False
        )
        for number in set(our_answer) ^ set(theirs)
    ]
    won = sum(right == answer for right, answer in disputes)
    print(f"Of {len(disputes):,} matches in dispute, the plain evaluator gives TREVI {won:,}.")


if __name__ == "__main__":
    main()
