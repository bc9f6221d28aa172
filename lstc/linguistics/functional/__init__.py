"""The functional expressions that TREVI comes with, one file a language."""

from pathlib import Path

from lstc.data.lexicon import Entry, Lexicon, key_of


def functional_expressions(language: str) -> Lexicon:
    file = Path(__file__).with_name(f"{language}.txt")
    lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
    return Lexicon(Entry(kind="function", text=line) for line in lines)


def is_built_in(text: str, language: str | None) -> bool:
    """Whether the text is a built-in functional expression of the language, or of any if None."""
    languages = [language] if language else [it.stem for it in Path(__file__).parent.glob("*.txt")]
    return any(functional_expressions(it).get(key_of("function", text)) for it in languages)
