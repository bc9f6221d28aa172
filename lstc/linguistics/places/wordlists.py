"""Read a language's file of place names and of the words that stand around them."""

import functools
import tomllib
from pathlib import Path
from typing import Any

from lstc.linguistics.places.place import key_of

FOLDER = Path(__file__).with_name("languages")


@functools.cache
def word_lists(language: str) -> dict[str, Any]:
    """The tables of the language's file, or none if it has no file."""
    files = {file.stem: file for file in FOLDER.glob("*.toml")}
    return tomllib.loads(files[language].read_text(encoding="utf-8")) if language in files else {}


def keys_in(name: str, language: str) -> set[str]:
    """The keys of one list in the language's table `words`."""
    return set(map(key_of, listed(word_lists(language).get("words", {}).get(name, ""))))


def listed(text: str) -> list[str]:
    return [item for part in text.split(",") if (item := part.strip())]
