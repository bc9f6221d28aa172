"""Look-ups in JSON from outside, where any value may be of any type."""

from typing import Any

from lstc.formats.markup import tidy


def text(value: object) -> str:
    return str(value) if isinstance(value, str | int | float) and value is not False else ""


def first(parent: dict[str, Any], *keys: str) -> str:
    """The first of these keys that has a value, on one line."""
    return next(filter(None, (tidy(text(parent.get(key))) for key in keys)), "")


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def lowered(value: dict[Any, Any]) -> dict[str, Any]:
    return {str(key).lower(): item for key, item in value.items()}
