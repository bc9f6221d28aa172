"""The compiled loops of the level `fast`. Importing them loads Numba."""

import numpy as np
from numpy.typing import NDArray

from lstc.util.arrays import Flags, Integers
from lstc.util.compiled import compiled

Bytes = NDArray[np.uint8]

NEXT, CAPITALS, TEXT, TOKENS = range(4)
"""A run's row: the next run in its chain, its flag, and where its text and its tokens start."""

_SPACE = ord(" ")
_MIXER = 0x2545F4914F6CDD1D


@compiled
def number_runs(
    text: Bytes,
    paragraphs: Integers,
    capitals: Flags,
    seed: int,
    chains: NDArray[np.int32],
    runs: Integers,
    count: int,
    pool: Bytes,
    numbers: Integers,
) -> tuple[Integers, int]:
    """Put the number of each run in `numbers`, and add new ones to the `count` rows of `runs`.

    Gives each paragraph's first run with the end of the last, and the new count. A space ends
    every paragraph, and every text in the pool. Run 0 ends each chain.
    """
    firsts, found = np.zeros(len(paragraphs), np.int64), 0
    for paragraph in range(len(capitals)):
        start, state = paragraphs[paragraph], seed
        for end in range(start, paragraphs[paragraph + 1]):
            if text[end] > _SPACE:
                state = (state ^ text[end]) * _MIXER
                continue
            length = end - start
            if length > 0:
                chain = (state >> 40) & (len(chains) - 1)
                run = int(chains[chain])
                while run:
                    same, own = 0, runs[run, TEXT]
                    while same < length and pool[own + same] == text[start + same]:
                        same += 1
                    is_whole = same == length and pool[own + same] == _SPACE
                    if is_whole and runs[run, CAPITALS] == capitals[paragraph]:
                        break
                    run = runs[run, NEXT]
                if not run:
                    run, own, count = count, runs[count, TEXT], count + 1
                    for at in range(length):
                        pool[own + at] = text[start + at]
                    pool[own + length], runs[count, TEXT] = _SPACE, own + length + 1
                    runs[run, NEXT], runs[run, CAPITALS] = chains[chain], capitals[paragraph]
                    chains[chain] = run
                numbers[found], found = run, found + 1
            start, state = end + 1, seed
        firsts[paragraph + 1] = found
    return firsts, count


@compiled
def tokens_of_runs(
    numbers: Integers, runs: Integers, pool: NDArray[np.int32]
) -> tuple[Integers, Integers]:
    """The runs' tokens in a row; and where each run's start, and the last one's end."""
    starts = np.zeros(len(numbers) + 1, np.int64)
    for at, run in enumerate(numbers):
        starts[at + 1] = starts[at] + runs[run + 1, TOKENS] - runs[run, TOKENS]
    tokens = np.empty(starts[-1], np.int64)
    for at, run in enumerate(numbers):
        for step in range(starts[at + 1] - starts[at]):
            tokens[starts[at] + step] = pool[runs[run, TOKENS] + step]
    return tokens, starts


@compiled
def best_tags(votes: NDArray[np.int16], words: Integers, passages: Integers) -> Integers:
    """Each token's tag with the most votes from its window of five. Word 0 stands outside."""
    tags = np.empty(len(words), np.int64)
    for passage in range(len(passages) - 1):
        start, end = passages[passage], passages[passage + 1]
        first, second, third = 0, 0, 0
        fourth, fifth = words[start], words[start + 1] if start + 1 < end else 0
        for at in range(start, end):
            first, second, third, fourth = second, third, fourth, fifth
            fifth = words[at + 2] if at + 2 < end else 0
            best = -(1 << 62)
            for tag in range(votes.shape[2]):
                score = votes[first, 0, tag] + votes[second, 1, tag] + votes[third, 2, tag]
                score += votes[fourth, 3, tag] + votes[fifth, 4, tag]
                best = max(best, (score << 16) - tag)  # No branch, and the first of a tie wins.
            tags[at] = -best & 0xFFFF
    return tags
