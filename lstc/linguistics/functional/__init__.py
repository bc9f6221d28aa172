"""The functional expressions that TREVI comes with, one file a language."""

from pathlib import Path

from lstc.lexicon import Entry, Lexicon


def functional_expressions(language: str) -> Lexicon:
    file = Path(__file__).with_name(f"{language}.txt")
    lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
    return Lexicon(Entry(kind="function", text=line) for line in lines)
