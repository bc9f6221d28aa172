"""The tokens that the desk's FTS5 tables hold, and the expressions that find them. No I/O.

Everything is quoted, so that no text is ever read as an operator.
"""

import hashlib
import re
from collections.abc import Iterable

from lstc.data.result import Result
from lstc.query.tree import Key, Phrase
from trevi.desk.highlighting import wording

_PHRASE_OR_WORD = re.compile(r'["“”]([^"“”]+)["“”]|([^\s"“”]+)')
_CONTROL = re.compile("[\x00-\x1f]")
_ASCII_SIGN = re.compile(r"[^a-zA-Z0-9\x80-\U0010ffff]")
_MAX_RESEMBLANCES = 12
_LONGEST_PHRASE = 8  # Only so many words are looked up, which bounds the time that a term takes.
WITHDRAWN = "withdrawn"
"""The key of a story that was out, and is now killed or withheld."""


def token(key: str) -> str:
    """A key as one word, which the tokenizer neither splits nor stems."""
    return hashlib.blake2s(key.encode(), digest_size=6).hexdigest() + "0"


def key_name(key: Key) -> str:
    return f"{key.family} {key.value!a}"


def having(keys: Iterable[str]) -> str:
    return f"keys: ({' AND '.join(map(_quoted, map(token, keys)))})"


def as_tokens(words: list[str]) -> str:
    """The matcher's words, written so that the `ascii` tokenizer makes one token of each.

    Folding can leave a sign in a word, as in (1) for ⑴, or leave nothing of it.
    """
    return " ".join(it if it.isalnum() else _ASCII_SIGN.sub("·", it) or "·" for it in words)


def phrase(term: Phrase) -> str:
    words = (
        _quoted(as_tokens([word.removesuffix("*")])) + "*" * word.endswith("*")
        for word in term.words[:_LONGEST_PHRASE]
    )
    return f"{{{' '.join(term.parts)}}}: {' + '.join(words)}"


def decides(term: Phrase) -> bool:
    """Whether every story that `phrase` finds has the term."""
    return not term.exact and len(term.words) <= _LONGEST_PHRASE


def searching(text: str) -> str:
    """All of its words and quoted phrases. A word such as covid-19 is a phrase of its parts."""
    return _in_text(phrases_in(text), "AND")


def phrases_in(text: str) -> list[str]:
    return [phrase or word for phrase, word in _PHRASE_OR_WORD.findall(text)]


def or_withdrawn(condition: str) -> str:
    return f"({condition} OR {having([WITHDRAWN])})"


def resembling(result: Result) -> str:
    """Any of the story's first names, and of the words that earned its topics."""
    names = [entity.text for entity in result.entities][: _MAX_RESEMBLANCES // 2]
    clues = (clue for topic in result.topics for clue in topic.evidence)
    words = [phrase for clue in clues for phrase in wording(clue)] or result.title.split()
    return _in_text(list(dict.fromkeys(names + words))[:_MAX_RESEMBLANCES], "OR")


def _quoted(text: str) -> str:
    return f'"{text}"'


def _in_text(phrases: Iterable[str], joint: str) -> str:
    worded = (
        _CONTROL.sub(" ", it).replace('"', " ") for it in phrases if any(map(str.isalnum, it))
    )
    quoted = list(map(_quoted, worded)) or ['""']  # The empty phrase matches nothing.
    return f"{{title body}}: ({f' {joint} '.join(quoted)})"
