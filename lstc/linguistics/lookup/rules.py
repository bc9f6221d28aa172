"""Find the override rules that a story matches."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from lstc.data.analysis import Analysis, Rule
from lstc.data.lexicon import Entry
from lstc.data.spelling import name_pieces, with_initials_joined, without_legal_form
from lstc.linguistics.batch import Batch
from lstc.linguistics.lookup.names import NameCatalogue
from lstc.linguistics.lookup.phrases import Phrases


class RuleFinder:
    """Matches override rules. It leaves the analysis as it is, so a rule changes no feature."""

    def __init__(self, entries: Iterable[Entry], language: str) -> None:
        self._rules: dict[str, list[Rule]] = defaultdict(list)
        for entry in entries:
            rule = Rule.model_validate(entry.to_record())
            self._rules[rule.text].append(rule)
        self._terms: Phrases[str] = Phrases(inflected_in=language)
        self._names = NameCatalogue()
        self._by_words: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for text in self._rules:
            self._by_words[_words(text)].append(text)
            # Or a rule on "Apple" would fire on the fruit, and one on "WHO" on most stories.
            if text == text.lower():
                self._terms.add(text, text)
            else:
                self._names.add(Entry(kind="name", text=text, type="RULE"))

    def find(self, batch: Batch) -> dict[int, list[Rule]]:
        """The rules of each story that matches any."""
        if not self._rules:
            return {}
        texts = [set(self._catalogued(analysis)) for analysis in batch]
        for story, matches in self._terms.find(batch).items():
            texts[story].update(text for _, _, text in matches)
        for story, names in self._names.find(self._names.with_names_apart(batch)).items():
            texts[story].update(name.name or name.text for name in names)
        found = (
            [rule for text in sorted(it) for rule in self._rules.get(text, ())] for it in texts
        )
        return {story: rules for story, rules in enumerate(found) if rules}

    def _catalogued(self, analysis: Analysis) -> Iterator[str]:
        """The ids of the story's catalogued names, and the rule texts that match their aliases."""
        for name in {it.name: it for it in analysis.names if it.name}.values():
            yield from filter(None, [name.id, *(name.other_ids or ())])
            for words in map(_words, [name.name or name.text, *(name.aliases or ())]):
                yield from self._by_words.get(words, ())
                yield from self._by_words.get(tuple(without_legal_form(words)), ())


def _words(name: str) -> tuple[str, ...]:
    return tuple(name_pieces(with_initials_joined(name.casefold())))
