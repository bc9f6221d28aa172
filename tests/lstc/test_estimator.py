import enum
import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import lstc
from lstc import ModelError, Story, StoryError, TopicClassifier
from tests.support import GRAIN, OIL

Desk = enum.Enum("Desk", ["grain", "crude", "earn"])


@pytest.fixture(scope="module")
def texts(corpus):
    return [f"{story.title}. {story.body}" for story in lstc.read_stories(corpus)]


@pytest.fixture(scope="module")
def labels(corpus):
    return [story.source_topics[0] for story in lstc.read_stories(corpus)]


@pytest.fixture(scope="module")
def fitted(texts, labels):
    return TopicClassifier().fit(texts, labels)


def test_it_reads_texts_dicts_and_stories(fitted):
    given = [
        GRAIN["body"],
        np.str_(OIL["body"]),
        {"Headline": OIL["title"], "text": float("nan"), "topics": ["earn"]},
        Story(**GRAIN, language="fr", status="withheld"),
    ]
    assert fitted.predict(given).tolist() == ["grain", "crude", "crude", "grain"]


@pytest.mark.parametrize("method", ["svm", "lstc", "tree-kernel"])
def test_even_a_blank_text_gets_the_best_label(texts, labels, method):
    estimator = TopicClassifier(method).fit([*texts, "", " "], [*labels, "earn", "grain"])
    given = ["", " \n", None, {"title": ""}, Story(), "Zebras yawn", texts[0]]
    probabilities, decisions = estimator.predict_proba(given), estimator.decision_function(given)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert np.isfinite(decisions).all()
    assert (estimator.classes_[decisions.argmax(axis=1)] == estimator.predict(given)).all()
    assert estimator.predict([""]).shape == (1,)
    assert estimator.predict([]).shape == (0,)


@pytest.mark.parametrize(
    "classes", [(10, 2, -1), (0.5, 1.5, 2.0), (True, False, False), (1, "1", ""), tuple(Desk)]
)
def test_labels_come_back_as_they_were_given(texts, labels, classes):
    y = [dict(zip(Desk.__members__, classes, strict=True))[label] for label in labels]
    assert TopicClassifier().fit(texts, y).predict(texts).tolist() == y


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, np.ndarray.tolist])
def test_indicator_matrix_may_have_an_empty_column(texts, labels, form):
    y = np.array([[it == "grain", False, it != "earn"] for it in labels], int)
    estimator = TopicClassifier().fit(texts, form(y))
    assert estimator.classes_.tolist() == [0, 1, 2]
    assert (estimator.predict(texts) == y).all()
    assert ((estimator.decision_function(texts) > 0) == y).all()
    assert not estimator.predict_proba(texts)[:, 1].any()
    assert not estimator.predict([""]).any()


def test_two_labels_are_cross_validated_in_a_pipeline(texts, labels):
    pipeline = make_pipeline(FunctionTransformer(np.char.lower), TopicClassifier())
    y = np.array(labels) == "grain"
    assert cross_val_score(pipeline, texts, y, cv=3, scoring="roc_auc").min() > 0.9


def test_grid_search_sets_its_options(texts, labels):
    grid = [{"selection": ["df"], "max_features": np.array([1])}, {"method": ["svm"]}]
    search = GridSearchCV(TopicClassifier(), grid, cv=2, error_score="raise").fit(texts, labels)
    assert search.best_estimator_.model_.card.method == "svm"


def test_pickle_holds_the_models_own_bytes_and_a_clone_is_unfitted(fitted, texts):
    assert fitted.model_.file.content in (pickled := pickle.dumps(fitted))
    assert (pickle.loads(pickled).predict_proba(texts) == fitted.predict_proba(texts)).all()
    with pytest.raises(NotFittedError):
        clone(fitted).predict(texts)


@pytest.mark.parametrize(
    ("given", "y", "error", "message"),
    [
        ("wheat", ["a"], StoryError, "put it in a list"),
        (["wheat", 7], ["a", "b"], StoryError, r"X\[1\]: give a text"),
        ([{"copy": "wheat"}], ["a"], StoryError, "no key names its text"),
        (["wheat", "oil"], ["a"], ModelError, "one for each"),
        (["wheat", "oil"], ["a", None], ModelError, "missing label"),
        (["wheat", "oil"], [["a"], ["a", "b"]], ModelError, "MultiLabelBinarizer"),
        (["wheat", "oil"], [["a", "c"], ["a", "b"]], ModelError, "MultiLabelBinarizer"),
    ],
)
def test_mistake_names_its_remedy(given, y, error, message):
    with pytest.raises(error, match=message):
        TopicClassifier().fit(given, y)
