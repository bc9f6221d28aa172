"""The Language Sensitive Text Classifier, once trained."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from lstc.classifiers.calibration import Calibration
from lstc.classifiers.evidence import linear_evidence
from lstc.classifiers.interface import Pairs, Scores
from lstc.classifiers.profile.config import ProfileConfig
from lstc.classifiers.profile.features import bag_of
from lstc.classifiers.profile.inference import RULES, Rule, decide
from lstc.classifiers.similarities import SimilarityScale
from lstc.classifiers.vocabulary import Vocabulary
from lstc.classifiers.weighting import Profiles
from lstc.data.analysis import Analysis
from lstc.data.result import Evidence
from lstc.util.arrays import sparse_from_parts, sparse_to_parts


@dataclass(frozen=True)
class ProfileClassifier:
    config: ProfileConfig
    vocabulary: Vocabulary
    profiles: Profiles
    rule: Rule
    scale: SimilarityScale
    calibration: Calibration

    def score(self, analyses: Sequence[Analysis], whole_batch: bool = False) -> Scores:
        bags = [bag_of(analysis, self.config, self.vocabulary) for analysis in analyses]
        counts = self.vocabulary.count(bags)
        similarities = self.profiles.similarities(counts)
        return Scores(
            decide(self.rule, similarities, whole_batch),
            self.calibration.probabilities(self.scale.signals(similarities)),
            self.profiles.vectors(counts),
        )

    def evidence(self, scores: Scores, pairs: Pairs) -> list[list[Evidence]]:
        """The largest terms of the sum s_hi, each as its share of the whole."""
        return linear_evidence(scores.vectors, self.profiles.matrix, self.vocabulary, pairs)

    def to_parts(self) -> dict[str, Any]:
        return {
            "features": self.vocabulary.features,
            "feature_weights": self.profiles.feature_weights,
            "damped": self.profiles.damped,
            **sparse_to_parts("profiles", self.profiles.matrix),
            **{f"rule/{name}": np.asarray(array) for name, array in asdict(self.rule).items()},
            **self.scale.to_parts(),
            **self.calibration.to_parts(),
        }

    @classmethod
    def from_parts(cls, config: ProfileConfig, parts: Mapping[str, Any]) -> "ProfileClassifier":
        calibration = Calibration.from_parts(parts)
        vocabulary, rule = Vocabulary(parts["features"]), RULES[config.inference or "rds"]
        matrix = sparse_from_parts("profiles", parts, len(calibration.intercepts))
        feature_weights = parts["feature_weights"].reshape(len(vocabulary.features))
        return cls(
            config,
            vocabulary,
            Profiles(feature_weights, matrix, parts["damped"]),
            rule(*(parts[f"rule/{field.name}"] for field in fields(rule))),
            SimilarityScale.from_parts(parts),
            calibration,
        )
