"""Each token's lemma, POS and relation, cached by the attributes that decide them."""

from typing import Any

from spacy.language import Language
from spacy.pipeline import Lemmatizer
from spacy.tokens import Doc, Token

from lstc.linguistics.reader import Labels
from lstc.linguistics.spacy_speedups.memo import BatchMemo, token_keys
from lstc.linguistics.spacy_speedups.network import has_known_network
from lstc.linguistics.spacy_speedups.ruler import RuleTable

# All that the rules and the lemmatizer read.
_STATE: list[int | str] = ["ORTH", "TAG", "DEP", "POS", "MORPH", "LEMMA"]


class Labeller:
    """Replaces the attribute ruler and the rule lemmatizer, if no other component needs them."""

    def __init__(self, nlp: Language) -> None:
        names = [name for name in nlp.pipe_names if not _reads_no_labels(nlp, name)]
        self.replaced: list[str] = []
        """The components that must not be run."""
        self._lemmatizer: Any = None
        self._rules = RuleTable()
        if names and _is_rule_lemmatizer(lemmatizer := nlp.get_pipe(names[-1])):
            self._lemmatizer = _with_indexes_as_sets(lemmatizer)
            self.replaced.append(names.pop())
        if names and RuleTable.knows(ruler := nlp.get_pipe(names[-1])):
            self._rules = RuleTable(ruler)
            self.replaced.append(names.pop())
        self._conditions: BatchMemo[bytes, int] = BatchMemo()
        self._labels: BatchMemo[tuple[bytes, int], Labels] = BatchMemo()

    def __call__(self, doc: Doc) -> list[Labels]:
        conditions, labels = self._conditions, self._labels
        conditions.make_room()
        labels.make_room()
        states = token_keys(doc, _STATE)
        for at, state in enumerate(states):
            if state not in conditions:
                conditions[state] = self._rules.conditions_met(doc[at])
        keys = zip(states, self._rules.match(map(conditions.__getitem__, states)), strict=True)
        return [
            labels.get(key) or labels.setdefault(key, self._label(doc[at], rules=key[1]))
            for at, key in enumerate(keys)
        ]

    def _label(self, token: Token, rules: int) -> Labels:
        self._rules.apply(rules, token)
        lemma = token.lemma_
        if self._lemmatizer and (self._lemmatizer.overwrite or not lemma):
            lemma = self._lemmatizer.lemmatize(token)[0]
        return Labels.of(token, lemma)


def _reads_no_labels(nlp: Language, name: str) -> bool:
    return nlp.get_pipe_meta(name).factory == "ner" and has_known_network(nlp, name)


def _is_rule_lemmatizer(component: object) -> bool:
    """Whether it is spaCy's own rule lemmatizer, which reads only one token at a time."""
    return (
        isinstance(component, Lemmatizer)
        and getattr(component.lemmatize, "__func__", None) is Lemmatizer.rule_lemmatize
    )


def _with_indexes_as_sets(lemmatizer: Any) -> Any:
    """Turn the lemmatizer's lists of known lemmas into sets, to avoid linear searches."""
    indexes = lemmatizer.lookups.get_table("lemma_index", {})
    for pos, lemmas in list(indexes.items()):
        indexes[pos] = frozenset(lemmas)
    return lemmatizer
