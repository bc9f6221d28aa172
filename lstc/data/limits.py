"""Limits on the size and nesting of a story."""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from lstc.data.story import Story
from lstc.errors import StoryError

MAX_NAME_LENGTH = 1_000
MAX_NESTING = 32
_SURROGATE = re.compile("[\ud800-\udfff]")


def storable(value: Any, depth: int = 0) -> Any:
    """Copy a value so that JSON, msgpack, SQLite and spaCy can all take it."""
    if depth > MAX_NESTING:
        raise StoryError(f"the record is nested over {MAX_NESTING} levels deep; flatten it")
    match value:
        case str():
            return value if value.isascii() else _SURROGATE.sub("\N{REPLACEMENT CHARACTER}", value)
        case float():
            return value if math.isfinite(value) else None
        case int():
            return value if -(2**63) <= value < 2**64 else str(value)
        case None:
            return None
        case datetime():
            return value.isoformat()
        case Mapping():
            return {storable(str(key)): storable(item, depth + 1) for key, item in value.items()}
        case list() | tuple() if _are_plain_numbers(value):
            return list(value)
        case list() | tuple():
            return [storable(item, depth + 1) for item in value]
    raise StoryError(f"the record holds a value of type {type(value).__name__}; give it as text")


def _are_plain_numbers(values: Sequence[Any]) -> bool:
    """Whether a list has only storable numbers. It avoids a Python loop, as lists can be long."""
    kinds = set(map(type, values))
    if kinds == {float}:
        return math.isfinite(sum(values))
    return kinds == {int} and min(values) >= -(2**63) and max(values) < 2**64


def check_admitted(story: Story) -> None:
    """Raise ValueError if the story breaks a limit that intake would have enforced."""
    if len(story.version or "") > MAX_NAME_LENGTH:
        raise ValueError(f"has a version of over {MAX_NAME_LENGTH:,} characters")
    try:
        if storable(story.meta) != story.meta:
            raise ValueError("has a 'meta' that is not plain JSON")
    except StoryError as error:
        raise ValueError(str(error)) from None
