"""The singular forms of plurals that the lemmatiser misses.

A pipeline leaves "Rates" in a title as it is, and makes "provisórias" masculine too.
"""

_ENDINGS = {
    "en": {"s": "", "ies": "y", "ses": "s", "xes": "x", "ches": "ch", "shes": "sh", "oes": "o"},
    "pt": {
        "s": "", "res": "r", "zes": "z", "ses": "s", "ns": "m", "ões": "ão", "ães": "ão",
        "ais": "al", "éis": "el", "veis": "vel", "óis": "ol", "is": "il",
    },
}  # fmt: skip


def singulars(word: str, language: str) -> list[str]:
    """The possible singulars of a lower-case word. Wrong guesses are harmless: no term has them.

    >>> singulars("taxes", "en")
    ['taxe', 'tax']
    """
    endings = _ENDINGS.get(language, {"s": ""}).items()
    return [word.removesuffix(many) + one for many, one in endings if word.endswith(many)]
