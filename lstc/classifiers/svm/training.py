"""Train the method `svm`. Every choice in it is made on held-out training stories."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

import numpy as np
from scipy.sparse import diags_array

from lstc.classifiers.cross_validation import out_of_fold
from lstc.classifiers.decision import Decision, best_cut, cut_for, is_single_label
from lstc.classifiers.hierarchy import Hierarchy
from lstc.classifiers.interface import Trained, TrainingSet
from lstc.classifiers.svm.classifier import Combiner, SvmClassifier
from lstc.classifiers.svm.config import SvmConfig, SvmConstants
from lstc.classifiers.svm.cooccurrence import Cooccurrence
from lstc.classifiers.svm.embeddings import EmbeddingModel, EmbeddingScores
from lstc.classifiers.svm.features import FeatureFinder
from lstc.classifiers.svm.novelty import NoveltyDetector
from lstc.classifiers.svm.relevance import RelevanceMachines
from lstc.classifiers.svm.stacking import BaseScores, signals, stack
from lstc.classifiers.svm.topic_names import Match, TopicNames, name_matches
from lstc.classifiers.svm.vectorizer import Vectorizer
from lstc.classifiers.vocabulary import Bag
from lstc.classifiers.weighting import rocchio_matrix, unit_rows
from lstc.errors import ModelError
from lstc.evaluation.metrics import micro_f1
from lstc.linguistics.batch import batches
from lstc.linguistics.encoder import NONE, Encoder, choose_encoder, named, shared_encoder
from lstc.util.arrays import Flags, Floats, Sparse

_log = logging.getLogger(__name__)

_CONSTANTS = SvmConstants()
_ENCODER_MUST_GAIN = 0.002  # In micro-F1, for the time that it costs each story.
_SLOW_TO_ENCODE = 1_000
_STORIES_AT_ONCE = 256
# In log-odds, how far a topic's threshold can fall, and the examples with which it falls half that.
_MOST_LENIENCY, _RARE = 1.5, 20


def fit_svm(data: TrainingSet, config: SvmConfig) -> Trained:
    return Trained(fit_and_cross_validate(data, config)[0], data.examples.topics)


def fit_and_cross_validate(data: TrainingSet, config: SvmConfig) -> tuple[SvmClassifier, float]:
    """The classifier, and its micro-F1 on held-out stories."""
    name = affordable_encoder(data, config.encoder)
    encoder = shared_encoder(name, _CONSTANTS.encoder_tokens) if name else None
    labels, hierarchy = data.labels(), data.hierarchy()
    vectorizer, vectors, embeddings = _vectorize(data, encoder)
    words = Sparse(vectors @ diags_array(vectorizer.is_single_word(), dtype=float))
    matches = name_matches(data.examples.topics, data.taxonomy, vectorizer.features)
    base = _held_out_scores(vectors, words, matches, labels)
    combiner, f1 = _fit_combiner(base, labels, config, hierarchy)
    embedding_model = None
    if name:
        base = replace(base, embeddings=_held_out_embedding_scores(embeddings, labels))
        joined, joined_f1 = _fit_combiner(base, labels, config, hierarchy)
        helps = bool(named(config.encoder)) or joined_f1 > f1 + _ENCODER_MUST_GAIN
        _log.info(
            "Held-out micro-F1 is %.3f with the encoder and %.3f without: %s.",
            *(joined_f1, f1, "using it" if helps else "leaving it out"),
        )
        if helps:
            combiner, f1 = joined, joined_f1
            embedding_model = EmbeddingModel.fit(name, _CONSTANTS, embeddings, labels)
    classifier = SvmClassifier(
        config.model_copy(update={"encoder": name if embedding_model else NONE}),
        _CONSTANTS,
        vectorizer,
        RelevanceMachines.fit(vectors, labels),
        _profiles(words, labels),
        TopicNames.fit(matches, vectors, labels),
        embedding_model,
        combiner,
    )
    return classifier, f1


def affordable_encoder(data: TrainingSet, wanted: str | None) -> str | None:
    """The encoder to try. Below the level `full` it must be named, as it would undo the speed."""
    return choose_encoder(wanted, data.language) if data.level == "full" or named(wanted) else None


def _vectorize(data: TrainingSet, encoder: Encoder | None) -> tuple[Vectorizer, Sparse, Floats]:
    """The stories' TF-IDF vectors and their embeddings, from one pass over the analyses."""
    openings: list[str] = []

    def bags() -> Iterator[Bag]:
        finder = FeatureFinder(_CONSTANTS)
        for batch in batches(data.analyses(), _STORIES_AT_ONCE):
            openings.extend(map(encoder.opening, batch) if encoder else [])
            yield from finder.bags(batch)

    vectorizer, vectors = Vectorizer.learn(bags(), _CONSTANTS)
    if not vectorizer.features:
        raise ModelError("The stories have no words to learn from; check their title and body.")
    if encoder and len(openings) >= _SLOW_TO_ENCODE:
        _log.info("Encoding the stories with %s; --encoder none skips this.", encoder.name)
    return vectorizer, vectors, encoder.encode_corpus(openings) if encoder else np.empty(0)


