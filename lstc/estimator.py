"""Training and classification behind scikit-learn's interface."""

# ruff: noqa: N803 (scikit-learn calls its input X)

import os
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from lstc.classifiers.profile.config import Inference, Selection, Weighting
from lstc.classifiers.registry import MethodName
from lstc.classifiers.tree_kernel.config import Kernel, Representation, Sentences
from lstc.data.config import DEFAULT_PIPELINE, AnalysisLevel
from lstc.data.field_names import field_keys, field_named, is_blank
from lstc.data.story import Story
from lstc.errors import ModelError, StoryError
from lstc.formats.intake import admit
from lstc.models.analyser import analyser_for
from lstc.training.train import train
from lstc.trees.discourse import Substitution
from lstc.util.arrays import Flags, Floats

Texts = Iterable[str | Mapping[str, Any] | Story | None]

_TEXT_FIELDS = ("title", "body")
# scikit-learn's metrics refuse infinite scores.
_LEAST_MARGIN = -1e6
_LEAST_PROBABILITY = 1e-300


class TopicClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier of texts, dicts or stories, of which it reads only the title and the body.

    `y` is one label a story, of any type, or a matrix of 0 and 1 with one column a topic. The
    options are those of `lstc.train`, and None leaves one to it. Once fitted, `model_` is the
    `Model`, whose topics are the labels, or the columns' numbers, as text.
    """

    def __init__(
        self,
        method: MethodName = "auto",
        *,
        analysis: AnalysisLevel = "full",
        pipeline: str | os.PathLike[str] = DEFAULT_PIPELINE,
        encoder: str | None = None,
        precision: float | None = None,
        recall: float | None = None,
        always: bool | None = None,
        weighting: Weighting | None = None,
        inference: Inference | None = None,
        pos: bool | None = None,
        names: bool | None = None,
        selection: Selection | None = None,
        max_features: int | None = None,
        representation: Representation | None = None,
        substitution: Substitution | None = None,
        sentences: Sentences | None = None,
        first: int | None = None,
        kernel: Kernel | None = None,
        decay: float | None = None,
        cost: float | None = None,
        exact: bool | None = None,
    ) -> None:
        self.method = method
        self.analysis = analysis
        self.pipeline = pipeline
        self.encoder = encoder
        self.precision = precision
        self.recall = recall
        self.always = always
        self.weighting = weighting
        self.inference = inference
        self.pos = pos
        self.names = names
        self.selection = selection
        self.max_features = max_features
        self.representation = representation
        self.substitution = substitution
        self.sentences = sentences
        self.first = first
        self.kernel = kernel
        self.decay = decay
        self.cost = cost
        self.exact = exact

    def fit(self, X: Texts, y: ArrayLike) -> Self:
        stories, targets = _stories(X), _targets(y)
        if len(stories) != len(targets):
            raise ModelError(
                f"X has {len(stories)} stories and y has {len(targets)} rows; give one for each."
            )
        classes, truth = _indicators(targets) if targets.ndim == 2 else _one_hot(targets)
        topics = _topic_names(classes)
        examples = [
            story.model_copy(update={"source_topics": [topics[at] for at in np.flatnonzero(row)]})
            for story, row in zip(stories, truth, strict=True)
        ]
        options = {name: it for name, it in self.get_params().items() if it is not None}
        self.model_ = train(examples, **options)
        self.classes_, self.multilabel_ = classes, targets.ndim == 2
        return self

    def predict(self, X: Texts) -> NDArray[Any]:
        """Predict labels in the form of `y`. With one label a story, the likeliest is given."""
        margins, probabilities = self._scores(X)
        if self.multilabel_:
            return (margins > 0).astype(int)
        return np.asarray(self.classes_[probabilities.argmax(axis=1)])

    def predict_proba(self, X: Texts) -> Floats:
        """Probabilities, stories by `classes_`. With one label a story, each row adds up to 1."""
        return self._scores(X)[1]

    def decision_function(self, X: Texts) -> Floats:
        """Margins, above zero for an assigned topic; with one label a story, log-probabilities.

        Of two labels, scikit-learn expects only the second one's log-odds.
        """
        margins, probabilities = self._scores(X)
        if self.multilabel_:
            return margins
        logs = np.log(probabilities)
        return np.asarray(logs[:, 1] - logs[:, 0] if len(self.classes_) == 2 else logs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = tags.input_tags.dict = True
        tags.classifier_tags.multi_label = True
        return tags

    def _scores(self, texts: Texts) -> tuple[Floats, Floats]:
        """Margins and probabilities. A column of `y` with no example is never assigned."""
        check_is_fitted(self)
        model, stories = self.model_, _stories(texts)
        analyser = analyser_for(model.file, None)
        scores = model.score(list(analyser.analyse_corpus(stories)))
        columns = list(map(_topic_names(self.classes_).index, model.card.topics))
        shape = len(stories), len(self.classes_)
        margins, probabilities = np.full(shape, _LEAST_MARGIN), np.zeros(shape)
        margins[:, columns] = np.maximum(scores.margins, _LEAST_MARGIN)
        probabilities[:, columns] = np.maximum(scores.probabilities, _LEAST_PROBABILITY)
        if not self.multilabel_:
            probabilities /= probabilities.sum(axis=1, keepdims=True)
        return margins, probabilities


def _stories(texts: Any) -> list[Story]:
    if isinstance(texts, str | Mapping | Story):
        raise StoryError("X is one story; put it in a list.")
    if hasattr(texts, "columns"):  # To go through a data frame is to go through its header.
        texts = [dict(zip(texts.columns, row, strict=True)) for row in texts.to_numpy()]
    stories = []
    for at, item in enumerate(texts):
        try:
            stories.append(_story(item))
        except StoryError as error:
            raise StoryError(f"X[{at}]: {error}.") from None
    return stories


def _story(item: object) -> Story:
    """A story with only the item's text, so that no row is skipped for its status or language."""
    if isinstance(item, Story):
        item = {"title": item.title, "body": item.body}
    elif isinstance(item, str) or _is_missing(item):
        item = {"body": item}
    if not isinstance(item, Mapping):
        raise StoryError(f"give a text, a dict or a Story, not a {type(item).__name__}")
    record = {str(key): it for key, it in item.items() if field_named(str(key)) in _TEXT_FIELDS}
    if not record:
        raise StoryError("no key names its text; give it a 'title' or a 'body'")
    record = {key: it for key, it in record.items() if not (is_blank(it) or _is_missing(it))}
    text = {field: record[key] for field, key in field_keys(record).items()}
    return admit(text) if text else Story()


