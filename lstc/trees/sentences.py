"""Normalise parsed sentences from either of spaCy's two dependency label schemes.

As in Universal Dependencies, a noun heads its preposition. A name or a term is one word.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from lstc.data.analysis import Analysis, tokens_of
from lstc.linguistics.relations import links
from lstc.trees.tree import atom

_PREPOSITIONS = {"prep", "agent", "dative"}
_PREPOSITIONS_OBJECTS = {"pobj", "pcomp"}
_NAME_PARTS = {"flat", "flat:name", "compound"}
_WITHIN_NAMES = {"of", "de"}


@dataclass(slots=True, eq=False)
class Word:
    at: int
    lemma: str
    """In lower case, unless it is a name."""
    pos: str
    dep: str
    finite: bool
    preposition: str | None = None
    head: "Word | None" = None
    dependents: list["Word"] = field(default_factory=list)
    arguments: list[tuple["Word | None", "Word | None"]] = field(default_factory=list)
    """A verb's subjects with its objects. A passive's agent is its subject."""

    def having(self, *deps: str) -> list["Word"]:
        return [word for word in self.dependents if word.dep in deps]

    @property
    def is_tensed(self) -> bool:
        return self.finite or any(it.finite and it.pos == "AUX" for it in self.dependents)


Sentence = list[Word]
"""Each word after its head, so the root is first."""


def sentences(analysis: Analysis) -> list[Sentence]:
    heads, deps, prepositions = _with_nouns_as_heads(analysis)
    finite, functional = set(analysis.finite), tokens_of(analysis.functions)
    words = [
        Word(at, atom(lemma.lower()), "X" if at in functional else pos, deps[at], at in finite)
        for at, (lemma, pos) in enumerate(zip(analysis.lemmas, analysis.pos, strict=True))
    ]
    for at, preposition in prepositions.items():
        words[at].preposition = preposition
    order = _heads_first(heads)
    depth_order = {at: place for place, at in enumerate(order)}
    owners = list(words)
    for tokens, text, pos in _units(analysis, heads, deps, prepositions, order):
        top = words[min(tokens, key=lambda at: depth_order.get(at, len(order)))]
        top.lemma, top.pos = atom(text), pos
        owners[tokens.start : tokens.stop] = [top] * len(tokens)

    roots: list[Word] = []
    for at in sorted(order):
        if (word := words[at]) is owners[at]:
            word.head = None if heads[at] == at else owners[heads[at]]
            (word.head.dependents if word.head else roots).append(word)
    for subject, verb, target in links(analysis):
        one, other = (None if at is None else owners[at] for at in (subject, target))
        if owners[verb] is words[verb]:
            words[verb].arguments.append((one, other))
    found = [[root] for root in roots]
    for sentence in found:
        for word in sentence:
            sentence += word.dependents
    return found


def has_full_clause(sentence: Sentence) -> bool:
    """Section 4.1.1: whether it has a finite clause with subject, predicate and direct object."""
    return any(word.is_tensed and any(map(all, word.arguments)) for word in sentence)


def _with_nouns_as_heads(analysis: Analysis) -> tuple[list[int], list[str], dict[int, str]]:
    """Make each noun the head of its preposition. Return heads, labels and prepositions."""
    heads, deps = list(analysis.heads), list(analysis.deps)
    for at, head in enumerate(analysis.heads):
        is_object = deps[at] in _PREPOSITIONS_OBJECTS and deps[head] in _PREPOSITIONS
        if is_object and heads[head] != head:
            heads[at], deps[at] = heads[head], "obl:agent" if deps[head] == "agent" else "obl"
            heads[head], deps[head] = at, "case"
    prepositions: dict[int, str] = {}
    for at, head in enumerate(heads):
        if deps[at] == "case" and analysis.pos[at] != "PART":  # Not the "'s" of a possessive.
            # A contraction's lemma is two words: "no" is "em o".
            prepositions.setdefault(head, atom(analysis.lemmas[at].lower().partition(" ")[0]))
    return heads, deps, prepositions


def _heads_first(heads: list[int]) -> list[int]:
    dependents = defaultdict(list)
    for at, head in enumerate(heads):
        if at != head:
            dependents[head].append(at)
    order = [at for at, head in enumerate(heads) if at == head]
    for at in order:
        order += dependents.get(at, ())
    return order


def _units(
    analysis: Analysis,
    heads: list[int],
    deps: list[str],
    prepositions: dict[int, str],
    order: list[int],
) -> list[tuple[range, str, str]]:
    """Names and terms as (tokens, text, POS). A run of proper nouns counts as a name."""
    units = [(range(it.start, it.end), it.name or it.text, "PROPN") for it in analysis.names]
    units += [(range(it.start, it.end), it.text.lower(), it.pos) for it in analysis.terms]
    taken = tokens_of(analysis.units())
    free = [at for at in order if analysis.pos[at] == "PROPN" and at not in taken]
    tops: dict[int, int] = {}
    for at in free:
        joins = deps[at] in _NAME_PARTS or prepositions.get(at) in _WITHIN_NAMES
        tops[at] = tops.get(heads[at], at) if joins else at
    runs: list[range] = []
    for at in sorted(free):
        last = runs[-1].stop - 1 if runs else None
        gap = range(at if last is None else last + 1, at)
        is_bridged = all(deps[it] in ("case", "det") and it not in taken for it in gap)
        if last is not None and tops[last] == tops[at] and is_bridged:
            runs[-1] = range(runs[-1].start, at + 1)
        else:
            runs.append(range(at, at + 1))
    return units + [(run, analysis.text(run.start, run.stop), "PROPN") for run in runs]