def _profiles(vectors: Sparse, labels: Flags) -> Sparse:
    """Rocchio profiles of unit length. With few examples, they do better than an SVM."""
    return Sparse(unit_rows(Sparse(rocchio_matrix(vectors, labels).T)).T, dtype=np.float32)


def _held_out_scores(
    vectors: Sparse, words: Sparse, matches: Sequence[Match], labels: Flags
) -> BaseScores:
    def machines(rest: Flags, fold: Flags) -> Floats:
        trained = RelevanceMachines.fit(vectors[rest], labels[rest])
        return trained.decisions(vectors[fold], trained.lengths(vectors[fold]))

    def profiles(rest: Flags, fold: Flags) -> Floats:
        return np.asarray((vectors[fold] @ _profiles(words[rest], labels[rest])).toarray())

    def names(rest: Flags, fold: Flags) -> Floats:
        return TopicNames.fit(matches, vectors[rest], labels[rest]).scores(vectors[fold])

    return BaseScores(
        out_of_fold(labels, machines), out_of_fold(labels, profiles), out_of_fold(labels, names)
    )


def _held_out_embedding_scores(embeddings: Floats, labels: Flags) -> EmbeddingScores:
    votes, nearest = np.zeros(labels.shape), np.zeros(len(labels))

    def linear(rest: Flags, fold: Flags) -> Floats:
        model = EmbeddingModel.fit("", _CONSTANTS, embeddings[rest], labels[rest])
        scores = model.scores(embeddings[fold])
        votes[fold], nearest[fold] = scores.votes, scores.nearest
        return scores.linear

    return EmbeddingScores(out_of_fold(labels, linear), votes, nearest)


def _fit_combiner(
    held_out: BaseScores, labels: Flags, config: SvmConfig, hierarchy: Hierarchy
) -> tuple[Combiner, float]:
    """The combiner, and its micro-F1. Co-occurrence counts only where it raises that."""
    scores, novelty = held_out.each(), NoveltyDetector.fit(held_out, labels)
    cooccurrence, support = Cooccurrence.fit(scores, labels)

    def fit(support: Floats) -> tuple[Combiner, float]:
        hints = [held_out.names, support]
        combiner = Combiner(cooccurrence, stack(scores, labels, hints), Decision(0), novelty)
        log_odds = combiner.calibration.log_odds([*signals(scores), *hints])

        def margins(decision: Decision) -> Floats:
            deciding = replace(combiner, decision=decision)
            return hierarchy.imply(deciding.margins(held_out, log_odds, _CONSTANTS))

        decision = Decision(_thresholds(margins, labels, config), config.always)
        return replace(combiner, decision=decision), micro_f1(margins(decision) > 0, labels)

    without = fit(np.zeros(labels.shape))
    return without if is_single_label(labels) else max(without, fit(support), key=itemgetter(1))


def _thresholds(
    margins: Callable[[Decision], Floats], labels: Flags, config: SvmConfig
) -> Floats | float | None:
    if config.precision or config.recall:
        scores = margins(Decision(0))
        return cut_for(scores.ravel(), labels.ravel(), config.precision, config.recall)
    if is_single_label(labels):
        return None
    # For calibrated scores the best cut is at half the best F1 (Lipton et al., 2014). So a rare
    # topic's is lower, and one above even odds, or far below them, is a small corpus's accident.
    leniency = _MOST_LENIENCY * _RARE / (_RARE + labels.sum(axis=0))
    leniency -= leniency.min()
    scores = margins(Decision(-leniency))
    is_open = np.isfinite(scores)
    best = best_cut(scores[is_open], labels[is_open])[0] if is_open.any() else 0
    return np.asarray(np.clip(best, -2, 0) - leniency)
