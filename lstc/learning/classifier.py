"""The Language Sensitive Text Classifier, once trained."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from lstc.analysis import Analysis
from lstc.learning.arrays import Floats, Sparse
from lstc.learning.calibration import Calibration
from lstc.learning.features import Vocabulary, bag_of
from lstc.learning.inference import RULES, Rule, decide
from lstc.learning.weighting import Profiles
from lstc.recipe import Recipe
from lstc.result import Evidence

_EVIDENCE_SHOWN = 5


@dataclass(frozen=True)
class Scores:
    """A classifier's verdict on some stories; the arrays are stories by topics."""

    margins: Floats
    """A topic is assigned where its margin is above zero."""
    probabilities: Floats
    vectors: Sparse


@dataclass(frozen=True)
class Lstc:
    recipe: Recipe
    vocabulary: Vocabulary
    profiles: Profiles
    rule: Rule
    calibration: Calibration

    def score(self, analyses: Sequence[Analysis], whole_batch: bool = False) -> Scores:
        bags = [bag_of(analysis, self.recipe, self.vocabulary) for analysis in analyses]
        counts = self.vocabulary.count(bags)
        similarities = self.profiles.similarities(counts)
        return Scores(
            decide(self.rule, similarities, whole_batch),
            self.calibration.probabilities(similarities),
            self.profiles.vectors(counts),
        )

    def evidence(self, scores: Scores, story: int, topic: int) -> list[Evidence]:
        """The largest terms of the sum s_hi, each as its share of the whole."""
        row = slice(*scores.vectors.indptr[story : story + 2])
        columns = scores.vectors.indices[row]
        terms = (
            scores.vectors.data[row] * self.profiles.matrix[columns, np.full_like(columns, topic)]
        )
        evidence = []
        for at in np.argsort(-terms, kind="stable")[: min(_EVIDENCE_SHOWN, (terms > 0).sum())]:
            kind, _, text = self.vocabulary.features[columns[at]].partition(":")
            evidence.append(
                Evidence(kind=kind, text=text, weight=round(terms[at] / terms.sum(), 4))
            )
        return evidence

    def to_parts(self) -> dict[str, Any]:
        matrix = self.profiles.matrix
        return {
            "features": self.vocabulary.features,
            "feature_weights": self.profiles.feature_weights,
            "damped": self.profiles.damped,
            "profiles/data": matrix.data,
            "profiles/indices": matrix.indices,
            "profiles/indptr": matrix.indptr,
            **{f"rule/{name}": np.asarray(array) for name, array in asdict(self.rule).items()},
            **{f"calibration/{name}": array for name, array in asdict(self.calibration).items()},
        }

    @classmethod
    def from_parts(cls, recipe: Recipe, parts: Mapping[str, Any], topics: int) -> "Lstc":
        vocabulary, rule = Vocabulary(parts["features"]), RULES[recipe.inference or "rds"]
        stored = tuple(parts[f"profiles/{name}"] for name in ("data", "indices", "indptr"))
        matrix = Sparse(stored, shape=(len(vocabulary.features), topics))
        matrix.check_format()
        feature_weights = parts["feature_weights"].reshape(len(vocabulary.features))
        return cls(
            recipe,
            vocabulary,
            Profiles(feature_weights, matrix, parts["damped"]),
            rule(*(parts[f"rule/{field.name}"] for field in fields(rule))),
            Calibration(*(parts[f"calibration/{field.name}"] for field in fields(Calibration))),
        )
