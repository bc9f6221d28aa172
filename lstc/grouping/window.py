"""The recent stories' signatures, and where a new story belongs among them."""

import bisect
import functools
from collections import Counter
from dataclasses import dataclass
from itertools import chain, islice

from lstc.data.signature import ANCHORS, TERMS, VERSION, Signature
from lstc.errors import TreviError
from lstc.grouping.copies import SKETCH_BITS, Wording, is_copy, is_mostly_from
from lstc.grouping.placement import DAYS, MAX_STORIES, Placement
from lstc.grouping.postings import REACH, Postings
from lstc.grouping.sketches import Sketches
from lstc.grouping.storylines import Storylines

_FAMILIES_TRIED, _MEMBERS_TRIED = 6, 2
_EXPIRED_AT_ONCE = 50


@dataclass(slots=True, eq=False)
class _Entry:
    number: int
    serial: int
    """Its place in the order of adding, in which a new version goes to the end."""
    time: float
    storyline: int
    family: int
    """The number of the story that its family of copies began with; its own, if it is no copy."""
    wording: bytes
    """Empty if it is missing or damaged."""


class Window:
    """The stories of the last `days`, up to `max_stories`. Times are in seconds."""

    def __init__(self, days: float = DAYS, max_stories: int = MAX_STORIES) -> None:
        if not (days > 0 and 0 < max_stories <= REACH):
            raise TreviError(
                f"A window cannot be {days} days and {max_stories:,} stories; "
                f"give more than 0 days, and from 1 to {REACH:,} stories."
            )
        self._seconds, self._max_stories = days * 86_400.0, max_stories
        self._by_number: dict[int, _Entry] = {}
        self._by_serial: dict[int, _Entry] = {}
        self._oldest, self._latest = 1, 0
        self._copies: dict[int, list[int]] = {}
        self._storylines, self._anchors, self._sketches = Storylines(), Postings(), Sketches()

    def __len__(self) -> int:
        return len(self._by_number)

    def __contains__(self, number: int) -> bool:
        return number in self._by_number

    def place(self, signature: Signature, now: float, exclude: int | None = None) -> Placement:
        """Decide where a story belongs, and change nothing.

        For a new version, `exclude` is the story's own number. It then stays in its storyline,
        and can be a copy only of a story that came before it.
        """
        signature, since = _usable(signature), now - self._seconds
        original = self._original(signature, since, exclude)
        own = None if exclude is None else self._by_number.get(exclude)
        if known := own or original:
            return Placement(known.storyline, original.number if original else None)
        return Placement(self._storylines.nearest(signature.terms, since, self._oldest))

    def add(self, number: int, signature: Signature, now: float, placement: Placement) -> None:
        """Record a story, in place of any earlier version under its number."""
        self.remove(number)
        signature = _usable(signature)
        storyline = number if placement.storyline is None else placement.storyline
        family = number
        if placement.original is not None:
            original = self._by_number.get(placement.original)
            family = original.family if original else placement.original
        if family != number:
            bisect.insort(self._copies.setdefault(family, []), number)
        serial = self._latest = self._latest + 1
        span, wording = serial - self._oldest + 1, Wording.unpack(signature.wording)
        entry = _Entry(
            number, serial, now, storyline, family, signature.wording if wording else b""
        )
        self._by_number[number] = self._by_serial[serial] = entry
        self._storylines.add(serial, storyline, signature.terms, now, span)
        self._sketches.add(serial, wording.sketch if wording else b"", span)
        self._anchors.make_room(len(self._by_number) * ANCHORS)
        self._anchors.add(signature.anchors, serial)
        self._expire(now - self._seconds)

    def remove(self, number: int) -> None:
        """Forget a story, if it is here."""
        if entry := self._by_number.pop(number, None):
            del self._by_serial[entry.serial]
            self._storylines.remove(entry.serial, entry.storyline)
            if entry.family != number:
                self._copies[entry.family].remove(number)
                if not self._copies[entry.family]:
                    del self._copies[entry.family]

    def _expire(self, since: float) -> None:
        """A few at a time, so that a long pause causes no stall. `place` ignores the others."""
        for _ in range(_EXPIRED_AT_ONCE):
            while self._oldest not in self._by_serial:
                self._oldest += 1
            entry = self._by_serial[self._oldest]
            if (entry.time > since and len(self) <= self._max_stories) or len(self) == 1:
                return
            self.remove(entry.number)

    def _original(self, signature: Signature, since: float, before: int | None) -> _Entry | None:
        postings = self._anchors.find(signature.anchors)
        if not (len(postings) and (wording := Wording.unpack(signature.wording))):
            return None
        if not (serials := self._sketches.alike(wording.sketch, postings)):
            return None
        found = (self._by_serial.get(serial) for serial, _ in Counter(serials).most_common())
        families = dict.fromkeys(it.family for it in found if it and it.time > since)
        for family in islice(families, _FAMILIES_TRIED):
            # Only the first counts, or a story could grow by small steps and never be new.
            for member in self._first_of_family(family, since, before):
                theirs = Wording.unpack(member.wording)
                assert theirs
                if is_copy(wording, theirs):
                    return member
                if is_mostly_from(wording, theirs):
                    break  # Otherwise it may have been rewritten since it was copied.
        return None

    def _first_of_family(self, family: int, since: float, before: int | None) -> list[_Entry]:
        members = map(self._by_number.get, chain([family], self._copies.get(family, ())))
        usable = (
            it
            for it in members
            if it and it.wording and it.time > since and (before is None or it.number < before)
        )
        return list(islice(usable, _MEMBERS_TRIED))


@functools.cache
def warm_up() -> None:
    """Compile or load the window's loops now. The first time, that takes some seconds."""
    wording = Wording(0, 0, 0, bytes(SKETCH_BITS // 8), b"", b"", b"", b"")
    window, signature = (
        Window(),
        Signature(terms=bytes(4), anchors=bytes(4), wording=wording.pack()),
    )
    window.add(1, signature, 0, Placement())
    window.place(signature, 0, exclude=0)
    window.remove(1)


def _usable(signature: Signature) -> Signature:
    """One that is damaged, or of another version, matches nothing."""
    terms, anchors = len(signature.terms), len(signature.anchors)
    is_whole = terms % 4 == anchors % 4 == 0 and terms <= 4 * TERMS and anchors <= 4 * ANCHORS
    return signature if is_whole and signature.version == VERSION else Signature()
