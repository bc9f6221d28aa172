"""A hierarchy of topics, in which a child implies its ancestors."""

import functools
import re
import unicodedata
from collections.abc import Iterable

from lstc.data.value import Value
from lstc.errors import ModelError

_SUBJECT_CODES = "http://cv.iptc.org/newscodes/subjectcode/"


def fold(name: str) -> str:
    """Normalise a name's letter case, character width and Unicode composition."""
    return unicodedata.normalize("NFKC", name).casefold()


class Concept(Value, frozen=True):
    label: str | None = None
    definition: str | None = None
    uri: str | None = None
    parents: list[str] = []
    retired: bool = False
    subject_codes: list[str] = []
    """IPTC's older Subject Codes that mean exactly this, such as "04001000"."""


class Taxonomy(Value, frozen=True):
    """Topics with their labels and parents. An empty taxonomy treats all topics as flat."""

    concepts: dict[str, Concept] = {}
    separator: str | None = None
    """Makes "sport/tennis" a child of "sport"."""

    def topics_for(self, labels: Iterable[str]) -> list[str]:
        """The codes of these labels and of their ancestors, without retired topics."""
        codes = [self.code(label) for label in labels]
        implied = [topic for code in codes for topic in (code, *self.ancestors(code))]
        return [topic for topic in dict.fromkeys(implied) if not self._concept(topic).retired]

    def live(self) -> list[str]:
        return [code for code, concept in self.concepts.items() if not concept.retired]

    def ancestors(self, code: str) -> list[str]:
        found = self._parents(code)
        for ancestor in found:
            found += [parent for parent in self._parents(ancestor) if parent not in found]
        return found

    def code(self, label: str) -> str:
        """Resolve a label to a topic's code.

        The label may be the code, the URI, the end of either, the name or an IPTC Subject Code.
        """
        if self.separator:
            steps = (step.strip() for step in label.split(self.separator.strip() or self.separator))
            label = self.separator.join(filter(None, steps)) or label
        if label in self.concepts:
            return label
        meant = self._codes_by_name.get(fold(label), [label])
        live = [code for code in meant if not self._concept(code).retired] or meant
        if len(live) > 1:
            raise ModelError(
                f"The label {label!r} could mean {' or '.join(live)}; use the code in its place."
            )
        return live[0]

    def label(self, code: str) -> str | None:
        return self._concept(code).label

    def _parents(self, code: str) -> list[str]:
        stem = code.rpartition(self.separator)[0] if self.separator else ""
        return list(dict.fromkeys(filter(None, [*self._concept(code).parents, stem])))

    def _concept(self, code: str) -> Concept:
        return self.concepts.get(code) or Concept()

    @functools.cached_property
    def _codes_by_name(self) -> dict[str, list[str]]:
        codes: dict[str, list[str]] = {}
        for code, concept in self.concepts.items():
            names = {code, concept.label, concept.uri}
            if concept.uri:
                names.add(re.split("[/#:]", concept.uri)[-1])
            for number in () if concept.retired else concept.subject_codes:
                names |= {number, f"subj:{number}", f"{_SUBJECT_CODES}{number}"}
            for name in {fold(name) for name in names if name}:
                codes.setdefault(name, []).append(code)
        return codes
