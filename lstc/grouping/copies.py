"""Decide whether one story is a copy of another."""

import functools
import math
import struct
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from lstc.grouping.word_flags import word_hash

SKETCH_BITS = 2048
LEAST_KEPT = 0.35
"""The share of a story's pairs of words that a copy must have."""

_EXACT_BELOW, _NOTICE_BELOW = 25, 40
"""In words. A story under the first may not be edited, and one under the second not retitled."""
_EDITED_SHARE = 0.2
_WRAPPING_WORDS, _WRAPPING_SHARE = 45, 0.37
_DOUBTFUL_WORDS = 60
_PADDING_SHARE = 0.03
_CORRECTION = frozenset(word_hash(it) >> 16 for it in ("corrected", "correction"))


class Wording(NamedTuple):
    """What tells a copy from a look-alike. Its words are 16-bit hashes."""

    length: int
    """In words."""
    unread: int
    """How many characters of a very long story were left out."""
    doubtful: int
    """How many words at its two ends may be boilerplate."""
    sketch: bytes
    """A bit is set for each pair of neighbouring words."""
    figures: bytes
    """For each, a hash of the words around it above a hash of its value."""
    headline: bytes
    subjects: bytes
    """For each name in the lead, the next word without a capital above the name."""
    vocabulary: bytes
    """The headline's words, the first names, and the lead's words."""

    def pack(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @staticmethod
    @functools.lru_cache(maxsize=16)  # A story is placed, and then added.
    def unpack(packed: bytes) -> "Wording | None":
        """None if it is missing or damaged."""
        try:
            wording = _DECODER.decode(packed)
        except ValueError:
            return None
        return wording if len(wording.sketch) == SKETCH_BITS // 8 else None


_DECODER = msgspec.msgpack.Decoder(Wording)


def is_copy(story: Wording, earlier: Wording) -> bool:
    return (
        _has_same_text(story, earlier)
        and not _has_other_figures(story, earlier)
        and not _has_other_subject(story, earlier)
        and _is_correction(story) <= _is_correction(earlier)
    )


def is_mostly_from(story: Wording, earlier: Wording) -> bool:
    shared, added, _ = _compare_pairs(story, earlier)
    return shared > added


def _is_correction(story: Wording) -> bool:
    return not _CORRECTION.isdisjoint(_numbers(story.headline)[:1])


def _has_same_text(story: Wording, earlier: Wording) -> bool:
    """Whether it keeps enough, and adds no more than light edits and a site's wrapping would."""
    if story.unread > earlier.unread:
        return False
    shared, added, dropped = _compare_pairs(story, earlier)
    if shared < LEAST_KEPT * (shared + dropped):
        return False
    if min(story.length, earlier.length) < _EXACT_BELOW:
        return added == 0 and (dropped == 0 or earlier.length >= _EXACT_BELOW)
    wrapping = min(_WRAPPING_WORDS, _WRAPPING_SHARE * shared)
    # What is doubtful in both may be the lines of one template.
    doubtful = min(_DOUBTFUL_WORDS, story.doubtful - earlier.doubtful)
    wrapping = max(wrapping, doubtful + wrapping / 2)
    # Edits change words, but hardly add to them.
    has_grown = story.length - earlier.length > wrapping + _PADDING_SHARE * shared
    return not has_grown and added <= wrapping + _EDITED_SHARE * shared


@functools.lru_cache(maxsize=1)  # Of a story that is no copy, it is asked twice.
def _compare_pairs(story: Wording, earlier: Wording) -> tuple[float, float, float]:
    """About how many pairs of words are in both, in the story alone, and in the earlier alone."""
    ours, theirs = int.from_bytes(story.sketch), int.from_bytes(earlier.sketch)
    own, other, either = _count(ours), _count(theirs), _count(ours | theirs)
    return own + other - either, either - other, either - own


def _count(bits: int) -> float:
    """How many distinct items it takes to set so many bits at random."""
    return -SKETCH_BITS * math.log(1 - bits.bit_count() / (SKETCH_BITS + 1))


def _has_other_figures(story: Wording, earlier: Wording) -> bool:
    """Whether they have different figures between the same words."""
    ours, theirs = set(_numbers(story.figures, "I")), set(_numbers(earlier.figures, "I"))
    return _share_a_place(ours - theirs, theirs - ours)


def _has_other_subject(story: Wording, earlier: Wording) -> bool:
    """Whether each names somebody that the other does not, in the same place."""
    ours, theirs = set(_numbers(story.vocabulary)), set(_numbers(earlier.vocabulary))
    gained = [it for it in _numbers(story.subjects, "I") if it & 0xFFFF not in theirs]
    lost = [it for it in _numbers(earlier.subjects, "I") if it & 0xFFFF not in ours]
    if _share_a_place(gained, lost):
        return True
    # A notice may name its company nowhere but in the headline. Other news opens with it.
    headline, other = _numbers(story.headline), _numbers(earlier.headline)
    opens_with = [it & 0xFFFF for it in _numbers(earlier.subjects, "I")[-1:]]
    if earlier.length < _NOTICE_BELOW and not (opens_with and opens_with[0] in other[:1]):
        differ = not theirs.issuperset(headline), not ours.issuperset(other)
        return any(differ) if earlier.length < _EXACT_BELOW else all(differ)
    is_one_template = bool(headline) and headline[-1:] == other[-1:]
    return is_one_template and headline[0] not in theirs and other[0] not in ours


def _share_a_place(ours: Iterable[int], theirs: Iterable[int]) -> bool:
    return not {it >> 16 for it in ours}.isdisjoint(it >> 16 for it in theirs)


def _numbers(packed: bytes, kind: str = "H") -> tuple[int, ...]:
    return struct.unpack_from(f"<{len(packed) // struct.calcsize(kind)}{kind}", packed)
