"""The Language Sensitive Text Classifier: features, profiles, inference and calibration."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from lstc.analysis import Analysis
from lstc.learning.arrays import Flags, Floats, Sparse
from lstc.learning.calibration import Calibration
from lstc.learning.features import Bag, Vocabulary, bag_of
from lstc.learning.inference import Rds
from lstc.learning.weighting import Profiles, rocchio
from lstc.result import Evidence

FOLDS = 5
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
    vocabulary: Vocabulary
    profiles: Profiles
    rule: Rds
    calibration: Calibration

    @classmethod
    def fit(cls, bags: Sequence[Bag], labels: Flags) -> "Lstc":
        vocabulary = Vocabulary.of(bags)
        counts = vocabulary.count(bags)
        profiles = rocchio(counts, labels)
        own, held_out = profiles.similarities(counts), _held_out_similarities(counts, labels)
        rule, calibration = Rds.fit(own, held_out, labels), Calibration.fit(own, held_out, labels)
        return cls(vocabulary, profiles, rule, calibration)

    def score(self, analyses: Sequence[Analysis]) -> Scores:
        counts = self.vocabulary.count([bag_of(analysis) for analysis in analyses])
        similarities = self.profiles.similarities(counts)
        # A story that shares nothing with a profile never gets its topic, whatever the rule.
        margins = np.where(similarities > 0, self.rule.margins(similarities), -np.inf)
        probabilities = self.calibration.probabilities(similarities)
        return Scores(margins, probabilities, self.profiles.vectors(counts))

    def evidence(self, scores: Scores, story: int, topic: int) -> list[Evidence]:
        """The largest terms of the sum s_hi, each as its share of the whole."""
        row = slice(*scores.vectors.indptr[story : story + 2])
        columns = scores.vectors.indices[row]
        terms = (
            scores.vectors.data[row] * self.profiles.matrix[columns, np.full_like(columns, topic)]
        )
        return [
            Evidence(
                kind="lemma",
                text=self.vocabulary.features[columns[at]],
                weight=round(terms[at] / terms.sum(), 4),
            )
            for at in np.argsort(-terms, kind="stable")[:_EVIDENCE_SHOWN]
            if terms[at] > 0
        ]

    def to_parts(self) -> dict[str, Any]:
        matrix = self.profiles.matrix
        return {
            "features": self.vocabulary.features,
            "feature_weights": self.profiles.feature_weights,
            "profiles/data": matrix.data,
            "profiles/indices": matrix.indices,
            "profiles/indptr": matrix.indptr,
            **{f"rule/{name}": array for name, array in asdict(self.rule).items()},
            **{f"calibration/{name}": array for name, array in asdict(self.calibration).items()},
        }

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any], topics: int) -> "Lstc":
        vocabulary = Vocabulary(parts["features"])
        stored = tuple(parts[f"profiles/{name}"] for name in ("data", "indices", "indptr"))
        matrix = Sparse(stored, shape=(len(vocabulary.features), topics))
        matrix.check_format()
        return cls(
            vocabulary,
            Profiles(parts["feature_weights"].reshape(len(vocabulary.features)), matrix),
            Rds(*(parts[f"rule/{field.name}"] for field in fields(Rds))),
            Calibration(*(parts[f"calibration/{field.name}"] for field in fields(Calibration))),
        )


def _held_out_similarities(counts: Sparse, labels: Flags) -> Floats:
    """Score each training story against profiles that were made without it."""
    similarities = np.zeros(labels.shape)
    folds = assign_folds(labels)
    for fold in np.unique(folds):
        out = folds == fold
        similarities[out] = rocchio(counts[~out], labels[~out]).similarities(counts[out])
    return similarities


def assign_folds(labels: Flags) -> Floats:
    """Deal the stories out in turn by their rarest topic, so that each fold gets its share."""
    rarest = np.where(labels, labels.sum(axis=0), np.inf).argmin(axis=1)
    shuffled = np.random.default_rng(0).permutation(len(labels))
    folds = np.empty(len(labels))
    folds[np.lexsort((shuffled, rarest))] = np.arange(len(labels)) % FOLDS
    return folds
