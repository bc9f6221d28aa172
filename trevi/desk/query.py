"""From what an editor asks for to an FTS5 expression. No I/O.

Everything is quoted, so that no text is ever read as an operator.
"""

import hashlib
import re
from collections.abc import Iterable

from lstc.data.result import Result
from trevi.desk.highlighting import wording

_PHRASE_OR_WORD = re.compile(r'["“”]([^"“”]+)["“”]|([^\s"“”]+)')
_CONTROL = re.compile("[\x00-\x1f]")
_MAX_RESEMBLANCES = 12
WITHDRAWN = "withdrawn"
"""The key of a story that was out, and is now killed or withheld."""


def token(key: str) -> str:
    """A filter's key as one word, which the tokenizer neither splits nor stems."""
    return hashlib.blake2s(key.encode(), digest_size=6).hexdigest() + "0"


def searching(text: str) -> str:
    """All of its words and quoted phrases. A word such as covid-19 is a phrase of its parts."""
    asked = [phrase or word for phrase, word in _PHRASE_OR_WORD.findall(text)]
    return _in_text(asked, "AND")


def or_withdrawn(condition: str) -> str:
    return f'({condition} OR keys: "{token(WITHDRAWN)}")'


def filtering(needs: list[list[list[str]]]) -> list[str]:
    """An expression for each condition of `Matcher.needs`."""

    def having(keys: list[str]) -> str:
        return " AND ".join(f'"{token(key)}"' for key in keys)

    return [f"keys: ({' OR '.join(map(having, condition))})" for condition in needs]


def resembling(result: Result) -> str:
    """Any of the story's first names, and of the words that earned its topics."""
    names = [entity.text for entity in result.entities][: _MAX_RESEMBLANCES // 2]
    clues = (clue for topic in result.topics for clue in topic.evidence)
    words = [phrase for clue in clues for phrase in wording(clue)] or result.title.split()
    return _in_text(list(dict.fromkeys(names + words))[:_MAX_RESEMBLANCES], "OR")


def _in_text(phrases: Iterable[str], joint: str) -> str:
    worded = (
        _CONTROL.sub(" ", it).replace('"', " ") for it in phrases if any(map(str.isalnum, it))
    )
    quoted = [f'"{phrase}"' for phrase in worded] or ['""']  # The empty phrase matches nothing.
    return f"{{title body}}: ({f' {joint} '.join(quoted)})"
