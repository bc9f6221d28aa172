"""Find the storyline that a story fits best, by its terms and their rarity.

A term is as a signature packs it: an id above a byte.
"""

import math
from array import array

import numpy as np
from numpy.typing import NDArray

from lstc.data.signature import HEADLINE_NAME, TERMS, WEIGHT
from lstc.grouping.postings import Found, Postings
from lstc.grouping.ring import new_ring, with_room
from lstc.util.compiled import compiled

_LOOKED_UP_TERMS = 16
_CANDIDATES = 3
_RECENT_STORIES = 32  # They make a storyline's centroid.
_COUNTERS = 1 << 20
_WHOLE = 256
_IMAGINED_STORYLINES = 20
_COSINE_A_ROOT_TERM, _HIGHEST_COSINE = 0.063, 0.35
_SIZE_EXPONENT = 0.1
_NAMES_EXPECTED, _SLIGHT_NAMES = 0.5, 0.02

_STORY = np.dtype(
    [("time", "f8"), ("storyline", "i8"), ("share", "i4"), ("size", "i4"), ("terms", "u4", TERMS)]
)
_ID, _SUM, _USES = range(3)
_Terms = NDArray[np.uint32]
_Weights = NDArray[np.float64]
_Counts = NDArray[np.int32]
_Slots = NDArray[np.uint16]


