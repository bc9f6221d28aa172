"""LSTC's features: <lemma, POS> couples (section 3.1)."""

from collections import Counter
from collections.abc import Container

from lstc.classifiers.profile.config import ProfileConfig
from lstc.classifiers.vocabulary import Bag
from lstc.data.analysis import Analysis, claim, tokens_of

_CONTENT_WORDS = {"NOUN", "VERB", "ADJ"}


def bag_of(analysis: Analysis, config: ProfileConfig, known: Container[str] | None = None) -> Bag:
    """Count the nouns, verbs and adjectives. A feature is written "kind:text".

    A term is one feature in the place of its words, unless it is not among the `known` features:
    a term that a model has never seen must not hide the terms and words that it has.
    """

    def feature(kind: str, lemma: str, pos: str) -> str:
        return f"{kind}:{lemma.lower()}/{pos}" if config.pos else f"{kind}:{lemma.lower()}"

    bag: Bag = Counter()
    skipped = tokens_of([*analysis.names, *analysis.functions])
    terms = [
        term
        for term in [*analysis.terms, *analysis.hidden_terms]
        if term.pos in _CONTENT_WORDS
        and (known is None or feature("term", term.text, term.pos) in known)
    ]
    bag.update(feature("term", term.text, term.pos) for term in claim(terms, skipped))
    for at, (lemma, pos) in enumerate(zip(analysis.lemmas, analysis.pos, strict=True)):
        if at not in skipped and any(map(str.isalpha, lemma)):
            if pos in _CONTENT_WORDS:
                bag[feature("lemma", lemma, pos)] += 1
            elif pos == "PROPN" and config.names:
                bag[f"name:{lemma.lower()}"] += 1
    if config.names:
        bag.update(f"name:{(name.name or name.text).lower()}" for name in analysis.names)
    return bag
