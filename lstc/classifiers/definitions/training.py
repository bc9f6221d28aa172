"""Train the method `definitions`: embed each topic's definition, and add its examples to it."""

import logging

import numpy as np
from scipy.special import softmax

from lstc.classifiers.cross_validation import out_of_fold
from lstc.classifiers.definitions.classifier import DefinitionsClassifier
from lstc.classifiers.definitions.config import DefinitionsConfig, DefinitionsConstants
from lstc.classifiers.interface import Trained, TrainingSet
from lstc.data.taxonomy import Concept, Taxonomy
from lstc.errors import ModelError
from lstc.linguistics.encoder import choose_encoder, shared_encoder
from lstc.util.arrays import Flags, Floats, Sparse

_log = logging.getLogger(__name__)

_EXAMPLES_WORTH_A_DEFINITION = 2
_SHARPNESSES = np.geomspace(5, 100, 14)
_ENOUGH_TO_CALIBRATE = 50


def fit_definitions(data: TrainingSet, config: DefinitionsConfig) -> Trained:
    taxonomy, constants = data.taxonomy, DefinitionsConstants()
    topics = sorted(taxonomy.topics_for([*taxonomy.live(), *data.examples.topics]))
    if len(topics) < 2:
        raise ModelError("Learning from definitions needs several topics; give a --taxonomy.")
    if not (name := choose_encoder(config.encoder, data.language)):
        raise ModelError(
            "Learning from definitions needs a sentence encoder. Install the embeddings extra "
            "(`pip install '.[embeddings]'` in a clone) and, unless for English, name an --encoder."
        )
    _log.info("Learning %d topics from their names, definitions and examples.", len(topics))
    encoder = shared_encoder(name, constants.encoder_tokens)
    defined = encoder.encode_corpus([description(topic, taxonomy) for topic in topics])
    openings = list(map(encoder.opening, data.analyses())) if data.examples.stories else []
    embeddings = encoder.encode_corpus(openings).reshape(len(openings), defined.shape[1])
    labels, implied = data.examples.truth(topics), _implied(topics, taxonomy)
    # An example pulls only its narrowest topics; their ancestors gain through them.
    narrowest = labels & (labels @ implied == 1)

    def vectors(stories: Flags | slice) -> Floats:
        sums = _EXAMPLES_WORTH_A_DEFINITION * defined + narrowest[stories].T @ embeddings[stories]
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))

    if narrowest.sum() >= _ENOUGH_TO_CALIBRATE:
        cosines = out_of_fold(labels, lambda rest, fold: embeddings[fold] @ vectors(rest).T)
        constants = DefinitionsConstants(sharpness=_best_sharpness(cosines, implied, narrowest))
    names = [taxonomy.label(topic) or topic for topic in topics]
    classifier = DefinitionsClassifier(
        DefinitionsConfig(encoder=name), constants, names, vectors(slice(None)), Sparse(implied)
    )
    return Trained(classifier, topics)


def description(topic: str, taxonomy: Taxonomy) -> str:
    concept = taxonomy.concepts.get(topic, Concept())
    return ": ".join(filter(None, [concept.label or topic, concept.definition]))


def _implied(topics: list[str], taxonomy: Taxonomy) -> Floats:
    columns = {topic: column for column, topic in enumerate(topics)}
    implied = np.zeros((len(topics), len(topics)))
    for topic, row in columns.items():
        implied[row, [columns[it] for it in taxonomy.topics_for([topic])]] = 1
    return implied


def _best_sharpness(cosines: Floats, implied: Floats, truth: Flags) -> float:
    def log_loss(sharpness: float) -> float:
        return float(-np.log((softmax(sharpness * cosines, axis=1) @ implied)[truth]).sum())

    return float(min(_SHARPNESSES, key=log_loss))
