"""Cut paragraphs into runs between spaces, and look up all their tokens at once."""

import secrets
from collections.abc import Callable, Sequence

import numpy as np

from lstc.util.arrays import Integers
from lstc.util.numbering import with_room

Cut = Callable[[list[str], list[int]], tuple[Integers, Integers]]
"""From runs, and whether each is among capitals, to their tokens and where each one's end."""

MAX_RUNS = 200_000
_MAX_BYTES = 20 * MAX_RUNS
_CHAINS = 1 << 18


class RunTable:
    """The tokens of the runs seen so far: a hash table in arrays, which needs no strings."""

    def __init__(self) -> None:
        self._seed = secrets.randbits(63)  # So that no text can be made to fill one chain.
        self._chains = np.zeros(_CHAINS, np.int32)
        self._runs, self._count = np.zeros((2, 4), np.int64), 1
        self._texts, self._bytes = np.zeros(0, np.uint8), 0
        self._tokens = np.zeros(0, np.int32)

    def is_full(self) -> bool:
        return self._count > MAX_RUNS or self._bytes > _MAX_BYTES

    def read(self, paragraphs: Sequence[str], cut: Cut) -> tuple[Integers, Integers]:
        """The tokens; and where each paragraph's start, and the last one's end."""
        from lstc.linguistics.distilled import loops

        encoded = [it.encode("utf-8", "surrogatepass") for it in paragraphs]
        text = np.frombuffer(b" ".join([*encoded, b""]), np.uint8)
        starts = np.cumsum([0, *(len(it) + 1 for it in encoded)])
        capitals = np.fromiter(map(str.isupper, paragraphs), bool)
        numbers = np.empty(np.count_nonzero(text <= ord(" ")), np.int64)  # A space ends each run.
        runs = self._runs = with_room(self._runs, self._count + len(numbers) + 1)
        self._texts = with_room(self._texts, self._bytes + len(text))
        firsts, count = loops.number_runs(
            text,
            starts,
            capitals,
            self._seed,
            self._chains,
            runs,
            self._count,
            self._texts,
            numbers,
        )
        if count > self._count:
            used, size = runs[self._count, loops.TOKENS], int(runs[count, loops.TEXT])
            new = self._texts[self._bytes : size - 1].tobytes().decode("utf-8", "surrogatepass")
            tokens, ends = cut(new.split(" "), runs[self._count : count, loops.CAPITALS].tolist())
            self._tokens = with_room(self._tokens, used + len(tokens))
            self._tokens[used : used + len(tokens)] = tokens
            runs[self._count + 1 : count + 1, loops.TOKENS] = used + ends
            self._count, self._bytes = count, size
        tokens, run_starts = loops.tokens_of_runs(numbers[: firsts[-1]], runs, self._tokens)
        return tokens, run_starts[firsts]
