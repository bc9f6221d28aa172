"""Measure storylines, duplicates beside datasketch's MinHash LSH, and the window's cost.

    python benchmarks/grouping.py DATA [storylines] [duplicates] [cost] [--sample N] [--sizes N...]

DATA holds corpora/ecbplus, uci-news, wiki-stories, reuters21578 and dwie. The settings were chosen
on the "tuning" half of the events, and on Reuters' training stories.
"""

import argparse
import gzip
import json
import random
import re
import time
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from story_edits import COPIES, OTHER_NEWS

from lstc.data.signature import Signature
from lstc.data.story import Story
from lstc.data.value import pack
from lstc.grouping.copies import Wording
from lstc.grouping.placement import Placement
from lstc.grouping.signing import sign
from lstc.grouping.window import Window

STORYLINE_TARGETS = {"ecbplus": 0.87, "uci-news": 0.70, "wiki-stories": 0.59}
JACCARD_THRESHOLDS = (0.3, 0.5, 0.8)
ORDERS = 5


def records(file: Path) -> list[dict[str, Any]]:
    with gzip.open(file) as lines:
        return list(map(json.loads, lines))


def story_of(record: dict[str, Any]) -> Story:
    return Story(id=record["id"], title=record["title"], body=record["body"])


def placed(window: Window, signatures: Sequence[Signature]) -> Iterator[tuple[int, Placement]]:
    for number, signature in enumerate(signatures, start=len(window)):
        placement = window.place(signature, 0)
        window.add(number, signature, 0, placement)
        yield number, placement


def storylines_of(signatures: Sequence[Signature]) -> list[int]:
    return [n if it.storyline is None else it.storyline for n, it in placed(Window(), signatures)]


def bcubed_f1(found: Sequence[int], events: Sequence[str], scored: set[str]) -> float:
    """Over the stories of the scored events. The others still count as intruders."""
    sizes, true_sizes = Counter(found), Counter(events)
    both = Counter(pair for pair in zip(found, events, strict=True) if pair[1] in scored)
    precision = sum(n * n / sizes[group] for (group, _), n in both.items()) / both.total()
    recall = sum(n * n / true_sizes[event] for (_, event), n in both.items()) / both.total()
    return 2 * precision * recall / (precision + recall)


def is_for_tuning(event: str) -> bool:
    """ECB+'s look-alike events stay together."""
    return zlib.crc32(re.sub("ecb(plus)?$", "", event).encode()) % 2 == 0


def storylines(corpora: Path) -> None:
    print(f"BCubed F1      tuning  held out  whole  target  whole, in {ORDERS} other orders")
    for name, target in STORYLINE_TARGETS.items():
        rows = records(corpora / name / "all.jsonl.gz")
        if name == "uci-news":  # Its order gives the groups away.
            random.Random(0).shuffle(rows)
        signed = [(sign(story_of(row)), row["event"]) for row in rows]
        signatures, events = zip(*signed, strict=True)
        found, every = storylines_of(signatures), set(events)
        tuning = set(filter(is_for_tuning, every))
        tuned, held, whole = (
            bcubed_f1(found, events, it) for it in (tuning, every - tuning, every)
        )
        others = []
        for seed in range(1, ORDERS + 1):
            signatures, events = zip(*random.Random(seed).sample(signed, len(signed)), strict=True)
            others.append(bcubed_f1(storylines_of(signatures), events, every))
        print(
            f"{name:14} {tuned:6.3f} {held:9.3f} {whole:6.3f} {target:7.2f}"
            f"  {min(others):.3f} to {max(others):.3f}"
        )


class MinHashPeer:
    """128 hashes of runs of three words. A candidate counts if its estimate reaches the bar."""

    def __init__(self) -> None:
        from datasketch import MinHash, MinHashLSH

        self._empty = MinHash()
        self._indexes = {bar: MinHashLSH(threshold=bar) for bar in JACCARD_THRESHOLDS}
        self._sketches: list[Any] = []

    def sketch(self, story: Story) -> Any:
        words = re.findall(rb"\w+", f"{story.title} {story.body}".lower().encode())
        sketch = self._empty.copy()
        sketch.update_batch([b" ".join(words[at : at + 3]) for at in range(len(words) - 2 or 1)])
        return sketch

    def originals(self, sketch: Any) -> list[set[int]]:
        return [
            {it for it in index.query(sketch) if sketch.jaccard(self._sketches[it]) >= bar}
            for bar, index in self._indexes.items()
        ]

    def add(self, sketch: Any) -> None:
        for index in self._indexes.values():
            index.insert(len(self._sketches), sketch)
        self._sketches.append(sketch)


class Contest:
    """TREVI and the peer, with the same stories."""

    def __init__(self, stories: Sequence[Story]) -> None:
        self._window, self._peer = Window(), MinHashPeer()
        self.marks: list[list[set[int]]] = []
        """For each story and each contestant, the earlier stories that it is said to copy."""
        for number, story in enumerate(stories):
            signature, sketch = sign(story), self._peer.sketch(story)
            self.marks.append(self._originals(signature, sketch))
            self._window.add(number, signature, 0, self._window.place(signature, 0))
            self._peer.add(sketch)

    def originals(self, story: Story) -> list[set[int]]:
        return self._originals(sign(story), self._peer.sketch(story))

    def _originals(self, signature: Signature, sketch: Any) -> list[set[int]]:
        original = self._window.place(signature, 0).original
        return [set() if original is None else {original}, *self._peer.originals(sketch)]


