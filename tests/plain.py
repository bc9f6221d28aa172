"""Plain versions of what the product does on arrays: a story and a string at a time."""

import itertools
import math
import re
from collections import Counter

from lstc.data.analysis import tokens_of
from lstc.linguistics.lookup.plurals import singulars
from lstc.linguistics.passages import for_tagging, passages


def fast_tokens(story, nlp, distilled):
    """Each passage, as its tokens' word, space, lemma and part of speech."""
    for passage in [*passages(story.title), *passages(story.body)]:
        tokens = []
        for run, seen in zip(passage.split(), for_tagging(passage).split(), strict=True):
            doc = nlp.tokenizer(seen)
            tokens += [(run[it.idx :][: len(it)], it.text, it.i == len(doc) - 1) for it in doc]
        tags = pos_tags([seen for _, seen, _ in tokens], distilled.tagger.to_parts())
        yield [
            (word, space, lemma(seen, tag, distilled.lemmatiser.to_parts()), tag)
            for (word, seen, space), tag in zip(tokens, tags, strict=True)
        ]


def pos_tags(words, tagger):
    weights = dict(zip(tagger["features"], tagger["weights"].astype(int), strict=True))
    padded = ["", "", *words, "", ""]
    for at in range(len(words)):
        window = enumerate(padded[at : at + 5])
        votes = [
            weights[it][place] for place, word in window for it in _traits(word) if it in weights
        ]
        yield tagger["tags"][sum(votes).argmax()]


def _traits(word):
    kinds = (
        "X" if it.isupper() else "x" if it.isalpha() else "9" if it.isdigit() else it for it in word
    )
    lower, shape = word.lower(), "".join(kind for kind, _ in itertools.groupby(kinds))
    endings = [f"end:{lower[-length:]}" for length in range(1, min(len(lower), 5))]
    return [f"word:{lower}", f"shape:{shape}", f"start:{lower[:3]}", *endings]


def lemma(word, tag, lemmatiser):
    if known := lemmatiser["lemmas"].get(f"{tag} {word}"):
        return known
    lower = word.lower()
    for at in range(max(len(lower) - 6, 0), len(lower) + 1):
        if edit := lemmatiser["endings"].get(f"{tag} {'x' if word == lower else 'X'}-{lower[at:]}"):
            return edit.apply(word)
    return word


def matches(phrases, analysis, cut, language):
    """The start, end and phrase of each match, by trying every span in every spelling."""

    def spellings(at):
        word = analysis.words[at]
        forms = (
            [word, analysis.lemmas[at], *singulars(word.lower(), language)] if language else [word]
        )
        return {tuple(cut(it.casefold())) for it in forms} - {()}

    def is_dash(at):
        return re.match("-.", analysis.words[at] + " " * analysis.spaces[at]) and not spellings(at)

    for passage in analysis.passages():
        for start, last in itertools.combinations_with_replacement(passage, 2):
            tokens = range(start, last + 1)
            if spellings(start) and spellings(last) and not any(map(is_dash, tokens)):
                written = {
                    sum(it, ()) for it in itertools.product(*filter(None, map(spellings, tokens)))
                }
                yield from (
                    (start, last + 1, it) for it in phrases if tuple(cut(it.casefold())) in written
                )


def svm_features(analysis, constants):
    skipped = tokens_of(analysis.functions)
    lemmas = [
        lemma.lower()
        if pos not in constants.stop_pos and any(map(str.isalpha, lemma)) and at not in skipped
        else ""
        for at, (lemma, pos) in enumerate(zip(analysis.lemmas, analysis.pos, strict=True))
    ]
    headline = analysis.headline_length
    found = [f"lemma:{it}" for it in lemmas if it]
    found += [f"lead:{it}" for it in lemmas[: max(headline, constants.lead_tokens)] if it]
    found += [f"headline:{it}" for it in lemmas[:headline] if it]
    found += [f"pair:{one} {other}" for one, other in itertools.pairwise(lemmas) if one and other]
    found += [f"term:{term.text.lower()}" for term in analysis.terms]
    found += [f"name:{(name.name or name.text).lower()}" for name in analysis.names]
    return Counter(found)


def svm_vector(analysis, vectorizer):
    """A weight for each of the vectorizer's features."""
    idf, shares = (
        dict(zip(vectorizer.features, vectorizer.idf, strict=False)),
        vectorizer.constants.shares,
    )
    spaces = {}
    for feature, count in svm_features(analysis, vectorizer.constants).items():
        space = spaces.setdefault(feature.partition(":")[0].replace("term", "lemma"), {})
        space[feature] = (1 + math.log(count)) * idf.get(feature, vectorizer.idf[-1])
    whole = math.hypot(*(shares[it] for it in spaces))
    weights = {
        feature: weight / math.hypot(*space.values()) * shares[name] / whole
        for name, space in spaces.items()
        for feature, weight in space.items()
    }
    return [weights.get(it, 0) for it in vectorizer.features]


def largest(terms):
    """The five largest terms' places, each with its share of the positive ones."""
    positive = [(at, term) for at, term in enumerate(terms) if term > 0]
    total = sum(term for _, term in positive)
    return [(at, term / total) for at, term in sorted(positive, key=lambda it: -it[1])[:5]]
