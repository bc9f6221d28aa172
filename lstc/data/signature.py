"""What is kept of a story to find its copies and its storyline: hashes, and none of its text."""

from lstc.data.value import Int64, Value

VERSION = 1
"""Raised when the hashes change meaning. A signature of another version matches nothing."""

TERMS, ANCHORS = 48, 12
"""The most that a signature has of each."""
HEADLINE_NAME, WEIGHT = 0x80, 0x7F
"""The parts of a term's low byte."""


class Signature(Value, frozen=True):
    """`lstc.grouping.signing` makes it. Its numbers are 32 bits each, and little-endian."""

    version: Int64 = VERSION
    terms: bytes = b""
    """Its weightiest terms: each is a 22-bit hash, the `HEADLINE_NAME` bit and a 7-bit weight."""
    anchors: bytes = b""
    """The lowest hashes of its runs of four words. A copy has some of the same."""
    wording: bytes = b""
    """A packed `lstc.grouping.copies.Wording`."""
