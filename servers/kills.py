"""What a kill may say once its story's text is erased. No I/O."""

from collections.abc import Iterable
from typing import TypeVar

from lstc.data.story import Story

S = TypeVar("S", bound=Story)
_QUOTE_WORDS = 5


def without_quotes(kill: S, killed: Iterable[Story]) -> S:
    """Drop each line of its body that repeats the story. A mere copy of that keeps no text."""
    if not kill.body:
        return kill
    text = f" {' '.join(word for story in killed for word in story.body.split())} "
    runs = _runs(text.split())

    def is_quote(words: list[str]) -> bool:
        if len(words) < _QUOTE_WORDS:
            return bool(words) and f" {' '.join(words)} " in text
        return not runs.isdisjoint(_runs(words))

    lines = kill.body.split("\n")
    own = [line for line in lines if not is_quote(line.split())]
    if own == lines:
        return kill
    if body := "\n".join(own).strip():
        return kill.model_copy(update={"body": body})
    return kill.model_copy(update={"title": "", "body": "", "meta": None})


def _runs(words: list[str]) -> set[tuple[str, ...]]:
    return set(zip(*(words[start:] for start in range(_QUOTE_WORDS)), strict=False))
