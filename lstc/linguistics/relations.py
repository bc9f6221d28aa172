"""Who did what to whom, read off a dependency tree (Basili et al., section 3.1, point 4).

The labels are those of both of spaCy's schemes: English (ClearNLP) and Universal Dependencies.
"""

from collections.abc import Iterator
from typing import NamedTuple

from lstc.analysis import Analysis, tokens_of
from lstc.result import Relation

_SUBJECTS = {"nsubj"}
_PASSIVE_SUBJECTS = {"nsubjpass", "nsubj:pass"}
_OBJECTS = {"dobj", "obj"}
_PASSIVE_MARKS = {"auxpass", "aux:pass", "agent", "obl:agent", *_PASSIVE_SUBJECTS}
_AUXILIARIES = {"aux", "auxpass", "aux:pass"}
_RELATIVE_CLAUSES = {"relcl", "acl:relcl"}
_RELATIVE_PRONOUNS = {"who", "whom", "which", "that", "que", "qual", "quem"}
# Each subject pairs with each object, so two long lists would give their product.
_MAX_CONJUNCTS = 20


class Link(NamedTuple):
    """A relation between tokens. In a passive, the agent is the subject."""

    subject: int | None
    verb: int
    object: int | None


def relations(analysis: Analysis) -> list[Relation]:
    """The distinct relations, with each name and term in full and each other word as its lemma."""
    units = {at: term.text for term in analysis.terms for at in tokens_of([term])}
    units |= {at: name.name or name.text for name in analysis.names for at in tokens_of([name])}

    def spell(token: int | None) -> str | None:
        if token is None:
            return None
        as_written = analysis.pos[token] in ("PROPN", "PRON")
        return units.get(token) or (analysis.words if as_written else analysis.lemmas)[token]

    tree = _Tree(analysis)
    found = ((spell(s), tree.verb_text(verb), spell(o)) for s, verb, o in tree.links())
    return [Relation(subject=s, verb=verb, object=o) for s, verb, o in dict.fromkeys(found)]


def links(analysis: Analysis) -> list[Link]:
    return list(_Tree(analysis).links())


class _Tree:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._finite = set(analysis.finite)
        self._children: dict[int, list[int]] = {}
        for token, head in enumerate(analysis.heads):
            if head != token:
                self._children.setdefault(head, []).append(token)

    def links(self) -> Iterator[Link]:
        functional = tokens_of(self._analysis.functions)  # "According to" is no event.
        for verb, pos in enumerate(self._analysis.pos):
            if pos != "VERB" or verb in functional:
                continue
            subjects, objects = self._surface_subjects(verb), self._objects(verb)
            if self._is_passive(verb):
                subjects, objects = self._agents(verb), subjects + objects
            for subject in self._referents(subjects, verb):
                for target in self._referents(objects, verb):
                    if subject is not None or target is not None:
                        yield Link(subject, verb, target)

    def verb_text(self, verb: int) -> str:
        """The lemma, with its particle: to take over is not to take."""
        parts = [verb, *self._dependents(verb, {"prt", "compound:prt"})]
        return " ".join(self._analysis.lemmas[part].lower() for part in parts)

    def _surface_subjects(self, verb: int) -> list[int]:
        """In "A bought B and sold C", the second verb has the subject of the first."""
        for clause in self._with_earlier_conjuncts(verb):
            if subjects := self._dependents(clause, _SUBJECTS | _PASSIVE_SUBJECTS):
                return subjects
        # A participle is about the noun that it qualifies: "a firm owned by A".
        modifies_noun = self._analysis.deps[verb] == "acl" and self._agents(verb)
        return [self._analysis.heads[verb]] if modifies_noun else []

    def _objects(self, verb: int) -> list[int]:
        """In "A makes and sells B", the first verb has the object of the second."""
        if objects := self._dependents(verb, _OBJECTS):
            return objects
        # Only for verbs side by side: in "A rose sharply and hit B", nothing rose B.
        adjacent = [other for other in self._dependents(verb, {"conj"}) if other - verb <= 2]
        return self._dependents(adjacent[0], _OBJECTS) if adjacent else []

    def _agents(self, verb: int) -> list[int]:
        by_phrases = self._dependents(verb, {"agent"})
        english = [noun for by in by_phrases for noun in self._dependents(by, {"pobj"})]
        return english + self._dependents(verb, {"obl:agent"})

    def _is_passive(self, verb: int) -> bool:
        """In "A was bought and sold", the second verb has the voice of the first."""
        for clause in self._with_earlier_conjuncts(verb):
            if self._dependents(clause, _PASSIVE_MARKS):
                return True
            # "A was bought and prospers": a verb with a tense or arguments of its own is active.
            if clause in self._finite or self._dependents(
                clause, _SUBJECTS | _OBJECTS | _AUXILIARIES
            ):
                return False
        return False

    def _referents(self, arguments: list[int], verb: int) -> list[int | None]:
        """Spell out "A and B", and put the noun for the "which" that stands for it."""
        nouns = [self._antecedent(argument, verb) for argument in arguments]
        found: list[int | None] = []
        for noun, argument in zip(nouns, arguments, strict=True):
            found += self._with_later_conjuncts(noun) if noun == argument else [noun]
        return found or [None]

    def _antecedent(self, argument: int, verb: int) -> int:
        if self._analysis.words[argument].lower() in _RELATIVE_PRONOUNS:
            for clause in self._with_earlier_conjuncts(verb):
                if self._analysis.deps[clause] in _RELATIVE_CLAUSES:
                    return self._analysis.heads[clause]
        return argument

    def _with_earlier_conjuncts(self, token: int) -> Iterator[int]:
        yield token
        while self._analysis.deps[token] == "conj" and self._analysis.heads[token] < token:
            token = self._analysis.heads[token]
            yield token

    def _with_later_conjuncts(self, token: int) -> list[int]:
        group = [token]
        for member in group:
            later = self._dependents(member, {"conj"})
            group += [at for at in later if at > member and self._analysis.pos[at] != "VERB"]
        return group[:_MAX_CONJUNCTS]

    def _dependents(self, head: int, labels: set[str]) -> list[int]:
        return [at for at in self._children.get(head, ()) if self._analysis.deps[at] in labels]
