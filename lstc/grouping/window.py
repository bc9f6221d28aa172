"""The recent stories' signatures, and where a new story belongs among them."""

import bisect
from collections import Counter
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from lstc.data.signature import ANCHORS, TERMS, VERSION, Signature
from lstc.errors import TreviError
from lstc.grouping.copies import Wording, is_copy, is_mostly_from
from lstc.grouping.postings import REACH, Keys, Postings
from lstc.grouping.similarity import CANDIDATES, RECENT_STORIES, Frequencies, fits, term_ids

DAYS, MAX_STORIES = 7, 1_000_000

_LOOKED_UP_TERMS = 16
_FAMILIES_TRIED, _MEMBERS_TRIED = 6, 2
_EXPIRED_AT_ONCE = 50


class Placement(NamedTuple):
    storyline: int | None = None
    """None if the story starts one, whose id is then the story's own number."""
    original: int | None = None
    """The first of the story's family of copies that is still in the window."""


def after_new_version(earlier: Placement, found: Placement) -> Placement:
    """A story keeps its storyline. It may stop being a copy, but never becomes another's."""
    return earlier if found.original == earlier.original else Placement(earlier.storyline)


@dataclass(slots=True, eq=False)
class _Entry:
    number: int
    serial: int
    """Its place in the order of adding, in which a new version goes to the end."""
    time: float
    storyline: int
    rank: int
    """How many stories its storyline had, with this one."""
    family: int
    """The number of the story that its family of copies began with; its own, if it is no copy."""
    terms: bytes
    wording: bytes


class Window:
    """The stories of the last `days`, up to `max_stories`. Times are in seconds."""

    def __init__(self, days: float = DAYS, max_stories: int = MAX_STORIES) -> None:
        if not (days > 0 and 0 < max_stories <= REACH):
            raise TreviError(
                f"A window cannot be {days} days and {max_stories:,} stories; "
                f"give more than 0 days, and from 1 to {REACH:,} stories."
            )
        self._seconds, self._max_stories = days * 86_400, max_stories
        self._by_number: dict[int, _Entry] = {}
        self._by_serial: dict[int, _Entry] = {}
        self._oldest, self._latest = 1, 0
        self._storylines: dict[int, list[_Entry]] = {}
        self._copies: dict[int, list[int]] = {}
        self._terms, self._anchors, self._frequencies = Postings(), Postings(), Frequencies()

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
        return Placement(self._nearest_storyline(signature, since))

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
        self._latest += 1
        rank = len(self._storylines.get(storyline, ())) + 1
        entry = _Entry(
            number, self._latest, now, storyline, rank, family, signature.terms, signature.wording
        )
        self._by_number[number] = self._by_serial[entry.serial] = entry
        self._storylines.setdefault(storyline, []).append(entry)

        ids = term_ids(entry.terms)
        self._frequencies.count(ids, rank)
        self._terms.add(_term_keys(ids), entry.serial)
        self._anchors.make_room(len(self) * ANCHORS)
        self._anchors.add(np.frombuffer(signature.anchors, "<u4"), entry.serial)
        self._expire(now - self._seconds)

    def remove(self, number: int) -> None:
        """Forget a story, if it is here."""
        if entry := self._by_number.pop(number, None):
            del self._by_serial[entry.serial]
            self._frequencies.count(term_ids(entry.terms), entry.rank, sign=-1)
            self._storylines[entry.storyline].remove(entry)
            if not self._storylines[entry.storyline]:
                del self._storylines[entry.storyline]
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
            if len(self) == 1 or (entry.time > since and len(self) <= self._max_stories):
                return
            self.remove(entry.number)

    def _original(self, signature: Signature, since: float, before: int | None) -> _Entry | None:
        _, serials = self._anchors.find(np.frombuffer(signature.anchors, "<u4"))
        if not serials or not (wording := Wording.unpack(signature.wording)):
            return None
        found = (self._by_serial.get(serial) for serial, _ in Counter(serials).most_common())
        families = dict.fromkeys(it.family for it in found if it and it.time > since)
        for family in islice(families, _FAMILIES_TRIED):
            # Only the first counts, or a story could grow by small steps and never be new.
            for member in self._first_of_family(family, since, before):
                if not (theirs := Wording.unpack(member.wording)):
                    continue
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

    def _nearest_storyline(self, signature: Signature, since: float) -> int | None:
        if not signature.terms:
            return None
        story = self._frequencies.vector(signature.terms)
        terms, serials = self._terms.find(_term_keys(story.ids[:_LOOKED_UP_TERMS]))
        votes: dict[int, float] = {}
        found = map(self._by_serial.get, serials)
        for entry, vote in zip(found, (story.weights[terms] ** 2).tolist(), strict=True):
            if entry and entry.time > since:
                votes[entry.storyline] = votes.get(entry.storyline, 0.0) + vote
        candidates = {
            storyline: recent
            for storyline in sorted(votes, key=votes.__getitem__, reverse=True)[:CANDIDATES]
            if (recent := self._recent_terms(storyline, since))
        }
        if not candidates:
            return None
        scores = fits(story, list(candidates.values()), self._frequencies)
        best = max(scores)
        return list(candidates)[scores.index(best)] if best > 1 else None

    def _recent_terms(self, storyline: int, since: float) -> list[bytes]:
        recent = self._storylines[storyline][-RECENT_STORIES:]
        return [it.terms for it in recent if it.terms and it.time > since]


def _usable(signature: Signature) -> Signature:
    """One that is damaged, or of another version, matches nothing."""
    sizes = (len(signature.terms), TERMS), (len(signature.anchors), ANCHORS)
    is_whole = all(size % 4 == 0 and size <= 4 * most for size, most in sizes)
    return signature if is_whole and signature.version == VERSION else Signature()


def _term_keys(ids: Keys) -> Keys:
    """Spread over 32 bits."""
    return ids * np.uint32(0x9E3779B1)
