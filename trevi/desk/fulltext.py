"""The tokens that the desk's FTS5 tables hold, and the expressions that find them. No I/O.

Everything is quoted, so that no text is ever read as an operator.
"""

import functools
import hashlib
import re
from collections.abc import Hashable, Iterable

from lstc.query.tree import Key, Phrase
from lstc.util.memo import Memo

_PHRASE_OR_WORD = re.compile(r'["“”]([^"“”]+)["“”]|([^\s"“”]+)')
_CONTROL = re.compile("[\x00-\x1f]")
_ASCII_SIGN = re.compile(r"[^a-zA-Z0-9\x80-\U0010ffff]")
_LONGEST_PHRASE = 8  # Only so many words are looked up, which bounds the time that a term takes.
WITHDRAWN = "withdrawn"
"""The key of a story that was out, and is now killed or withheld."""


@functools.lru_cache(maxsize=20_000)
def token(key: str) -> str:
    """A key as one word, which the tokenizer neither splits nor stems."""
    return hashlib.blake2s(key.encode(), digest_size=6).hexdigest() + "0"


def key_name(key: Key) -> str:
    return f"{key.family} {key.value!a}"


KEY_TOKENS = Memo[tuple[str, Hashable], str](lambda it: token(key_name(Key(*it))), 20_000)
"""By family and value."""


def having(keys: Iterable[str]) -> str:
    return f"keys: ({' AND '.join(map(_quoted, map(token, keys)))})"


def as_tokens(words: list[str]) -> str:
    """The matcher's words, written so that the `ascii` tokenizer makes one token of each.

    Folding can leave a sign in a word, as in (1) for ⑴, or leave nothing of it.
    """
    if all(map(str.isalnum, words)):
        return " ".join(words)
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


def stemmed(text: str) -> str:
    """A word or a phrase, for the table `words`. One such as covid-19 is a phrase of its parts."""
    return f"{{title body}}: {_quoted(_CONTROL.sub(' ', text))}"


def in_a_row(words: Iterable[str]) -> str:
    """The matcher's words, for the table `terms`."""
    return f"{{title body}}: {_quoted(as_tokens(list(words)))}"


def phrases_in(text: str) -> list[str]:
    """Its words and quoted phrases, but for those that are only signs."""
    found = (phrase or word for phrase, word in _PHRASE_OR_WORD.findall(text))
    return [it for it in found if any(map(str.isalnum, it))]


def _quoted(text: str) -> str:
    return f'"{text}"'
