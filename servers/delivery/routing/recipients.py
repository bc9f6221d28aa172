"""Who gets each event: one row an event, with the numbers of the selections that it passes.

A row for each pair would dirty a page of the file for every subscriber that a story matches.
These rows are appended, four bytes a recipient, and the recent ones are inverted in memory.
"""

import bisect
import functools
import struct
import zlib
from array import array
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from trevi.servers.storage.database import Database, execute_batch
from trevi.servers.storage.paging import rows_after

_NUMBER = struct.Struct("<I")
_PAIRS_A_GENERATION = 1_000_000
_PAIRS_AN_EVENT = 20  # What each counts for besides, so that a generation has few enough events.
_BYTES_A_SCAN = 500_000
_BYTES_A_ROW = 500  # Likewise.


class Recipients(NamedTuple):
    since: int
    """The story's first event. A selection that is listed only after it may be missing here."""
    numbers: Collection[int]


class Stretch(NamedTuple):
    """Of the log, up to `end`. Nothing in it but these events can be for the reader."""

    seqs: list[int]
    end: int


class _Generation:
    """For each number, the events after `start` that list it."""

    def __init__(self, start: int) -> None:
        self.start, self.last, self.pairs = start, start, 0
        self.events: dict[int, array[int]] = defaultdict(functools.partial(array, "q"))


class RecipientLists:
    """It commits nothing: a list belongs to its event's transaction.

    A list that is damaged or missing loses nothing, since the matcher then decides.
    """

    def __init__(self, database: Database) -> None:
        self._db = database
        self._recent: deque[_Generation] = deque(maxlen=2)

    def put(self, lists: Mapping[int, Recipients]) -> None:
        """By seq, in order."""
        rows = []
        for seq, (since, numbers) in lists.items():
            packed = struct.pack(f"<{len(numbers)}I", *numbers)
            rows.append((seq, since, packed, _checksum(since, packed)))
            self._invert(seq, numbers)
        execute_batch(self._db, "INSERT INTO recipients VALUES {rows}", rows)

    def get(self, seqs: Iterable[int]) -> dict[int, Recipients]:
        query = "SELECT seq, since, numbers, crc FROM recipients WHERE seq IN ({rows})"
        return {
            seq: Recipients(since, struct.unpack(f"<{len(packed) // _NUMBER.size}I", packed))
            for seq, since, packed, crc in execute_batch(self._db, query, zip(seqs))
            if _is_sound(since, packed, crc)
        }

    def ahead(self, number: int, listed_after: int, after: int, end: int, limit: int) -> Stretch:
        """The next events that may be for a reader, in a log that ends at `end`.

        It takes a bounded time.
        """
        if not self._recent or after < self._recent[0].start:
            return self._scan(number, listed_after, after, limit)
        seqs: list[int] = []
        for generation in self._recent:
            if events := generation.events.get(number):
                at = bisect.bisect(events, after)
                seqs += (seq for seq in events[at : at + limit] if seq <= end)
        of_older_stories = self._db.execute(
            "SELECT seq FROM recipients INDEXED BY follow_ups "
            "WHERE since < seq AND seq > ? AND seq <= ? AND since <= ? ORDER BY seq LIMIT ?",
            (after, seqs[limit - 1] if len(seqs) >= limit else end, listed_after, limit),
        )
        seqs = sorted({*seqs, *(seq for (seq,) in of_older_stories)})[:limit]
        return Stretch(seqs, seqs[-1] if len(seqs) == limit else end)

    def trim(self, after: int, last: int) -> None:
        """Keep those of notices, and each story's latest, which its next event inherits."""
        self._db.execute(
            "DELETE FROM recipients WHERE seq IN (SELECT seq FROM events AS it "
            "WHERE seq > ? AND seq <= ? AND status = 'usable' "
            "AND seq < (SELECT max(seq) FROM events WHERE story = it.story))",
            (after, last),
        )

    def _invert(self, seq: int, numbers: Collection[int]) -> None:
        if self._recent and self._recent[-1].last != seq - 1:  # A transaction was rolled back.
            self._recent.clear()
        if not self._recent or self._recent[-1].pairs > _PAIRS_A_GENERATION:
            self._recent.append(_Generation(seq - 1))
        newest = self._recent[-1]
        newest.last, newest.pairs = seq, newest.pairs + len(numbers) + _PAIRS_AN_EVENT
        for number in numbers:
            newest.events[number].append(seq)

    def _scan(self, number: int, listed_after: int, after: int, limit: int) -> Stretch:
        # Bytes that straddle two numbers may look like this one, which the reader then rejects.
        wanted, left, seqs = _NUMBER.pack(number), _BYTES_A_SCAN, list[int]()
        query = "SELECT seq, since, numbers, crc FROM recipients WHERE seq > ? ORDER BY seq"
        for seq, since, packed, crc in rows_after(self._db, query, after):
            if seq != after + 1 or not _is_sound(since, packed, crc):
                break
            if since <= listed_after or wanted in packed:
                seqs.append(seq)
            after, left = seq, left - len(packed) - _BYTES_A_ROW
            if left < 0 or len(seqs) == limit:
                break
        return Stretch(seqs, after)


def _checksum(since: int, packed: bytes) -> int:
    return zlib.crc32(packed, since % 2**32)


def _is_sound(since: object, packed: object, crc: object) -> bool:
    return isinstance(since, int) and isinstance(packed, bytes) and crc == _checksum(since, packed)
