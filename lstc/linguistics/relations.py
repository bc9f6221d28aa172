"""Subject, verb and object relations, from a dependency tree (LSTC, section 3.1, point 4).

The labels are those of both of spaCy's schemes: English (ClearNLP) and Universal Dependencies.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

from lstc.data.analysis import Analysis, tokens_of
from lstc.data.result import Relation
from lstc.linguistics.verb_lists import DENYING, TRANSITIVE

_SUBJECTS = {"nsubj"}
_PASSIVE_SUBJECTS = {"nsubjpass", "nsubj:pass"}
_OBJECTS = {"dobj", "obj"}
_ANY_SUBJECTS = _SUBJECTS | _PASSIVE_SUBJECTS
_MAY_NEGATE = {"neg", "advmod", "preconj", *_ANY_SUBJECTS, *_OBJECTS}
_PASSIVE_MARKS = {"auxpass", "aux:pass", "agent", "obl:agent", *_PASSIVE_SUBJECTS}
_AUXILIARIES = {"aux", "auxpass", "aux:pass"}
_RELATIVE_CLAUSES = {"relcl", "acl:relcl"}
_RELATIVE_PRONOUNS = {"who", "whom", "which", "that", "que", "qual", "quem"}
_NEGATIONS = {"not", "n't", "n’t", "never", "neither", "não", "nunca", "jamais", "nem"}
_NEGATIVE_DETERMINERS = {"no", "nenhum", "nenhuma"}
_COORDINATORS = {"and", "or", ",", "e", "ou"}
_NOR = {"nor", "nem"}
_DENIALS = _NEGATIONS | _NEGATIVE_DETERMINERS | _NOR
_ONLY = {"only", "just", "só", "apenas", "somente"}
_GERUND_ENDINGS = ("ing", "ndo")
_BETWEEN_VERBS = {"cc", "punct", "prt", "compound:prt"}
# Each subject pairs with each object, so two long lists would give their product.
_MAX_CONJUNCTS = 20


class Triple(NamedTuple):
    """A relation between tokens. In a passive, the agent is the subject."""

    subject: int | None
    verb: int
    object: int | None


def relations(analysis: Analysis) -> list[Relation]:
    """The distinct relations, with each name and term in full and each other word as its lemma."""
    units = {at: it.text for it in analysis.terms for at in range(it.start, it.end)}
    units |= {at: it.name or it.text for it in analysis.names for at in range(it.start, it.end)}

    def spell(token: int | None) -> str | None:
        if token is None:
            return None
        as_written = analysis.pos[token] in ("PROPN", "PRON")
        return units.get(token) or (analysis.words if as_written else analysis.lemmas)[token]

    tree = _Tree(analysis)
    found = ((spell(s), tree.verb_text(verb), spell(o)) for s, verb, o in tree.links())
    return [Relation(subject=s, verb=verb, object=o) for s, verb, o in dict.fromkeys(found)]


def links(analysis: Analysis) -> list[Triple]:
    return list(_Tree(analysis).links())


class _Tree:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._finite = set(analysis.finite)
        self._words = [word.lower() for word in analysis.words]
        self._may_deny = not _DENIALS.isdisjoint(self._words)
        self._children: dict[int, list[int]] = {}
        for token, head in enumerate(analysis.heads):
            if head != token:
                self._children.setdefault(head, []).append(token)

    def links(self) -> Iterator[Triple]:
        functional = tokens_of(self._analysis.functions)  # "According to" is no event.
        for verb, pos in enumerate(self._analysis.pos):
            if pos != "VERB" or verb in functional:
                continue
            subjects, objects = self._surface_subjects(verb), self._objects(verb)
            if self._is_passive(verb):
                agents = self._agents(verb) or self._shared(verb, self._agents)
                subjects, objects = agents, subjects + objects
            elif not objects and self._analysis.lemmas[verb].lower() in TRANSITIVE:
                objects = self._shared(verb, self._objects)
            pairs = product(self._referents(subjects, verb), self._referents(objects, verb))
            for subject, target in pairs:
                if subject is not None or target is not None:
                    yield Triple(subject, verb, target)

    def verb_text(self, verb: int) -> str:
        """The verb's lemma with its particle and negation, as in "not take over"."""
        parts = [verb, *self._dependents(verb, {"prt", "compound:prt"})]
        text = " ".join(self._analysis.lemmas[part].lower() for part in parts)
        return f"not {text}" if self._is_denied(verb) else text

    def _surface_subjects(self, verb: int) -> list[int]:
        """The verb's subjects, inherited ones too: A, for "sell" in "A agreed to sell C"."""
        for governor in self._with_governors(verb):
            # In "A urged B to sell C", it is B.
            if governor != verb and (
                objects := [at for at in self._objects(governor) if at < verb]
            ):
                return objects
            for clause in self._with_earlier_conjuncts(governor):
                if subjects := self._dependents(clause, _ANY_SUBJECTS):
                    return subjects
        # A participle is about the noun that it qualifies: "a firm owned by A".
        modifies_noun = self._analysis.deps[verb] == "acl" and self._agents(verb)
        return [self._analysis.heads[verb]] if modifies_noun else []

    def _objects(self, verb: int) -> list[int]:
        return self._dependents(verb, _OBJECTS)

    def _shared(self, verb: int, arguments: Callable[[int], list[int]]) -> list[int]:
        """The arguments that coordinated verbs share: "makes and sells B", "made and sold by A"."""
        *_, first = self._with_earlier_conjuncts(verb)
        conjuncts = [first]
        for member in conjuncts:
            conjuncts += [at for at in self._dependents(member, {"conj"}) if at > member]
            if len(conjuncts) > _MAX_CONJUNCTS:
                return []
        last = verb
        for later in sorted(at for at in conjuncts if at > verb):
            if not _BETWEEN_VERBS.issuperset(self._analysis.deps[last + 1 : later]):
                break
            last = later
        # English trees hang it on the last verb, and Universal Dependencies on the first.
        return [at for at in arguments(last) or arguments(first) if at > last]

    def _is_denied(self, verb: int) -> bool:
        """Whether the verb or one that governs it is negative: "did not agree to buy"."""
        chain = list(self._with_governors(verb))
        denials = sum(self._analysis.lemmas[at].lower() in DENYING for at in chain[1:])
        negations = sum(map(self._is_negated, chain)) if self._may_deny else 0
        return (denials + negations) % 2 == 1

    def _is_negated(self, verb: int) -> bool:
        """Whether the verb is negated, perhaps by a conjunct's negation: "did not buy or sell"."""
        for clause in self._with_earlier_conjuncts(verb):
            before = self._words[clause - 1] if clause else ""
            if before in _NOR or self._has_negation(clause):
                return True
            if self._stands_alone(clause) or before not in _COORDINATORS:
                return False
        return False

    def _has_negation(self, verb: int) -> bool:
        def negates(at: int) -> bool:
            if self._words[at] in _NEGATIONS:  # "Not only" denies nothing.
                return _ONLY.isdisjoint(self._words[at + 1 : at + 2])
            # "No longer sells", "sold no wheat".
            below = self._dependents(at, {"neg", "det"})
            return any(self._words[it] in _NEGATIVE_DETERMINERS for it in below)

        return any(map(negates, self._dependents(verb, _MAY_NEGATE)))

    def _stands_alone(self, verb: int) -> bool:
        return verb in self._finite or bool(self._dependents(verb, _ANY_SUBJECTS | _AUXILIARIES))

    def _agents(self, verb: int) -> list[int]:
        by_phrases = self._dependents(verb, {"agent"})
        english = [noun for by in by_phrases for noun in self._dependents(by, {"pobj"})]
        return english + self._dependents(verb, {"obl:agent"})

    def _is_passive(self, verb: int) -> bool:
        """Whether the verb is passive, perhaps by a conjunct's auxiliary: "was bought and sold"."""
        for clause in self._with_earlier_conjuncts(verb):
            if self._dependents(clause, _PASSIVE_MARKS):
                return True
            # "A was bought and prospers": a verb with a tense or arguments of its own is active.
            if self._stands_alone(clause) or self._objects(clause):
                return False
        return False

    def _referents(self, arguments: list[int], verb: int) -> list[int | None]:
        """Expand "A and B" into both, and replace a relative pronoun by its noun."""
        nouns = [self._antecedent(argument, verb) for argument in arguments]
        found: list[int | None] = []
        for noun, argument in zip(nouns, arguments, strict=True):
            found += self._with_later_conjuncts(noun) if noun == argument else [noun]
        return found or [None]

    def _antecedent(self, argument: int, verb: int) -> int:
        if self._words[argument] in _RELATIVE_PRONOUNS:
            *_, governor = self._with_governors(verb)
            for clause in self._with_earlier_conjuncts(governor):
                if self._analysis.deps[clause] in _RELATIVE_CLAUSES:
                    return self._analysis.heads[clause]
        return argument

    def _with_governors(self, verb: int) -> Iterator[int]:
        """The verb, and those that it completes, as in "agreed to try to buy"."""
        yield verb
        while verb not in self._finite:
            *_, first = self._with_earlier_conjuncts(verb)
            head = self._analysis.heads[first]
            completes = self._analysis.deps[first] == "xcomp" and self._analysis.pos[head] == "VERB"
            if not completes or head >= first or self._is_bare_participle(first):
                return
            yield (verb := head)

    def _is_bare_participle(self, verb: int) -> bool:
        """Whether it is a past participle with no auxiliary, and so passive: "ficou preso"."""
        word, lemma = self._words[verb], self._analysis.lemmas[verb].lower()
        is_active = word == lemma or word.endswith(_GERUND_ENDINGS)
        return not (is_active or self._dependents(verb, _AUXILIARIES))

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