def show_shares(label: str, outcomes: Sequence[Sequence[bool]]) -> None:
    if outcomes:
        shares = "".join(f"{share:13.4f}" for share in np.mean(outcomes, axis=0))
        print(f"  {label:32}{len(outcomes):6}{shares}")


def ticker(story: Story) -> str | None:
    """Reuters puts it in the headline, as in <XON>."""
    found = re.search(r"<([^>]+)>", story.title)
    return found[1].upper() if found else None


def show_edits(stories: Sequence[Story], contest: Contest, sample: int) -> None:
    rng = random.Random(0)
    lengths = {n: len(it.body.split()) for n, it in enumerate(stories) if not contest.marks[n][0]}
    long = [number for number, words in lengths.items() if words >= 100]
    short = [number for number, words in lengths.items() if 40 <= words < 100]
    for band, numbers in (("100 words or more", long), ("40 to 99 words", short)):
        chosen = rng.sample(numbers, min(sample, len(numbers)))
        for should, edits in (("should", COPIES), ("should not", OTHER_NEWS)):
            print(f" Stories of {band}, which {should} be marked:")
            for label, edit in edits.items():
                edited = [(n, it) for n in chosen if (it := edit(stories[n], rng, stories))]
                show_shares(
                    label, [[n in found for found in contest.originals(it)] for n, it in edited]
                )


def duplicates(corpora: Path, sample: int) -> None:
    peers = "".join(f"  MinHash {bar}" for bar in JACCARD_THRESHOLDS)
    for name in ("reuters21578/train", "reuters21578/test", "dwie/train"):
        stories = list(map(story_of, records(corpora / f"{name}.jsonl.gz")))
        print(f"{name + ': share marked':34} count        TREVI{peers}")
        contest, tickers = Contest(stories), list(map(ticker, stories))
        show_edits(stories, contest, sample)
        notices = [
            [any(tickers[it] not in (None, own) for it in found) for found in marks]
            for story, own, marks in zip(stories, tickers, contest.marks, strict=True)
            if own and re.search(r"\bvs\b", story.body)
        ]
        print(" As they came:")
        show_shares("notices, under another ticker", notices)
        show_shares("all stories", [list(map(bool, marks)) for marks in contest.marks])


def variant(signature: Signature, lap: int) -> Signature:
    """The same story in a wire of its own: its anchors, pairs and half of its terms are others."""
    if not lap or not signature.wording:
        return signature
    salt = zlib.crc32(lap.to_bytes(4))
    terms, wording = np.frombuffer(signature.terms, "<u4"), Wording.unpack(signature.wording)
    sketch = np.packbits(np.roll(np.unpackbits(np.frombuffer(wording.sketch, np.uint8)), lap))
    return Signature(
        terms=np.where(terms & 256, terms ^ (salt >> 11 << 9), terms).astype("<u4").tobytes(),
        anchors=(np.frombuffer(signature.anchors, "<u4") ^ salt).astype("<u4").tobytes(),
        wording=wording._replace(sketch=sketch.tobytes()).pack(),
    )


def cost(corpora: Path, sizes: Sequence[int]) -> None:
    """The window is filled with variants of Reuters' stories, and is full while it is timed."""
    files = [corpora / "reuters21578" / f"{part}.jsonl.gz" for part in ("train", "test")]
    stories = [story_of(record) for file in files for record in records(file)]
    start = time.process_time()
    signatures = list(map(sign, stories))
    each = 1e6 / len(stories)
    print(f"sign: {(time.process_time() - start) * each:.0f} µs a story")
    packed = [len(pack(it)) for it in signatures]
    print(f"signature: {np.mean(packed):.0f} bytes on average, {max(packed)} at most")
    first = [placement for _, placement in placed(Window(), signatures)]
    before = psutil.Process().memory_info().rss
    for size in sorted(sizes):
        window, adding = Window(max_stories=size), 0.0
        for lap, base in enumerate(range(0, size, len(stories))):
            variants, start = [variant(it, lap) for it in signatures], time.process_time()
            for at, (signature, placement) in enumerate(zip(variants, first, strict=True)):
                moved = Placement(*(it if it is None else base + it for it in placement))
                window.add(base + at, signature, 0, moved)
            adding += time.process_time() - start
        megabytes = (psutil.Process().memory_info().rss - before) / 1e6
        variants, start = [variant(it, lap + 1) for it in signatures], time.process_time()
        for number, signature in enumerate(variants, start=base + len(stories)):
            window.add(number, signature, 0, window.place(signature, 0))
        print(
            f"{size:>9,} stories: place and add {(time.process_time() - start) * each:.0f} µs, "
            f"replay {adding * each / (lap + 1):.0f} µs, {megabytes:,.0f} MB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help="storylines, duplicates or cost; by default, all")
    parser.add_argument("--sample", type=int, default=500, help="stories for each kind of edit")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    options = parser.parse_args()
    corpora = options.data / "corpora"
    parts = {
        "cost": lambda: cost(corpora, options.sizes),
        "storylines": lambda: storylines(corpora),
        "duplicates": lambda: duplicates(corpora, options.sample),
    }
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {min(unknown)!r}; choose from {', '.join(parts)}")
    for part in options.parts or parts:
        parts[part]()


if __name__ == "__main__":
    main()
