"""Train the method `svm`. Every choice in it is made on held-out training stories."""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import diags_array

from lstc.classifiers.cross_validation import out_of_fold
from lstc.classifiers.hierarchy import Hierarchy
from lstc.classifiers.profile.inference import best_cut, cut_for
from lstc.classifiers.svm.classifier import Decision, SvmClassifier, Views
from lstc.classifiers.svm.embeddings import EmbeddingModel, EmbeddingScores
from lstc.classifiers.svm.relevance import RelevanceMachines
from lstc.classifiers.svm.stacking import Blend
from lstc.classifiers.svm.vectorizer import Vectorizer
from lstc.classifiers.weighting import rocchio_matrix, unit_rows
from lstc.data.config import SvmConfig
from lstc.errors import ModelError
from lstc.evaluation.metrics import micro_f1
from lstc.linguistics.encoder import NONE
from lstc.util.arrays import Flags, Floats, Sparse

_log = logging.getLogger(__name__)
# As shares of a typical held-out story's best profile, and of its cosine with the nearest example.
_UNFAMILIAR = (1 / 3, 1 / 2)
_ENCODER_MUST_GAIN = 0.002  # In micro-F1, for the time that it costs each story.


class _Trial(NamedTuple):
    blend: Blend
    decision: Decision
    micro_f1: float


def fit_linear(
    spaces: Vectorizer,
    vectors: Sparse,
    embeddings: Floats | None,
    labels: Flags,
    config: SvmConfig,
    hierarchy: Hierarchy,
    must_encode: bool,
) -> tuple[SvmClassifier, float]:
    """Also returns its micro-F1 in cross-validation."""
    if not spaces.vocabulary.features:
        raise ModelError("The stories have no words to learn from; check their title and body.")
    single = Sparse(vectors @ diags_array(spaces.is_single_word(), dtype=float))

    def machines(rest: Flags, fold: Flags) -> Floats:
        trained = RelevanceMachines.fit(vectors[rest], labels[rest])
        return trained.decisions(vectors[fold], trained.lengths(vectors[fold]))

    def profiles(rest: Flags, fold: Flags) -> Floats:
        return np.asarray((vectors[fold] @ _profiles(single[rest], labels[rest])).toarray())

    views = Views(out_of_fold(labels, machines), out_of_fold(labels, profiles))
    trial, meaning = _try(views, labels, config, hierarchy), None
    if embeddings is not None and (encoder := config.encoder):
        joined = _try(
            replace(views, meant=_held_out(embeddings, labels)), labels, config, hierarchy
        )
        helps = must_encode or joined.micro_f1 > trial.micro_f1 + _ENCODER_MUST_GAIN
        _log.info(
            "Held-out micro-F1 is %.3f with the encoder and %.3f without: %s.",
            *(joined.micro_f1, trial.micro_f1, "using it" if helps else "leaving it out"),
        )
        if helps:
            trial, meaning = joined, EmbeddingModel.fit(encoder, embeddings, labels)
    return SvmClassifier(
        config if meaning else config.model_copy(update={"encoder": NONE}),
        spaces,
        RelevanceMachines.fit(vectors, labels),
        _profiles(single, labels),
        meaning,
        trial.blend,
        trial.decision,
    ), trial.micro_f1


def _profiles(vectors: Sparse, labels: Flags) -> Sparse:
    """Rocchio's, of unit length. They do better than an SVM with only a few examples."""
    return Sparse(unit_rows(Sparse(rocchio_matrix(vectors, labels).T)).T, dtype=np.float32)


def _held_out(embeddings: Floats, labels: Flags) -> EmbeddingScores:
    votes, nearest = np.zeros(labels.shape), np.zeros(len(labels))

    def linear(rest: Flags, fold: Flags) -> Floats:
        meant = EmbeddingModel.fit("", embeddings[rest], labels[rest]).views(embeddings[fold])
        votes[fold], nearest[fold] = meant.votes, meant.nearest
        return meant.linear

    return EmbeddingScores(out_of_fold(labels, linear), votes, nearest)


def _try(views: Views, labels: Flags, config: SvmConfig, hierarchy: Hierarchy) -> _Trial:
    blend = Blend.fit(views.scores(), labels)
    log_odds, telling = blend.log_odds(views.scores()), np.ravel(~labels.all(axis=0))
    typical = np.median(views.familiarity(telling), axis=0)
    least_familiar = typical * _UNFAMILIAR[: len(typical)]
    scores = hierarchy.imply(Decision(0, least_familiar, telling).margins(log_odds, views))
    decision = Decision(_threshold(scores, labels, config), least_familiar, telling, config.always)
    assigned = hierarchy.imply(decision.margins(log_odds, views)) > 0
    return _Trial(blend, decision, micro_f1(assigned, labels))


def _threshold(scores: Floats, labels: Flags, config: SvmConfig) -> float | None:
    if config.precision or config.recall:
        return cut_for(scores.ravel(), labels.ravel(), config.precision, config.recall)
    if (labels.sum(axis=1) == 1).all():
        return None
    is_open = np.isfinite(scores)
    best = best_cut(scores[is_open], labels[is_open])[0] if is_open.any() else 0
    # For calibrated scores the best cut is at half the best F1 (Lipton et al., 2014), so one above
    # even odds, or far below them, is a small corpus's accident.
    return float(np.clip(best, -2, 0))
