"""Find and type the names in a batch of stories, as a teacher did in others."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from lstc.data.analysis import NOTHING, Analysis, Mention
from lstc.linguistics.batch import Batch, Forms
from lstc.linguistics.distilled.names.edges import LABELS, Candidates
from lstc.linguistics.distilled.names.linear import Linear
from lstc.linguistics.distilled.names.spans import Spans
from lstc.linguistics.distilled.names.tokens import Tokens
from lstc.linguistics.distilled.names.traits import Describer

# Raise this when traits or columns change, and keep the old ones for the files that have them.
_VERSION = 1
_EDGE_COST, _TYPE_COST = 0.05, 0.1
_mention = functools.partial(tuple.__new__, Mention)  # Half the cost of calling the class.


class NameTagger:
    def __init__(
        self, describer: Describer, edges: Linear, types: Linear, type_names: list[str]
    ) -> None:
        self._describer, self._edges, self._types = describer, edges, types
        self._type_names = type_names

    @classmethod
    def learn(
        cls, analyses: Sequence[Analysis], taught: Sequence[Sequence[Mention]], language: str
    ) -> "NameTagger | None":
        """Learn from the names that a teacher found in each story. None if it typed none."""
        if not any(it.type for it in itertools.chain(*taught)):
            return None
        describer = Describer.learn(analyses, language)
        # A wire's flashes and headlines may be in capitals, though its archive has none.
        analyses = [*analyses, *map(_in_capitals, analyses[::2])]
        taught = [*taught, *taught[::2]]
        tokens = Tokens(_numbered(analyses), describer)
        candidates = Candidates(tokens)
        if not len(candidates.at):
            return None
        offsets = tokens.batch.starts[:-1].repeat(list(map(len, taught)))
        starts, ends, _, kinds = zip(*itertools.chain(*taught), strict=True)
        spans = Spans(tokens, offsets + starts, offsets + ends)
        labels = candidates.labels(spans.starts, spans.ends)
        edges = Linear.learn(candidates.columns(), labels, len(LABELS), _EDGE_COST)
        names, answers = np.unique(kinds, return_inverse=True)
        types = Linear.learn(spans.columns(), answers, len(names), _TYPE_COST, spans.groups())
        return cls(describer, edges, types, names.tolist())

    def find(self, batch: Batch) -> list[list[Mention]]:
        """Each story's names that have a type, in order. No story affects another's."""
        tokens = Tokens(batch, self._describer)
        candidates = Candidates(tokens)
        spans = Spans(tokens, *candidates.spans(self._edges.best(candidates.columns())))
        best = self._types.best(spans.columns(), spans.groups())
        kinds = map(self._type_names.__getitem__, best.tolist())
        found = list(map(_mention, zip(*spans.in_stories, spans.texts, kinds, strict=True)))
        cuts = spans.starts.searchsorted(batch.starts).tolist()
        return [[it for it in found[at:end] if it.type] for at, end in itertools.pairwise(cuts)]

    def to_parts(self) -> dict[str, Any]:
        return self._describer.to_parts() | {
            "version": _VERSION,
            "edge_weights": self._edges.weights,
            "type_weights": self._types.weights,
            "types": self._type_names,
        }

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any], language: str) -> "NameTagger":
        if parts["version"] != _VERSION:
            raise ValueError(f"its name tagger is not of version {_VERSION}: upgrade TREVI")
        names = TypeAdapter(list[str]).validate_python(parts["types"])
        "".join(names).encode()  # A lone surrogate could be neither sent nor written.
        describer = Describer.from_parts(parts, language)
        edges, types = Linear(parts["edge_weights"]), Linear(parts["type_weights"])
        none = Candidates(tokens := Tokens(_numbered([NOTHING]), describer))
        if not (
            edges.fits(none.columns(), len(LABELS))
            and types.fits(Spans(tokens, none.at, none.at).columns(), len(names))
        ):
            raise ValueError("its name tagger's weights do not fit its traits and types")
        return cls(describer, edges, types, names)


def _in_capitals(analysis: Analysis) -> Analysis:
    return analysis.model_copy(update={"words": list(map(str.upper, analysis.words))})


def _numbered(analyses: Sequence[Analysis]) -> Batch:
    forms = Forms()  # Not the process's own, which would keep a whole corpus's words.
    return Batch(analyses, forms, forms.encode(analyses))