def _is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and np.isnan(value))


def _targets(y: Any) -> NDArray[Any]:
    # NumPy would make text of the 1 in [1, "a"], and refuses lists of unequal lengths.
    is_mixed = isinstance(y, list | tuple) and any(
        type(it) is not type(y[0]) or isinstance(it, list | tuple) for it in y
    )
    targets = y.toarray() if sparse.issparse(y) else np.asarray(y, object if is_mixed else None)
    if targets.ndim == 2 and targets.shape[1] == 1:
        return _targets(targets.ravel().tolist())
    if targets.ndim == 1 and not any(isinstance(it, list | set | tuple) for it in targets):
        return targets
    if targets.ndim == 2 and np.isin(targets, (0, 1)).all():
        return targets
    raise ModelError(
        "y is neither one label a story nor a matrix of 0 and 1; "
        "for several labels a story, use scikit-learn's MultiLabelBinarizer."
    )


def _indicators(matrix: NDArray[Any]) -> tuple[NDArray[Any], Flags]:
    return np.arange(matrix.shape[1]), matrix.astype(bool)


def _one_hot(labels: NDArray[Any]) -> tuple[NDArray[Any], Flags]:
    if any(map(_is_missing, labels.tolist())):
        raise ModelError("y has a missing label; leave that story out.")
    try:
        classes = np.unique(labels)
    except TypeError:  # Such as an Enum's members, which have no order.
        classes = np.array(list(dict.fromkeys(labels)), object)
    return classes, labels[:, None] == classes


def _topic_names(classes: NDArray[Any]) -> list[str]:
    """The labels as text, or their indexes if two would be equal as text, as 1 and "1" are."""
    names = list(map(str, classes))
    return names if len(set(names)) == len(names) else list(map(str, range(len(names))))
