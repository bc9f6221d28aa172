"""From the topics that an editor names to a decision in codes. No I/O."""

import difflib
from collections.abc import Iterable, Sequence

from lstc.data.correction import TopicEdits
from lstc.data.lexicon import tidy
from lstc.data.result import Topic
from lstc.data.taxonomy import Taxonomy, fold
from lstc.errors import TreviError

_NEAR = 0.75


class TopicNames:
    def __init__(self, taxonomy: Taxonomy, codes: Iterable[str], own: Sequence[Topic]) -> None:
        """The story's `own` topics count too: they may be those of an earlier model."""
        self._taxonomy = taxonomy
        self._labels = {code: taxonomy.label(code) for code in [*taxonomy.concepts, *codes]}
        self._labels |= {it.topic: taxonomy.label(it.topic) or it.label for it in own}
        self._by_name = {fold(label): code for code, label in self._labels.items() if label}
        self._by_name |= {fold(code): code for code in self._labels}

    def decide(self, add: Sequence[str], remove: Sequence[str]) -> TopicEdits:
        """Adding a topic adds those above it, and removing one removes those below it."""
        if not (add or remove):
            raise TreviError("There is nothing to correct; name a topic to add or to remove.")
        for name in remove:
            if self.is_new(name):
                raise TreviError(
                    f"There is no topic {name!r} to remove; "
                    f"{self.hint(name) or 'name one that the story has.'}"
                )
        for name in add:
            if self._code(name) not in self._taxonomy.topics_for([self._code(name)]):
                raise TreviError(f"The taxonomy has retired {name!r}; add a topic that is in use.")
        added, named = self._taxonomy.topics_for(map(self._code, add)), set(map(self._code, remove))
        if both := named.intersection(added):
            raise TreviError(
                f"Cannot remove {self._shown(min(both))!r} and add it or a topic below it; "
                "leave one of them out."
            )
        below = {code for code in self._labels if named & set(self._taxonomy.ancestors(code))}
        labels = {code: self._labels.get(code) for code in added}
        return TopicEdits(add=labels, remove=sorted(named | below))

    def is_new(self, name: str) -> bool:
        return self._code(name) not in self._labels

    def hint(self, name: str) -> str | None:
        near = difflib.get_close_matches(fold(name), self._by_name, n=1, cutoff=_NEAR)
        return f"did you mean {self._shown(self._by_name[near[0]])!r}?" if near else None

    def _code(self, name: str) -> str:
        if name in self._labels:
            return name
        if not (name := tidy(name)):
            raise TreviError("A topic's name is empty; give its code or its label.")
        code = self._taxonomy.code(name)
        return code if code in self._labels else self._by_name.get(fold(code), code)

    def _shown(self, code: str) -> str:
        return self._labels.get(code) or code