class Storylines:
    """The recent stories' terms, by serial number, and about how many storylines use each term."""

    def __init__(self) -> None:
        self._stories, self._postings = new_ring(_STORY), Postings()
        self._serials: dict[int, array[int]] = {}
        self._counts, self._total = np.zeros(_COUNTERS, np.int32), 0

    def add(self, serial: int, storyline: int, terms: bytes, time: float, span: int) -> None:
        """`span` counts the serial numbers from the oldest in use up to this one."""
        (serials := self._serials.setdefault(storyline, array("q"))).append(serial)
        # A storyline's nth story counts 1/n, or the words of a big event would look common.
        share = max(1, _WHOLE // len(serials))
        self._stories, self._total = with_room(self._stories, span), self._total + share
        keys = _put(self._stories, self._counts, serial, float(time), storyline, share, terms)
        self._postings.add(keys.tobytes(), serial)

    def remove(self, serial: int, storyline: int) -> None:
        self._total -= _drop(self._stories, self._counts, serial)
        self._serials[storyline].remove(serial)
        if not self._serials[storyline]:
            del self._serials[storyline]

    def nearest(self, packed: bytes, since: float, oldest: int) -> int | None:
        """Among the stories that came after that time, and from that serial number on."""
        stories, counts, total = self._stories, self._counts, self._total
        terms, weights, keys = _vector(counts, total, packed)
        postings = self._postings.find(keys.tobytes())
        nearest, best = None, 1.0
        for storyline in _most_voted(stories, postings, weights, since, oldest).tolist():
            serials = self._serials[storyline]
            fit = _fit(counts, total, terms, weights, stories, serials, since, best)
            if fit > best:
                nearest, best = storyline, fit
        return nearest


@compiled
def _put(
    stories: np.ndarray,
    counts: _Counts,
    serial: int,
    time: float,
    storyline: int,
    share: int,
    packed: bytes,
) -> _Terms:
    """Store and count a story's terms, and return their keys."""
    story, terms = stories[serial & len(stories) - 1], np.frombuffer(packed, np.uint32)
    story.time, story.storyline, story.share, story["size"] = time, storyline, share, len(terms)
    keys = np.empty(len(terms), np.uint32)
    for at, term in enumerate(terms):
        story.terms[at], keys[at] = term, _key(term)
        counts[term >> 8 & _COUNTERS - 1] += share
    return keys


@compiled
def _drop(stories: np.ndarray, counts: _Counts, serial: int) -> int:
    """Undo that, and return the story's share."""
    story = stories[serial & len(stories) - 1]
    for at in range(story["size"]):
        counts[story.terms[at] >> 8 & _COUNTERS - 1] -= story.share
    story.time = -np.inf
    return int(story.share)


@compiled
def _key(term: int) -> int:
    """Its id, spread over 32 bits."""
    return (term >> 8) * 0x9E3779B1 & 0xFFFFFFFF


@compiled
def _rarity(total: int, count: float) -> float:
    """In an empty window, all terms are equally rare."""
    return math.log((total + _IMAGINED_STORYLINES * _WHOLE) / (count + _WHOLE / 2))


@compiled
def _vector(counts: _Counts, total: int, packed: bytes) -> tuple[_Terms, _Weights, _Terms]:
    """A story's terms, weightiest first; their weights, of length 1; and the first few's keys."""
    given = np.frombuffer(packed, np.uint32)
    terms, weights, square = np.empty(len(given), np.uint32), np.empty(len(given)), 0.0
    for at, term in enumerate(given):  # In a loop of their own, these reads overlap.
        weights[at] = counts[term >> 8 & _COUNTERS - 1]
    for at, term in enumerate(given):
        weights[at] = (term & WEIGHT) * _rarity(total, weights[at])
        square += weights[at] * weights[at]
    for at, term in enumerate(given):  # An insertion sort: Numba's own takes seconds to compile.
        place, weight = at, weights[at] / (math.sqrt(square) or 1.0)
        while place and weights[place - 1] < weight:
            terms[place], weights[place] = terms[place - 1], weights[place - 1]
            place -= 1
        terms[place], weights[place] = term, weight
    keys = np.empty(min(len(terms), _LOOKED_UP_TERMS), np.uint32)
    for at in range(len(keys)):
        keys[at] = _key(terms[at])
    return terms, weights, keys


@compiled
def _most_voted(
    stories: np.ndarray, postings: Found, weights: _Weights, since: float, oldest: int
) -> Found:
    """The storylines worth measuring. Each posting votes with the square of its term's weight."""
    storylines, votes, count = np.empty(len(postings), np.int64), np.zeros(len(postings)), 0
    for row in range(len(postings)):
        story = stories[postings[row, 1] & len(stories) - 1]
        is_recent = (postings[row, 1] >= oldest) & (story.time > since)
        storylines[row] = story.storyline if is_recent else -1
    for row in range(len(postings)):
        if storylines[row] >= 0:
            at, storylines[count] = 0, storylines[row]
            while storylines[at] != storylines[count]:
                at += 1
            votes[at] += weights[postings[row, 0]] ** 2
            count = max(count, at + 1)
    best = np.empty(min(count, _CANDIDATES), np.int64)
    for rank in range(len(best)):
        top = 0
        for at in range(count):
            top = at if votes[at] > votes[top] else top
        best[rank], votes[top] = storylines[top], -1
    return best


@compiled
def _fit(
    counts: _Counts,
    total: int,
    terms: _Terms,
    weights: _Weights,
    stories: np.ndarray,
    serials: "array[int]",
    since: float,
    least: float,
) -> float:
    """A story's cosine with the storyline that has these stories, over the cosine that it needs.

    It may give 0 for any that is under `least`.
    """
    centroid, slots, reports, size = _centroid(stories, serials, since)
    dot, square, shared = 0.0, 0.0, 0
    names = shared_names = _SLIGHT_NAMES
    for at, term in enumerate(terms):
        named = weights[at] ** 2 if term & HEADLINE_NAME else 0.0
        names += named
        row = slots[_slot_of(slots, centroid, term >> 8)]
        if row:
            theirs = centroid[row, _SUM] * _rarity(total, counts[term >> 8 & _COUNTERS - 1])
            dot, square = dot + weights[at] * theirs, square + theirs**2
            shared, shared_names = shared + centroid[row, _USES], shared_names + named
    if shared <= 1:  # One word in common with one story is chance.
        return 0.0
    # Notices from one template have much in common, but not the names in their headlines.
    dot *= min(1.0, shared_names / names / _NAMES_EXPECTED)
    dot /= _needed(len(terms), size / reports, reports)
    if dot * dot <= square * least * least:  # The shared terms alone make the centroid too long.
        return 0.0
    own_counts, square = np.empty(len(centroid), np.int32), 0.0
    for row in range(1, len(centroid)):  # In a loop of their own, these reads overlap.
        own_counts[row] = counts[centroid[row, _ID] & _COUNTERS - 1]
    for row in range(1, len(centroid)):
        square += (centroid[row, _SUM] * _rarity(total, own_counts[row])) ** 2
    return dot / max(math.sqrt(square), 1e-9)


@compiled
def _centroid(
    stories: np.ndarray, serials: "array[int]", since: float
) -> tuple[_Counts, _Slots, int, int]:
    """The latest stories' terms; a hash table of their rows; and how many stories and terms."""
    first, width = max(0, len(serials) - _RECENT_STORIES), 1
    most = TERMS * (len(serials) - first)
    while width < 8 * most:  # So sparse that a search seldom goes past its first slot.
        width *= 2
    rows, slots = np.zeros((most + 1, 3), np.int32), np.zeros(width, np.uint16)
    count, reports, size = 1, 0, 0  # Row 0 is that of an empty slot.
    for index in range(first, len(serials)):
        story = stories[serials[index] & len(stories) - 1]
        if story["size"] and story.time > since:
            reports, size = reports + 1, size + story["size"]
            for at in range(story["size"]):
                term = story.terms[at]
                slot = _slot_of(slots, rows, term >> 8)
                known = slots[slot]
                row = known if known else count
                slots[slot], count = row, count + (known == 0)
                rows[row, _ID] = term >> 8
                rows[row, _SUM] += term & WEIGHT
                rows[row, _USES] += 1
    return rows[:count], slots, reports, size


@compiled
def _slot_of(slots: _Slots, rows: _Counts, term_id: int) -> int:
    """The term's own, or else the empty one that it would take."""
    slot = term_id & len(slots) - 1
    while (slots[slot] > 0) & (rows[slots[slot], _ID] != term_id):
        slot = slot + 1 & len(slots) - 1
    return slot


@compiled
def _needed(own_terms: float, their_terms: float, stories: int) -> float:
    """Short reports of one event share fewer of their words, and a big storyline is broader."""
    own = min(_HIGHEST_COSINE, _COSINE_A_ROOT_TERM * math.sqrt(own_terms))
    theirs = min(_HIGHEST_COSINE, _COSINE_A_ROOT_TERM * math.sqrt(their_terms))
    return (own + theirs) / 2 / math.pow(stories, _SIZE_EXPONENT)
