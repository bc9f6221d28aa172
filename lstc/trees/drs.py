"""A sentence's Discourse Representation Structure (section 2.1), built from its dependencies.

Each sentence stands alone, as in SIN2SEM: no pronoun is resolved. As in Figure 1, an event has no
referent of its own.
"""

from dataclasses import dataclass
from typing import Literal

from lstc.trees.sentences import Sentence, Word

_NOMINALS = {"NOUN", "PROPN", "PRON"}
_NEGATIONS = {"not", "n't", "never", "não", "nunca"}
_PREDICATIVES = {"attr", "acomp"}
_IMPLIED_PREPOSITIONS = {
    **dict.fromkeys(["poss", "compound", "nmod", "nmod:poss"], "of"),
    **dict.fromkeys(["iobj", "dative"], "to"),
}


@dataclass(frozen=True, slots=True)
class Condition:
    kind: Literal["name", "property", "event", "relation"]
    predicate: str
    """The name, the noun or adjective, the verb, or the preposition."""
    referents: tuple[int, ...]

    def __str__(self) -> str:
        listed = ", ".join(map(variable, self.referents))
        if self.kind == "name":
            return f"name({listed}, {self.predicate})"
        if self.kind == "relation":
            return f"rel({self.predicate}, {listed})"
        return f"{self.predicate}({listed})"


@dataclass(frozen=True, slots=True)
class Drs:
    referents: range
    conditions: list[Condition]


def variable(referent: int) -> str:
    lap, letter = divmod(referent, 3)
    return f"{'xyz'[letter]}{lap or ''}"


def drs_of(sentence: Sentence) -> Drs:
    """Build a sentence's DRS, with conditions in word order and referents by first mention."""
    reading = _Reading(sentence)
    numbers: dict[Word, int] = {}
    conditions = [
        Condition(
            kind, predicate, tuple(numbers.setdefault(it, len(numbers)) for it in participants)
        )
        for word in sorted(sentence, key=lambda word: word.at)
        for kind, predicate, participants in reading.conditions(word)
    ]
    return Drs(range(len(numbers)), list(dict.fromkeys(conditions)))


_Said = tuple[Literal["name", "property", "event", "relation"], str, tuple[Word, ...]]


class _Reading:
    """Finds a sentence's referents. Each is a word; a verb stands for its implied subject."""

    def __init__(self, sentence: Sentence) -> None:
        self._referents: dict[Word, Word] = {}
        self._subjects: dict[Word, Word] = {}
        self._participants = {it for word in sentence for pair in word.arguments for it in pair}
        for word in sentence:  # Heads come first, so each can look at its head's.
            self._referents[word] = self._referent(word)
            controlled = word.dep in ("xcomp", "conj")  # "A plans to buy B": A buys.
            inherited = self._subjects.get(word.head) if controlled and word.head else None
            self._subjects[word] = next((it for it, _ in word.arguments if it), inherited or word)

    def conditions(self, word: Word) -> list[_Said]:
        if not any(map(str.isalnum, word.lemma)):
            return []
        if word.pos == "VERB":
            return self._events(word)
        if not self._describes(word):
            return []
        referent = self._of(word)
        is_name = word.pos == "PROPN"
        described: _Said = ("name" if is_name else "property", _polar(word), (referent,))
        preposition = word.preposition or _IMPLIED_PREPOSITIONS.get(word.dep)
        if word.dep == "conj" and (first := word.head):  # "In A and B" is also in B.
            word, preposition = first, word.preposition or first.preposition
        anchor = self._anchor(word) if preposition and word not in self._participants else None
        if preposition and anchor and anchor is not referent:
            return [("relation", preposition, (anchor, referent)), described]
        return [described]

    def _describes(self, word: Word) -> bool:
        if word in self._participants:
            return word.pos != "VERB"
        if word.pos == "PRON":  # Not "which" or "itself", which add nothing to their noun.
            return bool(word.preposition or word.dep in _IMPLIED_PREPOSITIONS or _is_copular(word))
        return word.pos in ("NOUN", "PROPN", "ADJ") or (
            word.pos == "NUM" and bool(word.preposition)
        )

    def _events(self, verb: Word) -> list[_Said]:
        predicate = "_".join([_polar(verb), *(it.lemma for it in verb.having("prt"))])
        if not verb.arguments and verb.dep in ("amod", "acl") and verb.head:
            return [("property", predicate, (self._of(verb.head),))]  # "A rising price".
        return [
            ("event", predicate, tuple(self._of(it) for it in (subject or unspoken, target) if it))
            for unspoken in [self._subjects[verb]]
            for subject, target in verb.arguments or [(None, None)]
        ]

    def _referent(self, word: Word) -> Word:
        """The word whose referent this one describes, if it is a modifier or follows "is"."""
        if not word.preposition and (subjects := word.having("nsubj")) and word.having("cop"):
            return subjects[0]
        if not (head := word.head) or word.preposition:
            return word
        if word.dep in _PREDICATIVES and (subjects := head.having("nsubj")):
            return subjects[0]
        is_title = word.dep == "compound" and (word.pos, head.pos) == ("NOUN", "PROPN")
        qualifies = word.pos == "ADJ" and word not in self._participants
        if (word.dep == "appos" or is_title or qualifies) and head.pos in (*_NOMINALS, "ADJ"):
            return self._referents[head]
        return word

    def _of(self, word: Word) -> Word:
        return self._referents.get(word, word)

    def _anchor(self, word: Word) -> Word | None:
        """What a prepositional phrase is about: for a verb's, its object or else its subject."""
        if word.having("cop"):
            return next(map(self._of, word.having("nsubj")), None)
        if not (head := word.head):
            return None
        if head.pos == "VERB":
            if not head.arguments and head.dep in ("amod", "acl") and head.head:
                return self._of(head.head)
            return self._of(next((it for _, it in head.arguments if it), self._subjects[head]))
        if head.pos == "AUX":
            return next(map(self._of, head.having("nsubj")), None)
        return self._of(head) if self._describes(head) else None


def _is_copular(word: Word) -> bool:
    """Whether the word is the subject of "is", in either scheme."""
    head = word.head
    return (
        word.dep == "nsubj" and head is not None and (head.pos == "AUX" or bool(head.having("cop")))
    )


def _polar(word: Word) -> str:
    """The lemma, marked if it is denied: "did not sign", "is not cheap"."""
    clause = word.head if word.dep in _PREDICATIVES and word.head else word
    denied = word.pos != "PROPN" and any(it.lemma in _NEGATIONS for it in clause.dependents)
    return f"¬{word.lemma}" if denied else word.lemma
