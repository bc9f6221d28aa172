"""What is kept of a story to find its copies and its storyline: hashes, and none of its text."""

from lstc.data.value import Int64, Value

VERSION = 1
"""Raised when the hashes change meaning. A signature of another version matches nothing."""


class Signature(Value, frozen=True):
    version: Int64 = VERSION
    terms: bytes = b""
    shingles: bytes = b""
