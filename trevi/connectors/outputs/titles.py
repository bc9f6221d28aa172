"""How a story is named in a list, a page, a feed or a message."""

from lstc.data.result import Result

_MARKS = {"kill": "Killed", "retag": "Corrected", "update": "Updated"}


def mark(result: Result) -> str:
    return "Withheld" if result.status == "withheld" else _MARKS.get(result.event, "")


def headline(result: Result) -> str:
    words = " ".join((result.title.strip() or result.body.strip()[:120]).split())
    return words[:300] or f"Story {result.id}"
