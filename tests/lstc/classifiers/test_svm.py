"""The methods svm and auto."""

import logging
import math
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lstc
from lstc import Story
from lstc.classifiers.decision import cut_for
from lstc.classifiers.svm.config import SvmConstants
from lstc.classifiers.svm.features import FeatureFinder
from lstc.classifiers.svm.relevance import RelevanceMachines, relevances
from lstc.classifiers.svm.stacking import signals, stack
from lstc.classifiers.svm.vectorizer import Vectorizer
from lstc.linguistics.analyser import Analyser
from lstc.linguistics.batch import Batch
from lstc.util.arrays import Sparse
from tests.conftest import VOCABULARY
from tests.support import GRAIN, OIL, parsed


@pytest.fixture(scope="module")
def stories(corpus):
    return list(lstc.read_stories(corpus))


@pytest.fixture(scope="module")
def svm(stories):
    return lstc.train(stories, method="svm")


@pytest.fixture(scope="module")
def noisy():
    """Stories on one topic or two, of which every fifth has a word of another."""
    chance = random.Random(2)

    def story(number):
        topics = chance.sample(sorted(VOCABULARY), chance.choice([1, 1, 2]))
        said = topics + [chance.choice(sorted(VOCABULARY))] * (number % 5 == 0)
        words = [chance.choice(VOCABULARY[topic]) for topic in said]
        return Story(id=str(number), body=f"The {' and the '.join(words)}.", source_topics=topics)

    return [story(number) for number in range(400)]


def topics_of(model, *stories):
    results = lstc.classify(model, [Story(**story) for story in stories])
    return [[topic.topic for topic in result.topics] for result in results]


def test_features_are_named_by_their_kind():
    text = (
        "Prices price NOUN 2 nsubj\nrise rise VERB 0 ROOT\nin in ADP 2 prep\nRome Rome PROPN 3 pobj"
    )
    name = {"start": 3, "end": 4, "text": "Rome", "type": "GPE"}
    batch = Batch.of([parsed(text, headline_length=1, names=[name])])
    assert set(*FeatureFinder(SvmConstants()).bags(batch)) == {
        *(f"{kind}:{word}" for kind in ("lemma", "lead") for word in ("price", "rise", "rome")),
        *("headline:price", "pair:price rise", "name:rome"),
    }


def test_vector_is_as_worked_out_by_hand_and_unknown_words_shorten_it():
    bags = [Counter({"lemma:a": 2, "lemma:b": 1, "name:c": 1}), Counter({"lemma:a": 1})]
    vectorizer, vectors = Vectorizer.learn(bags, SvmConstants())
    a, b, whole = 1 + math.log(2), 1 + math.log(3 / 2), math.hypot(1, 0.3)
    expected = np.array([a / math.hypot(a, b), b / math.hypot(a, b), 0.3]) / whole
    assert vectors.toarray()[0] == pytest.approx(expected)
    strange = vectorizer.vectors([parsed("a a NOUN 0 ROOT\nnew new NOUN 1 dep")])
    lemma, spaces = 1 / math.hypot(1, 1 + math.log(3)), math.hypot(1, 0.8, 0.5)  # Pair and lead.
    assert strange.sum() == pytest.approx(lemma / spaces)


def test_two_sparse_products_give_what_reweighing_for_each_topic_would():
    chance = np.random.default_rng(0)
    dense, labels = (
        chance.random((30, 8)) * (chance.random((30, 8)) < 0.5),
        chance.random((30, 3)) < 0.3,
    )
    dense[:, 0] += 0.1
    vectors = Sparse(dense / np.linalg.norm(dense, axis=1, keepdims=True))
    machines = RelevanceMachines.fit(vectors, labels)
    for topic, members in enumerate(labels.T):
        weighed = vectors.toarray() * (relevance := relevances(vectors, members))
        weighed /= np.linalg.norm(weighed, axis=1, keepdims=True)
        expected = weighed @ (machines.weights.toarray()[:, topic] / relevance)
        found = machines.decisions(vectors, machines.lengths(vectors))[:, topic]
        assert found == pytest.approx(expected + machines.intercepts[topic], abs=1e-5)


def test_relevance_is_as_worked_out_by_hand():
    vectors = Sparse(np.array([[1.0, 1, 0], [1, 0, 0], [0, 1, 1], [0, 1, 0]]))
    assert relevances(vectors, np.array([True, True, False, False])) == pytest.approx(
        [1 + math.log(5), 1, 1]
    )


@given(st.integers(0, 1_000))
def test_higher_score_never_lowers_a_topics_odds_however_misleading_the_folds(seed):
    chance = np.random.default_rng(seed)
    labels = np.eye(3, dtype=bool)[[0, 0, 0, 0, 1, 1, 2, 2]]
    views = [chance.normal(size=labels.shape) - 2 * labels for _ in range(2)]
    curve, raised = stack(views, labels), [view + np.array([0, 0, 0.5]) for view in views]
    assert (curve.log_odds(signals(raised))[:, 2] >= curve.log_odds(signals(views))[:, 2]).all()
    assert (stack(views[:1], labels, hints=views[1:]).slopes[-1] >= 0).all()


def test_evidence_is_each_words_exact_share(svm):
    analysis = Analyser.for_pipeline("en_core_web_sm", None).analyse(Story(body="wheat, the corn"))
    classifier, column = svm.classifier, svm.card.topics.index("grain")
    vectors = classifier.vectorizer.vectors([analysis])
    lengths = classifier.machines.lengths(vectors)

    def odds(word):
        kept = Sparse(
            vectors * np.array([it.endswith(f":{word}") for it in classifier.vectorizer.features])
        )
        views = (
            (kept @ classifier.machines.weights).toarray() / lengths,
            (kept @ classifier.profiles).toarray(),
        )
        return classifier.combiner.gains()[:2, column] @ np.array(views)[:, 0, column]

    (grain,) = svm.identify([analysis])[0].topics
    shares = {word: odds(word) / (odds("wheat") + odds("corn")) for word in ("wheat", "corn")}
    assert {it.text: it.weight for it in grain.evidence} == pytest.approx(shares, abs=1e-3)


def test_story_unlike_any_in_training_gets_no_topic(svm):
    strange = {"title": "Violinist thrills audience", "body": "Officials praised her sonata."}
    assert topics_of(svm, GRAIN, OIL, strange, {"title": "?"}) == [["grain"], ["crude"], [], []]


def test_always_gives_even_a_strange_story_a_topic(stories):
    strange = {"title": "Violinist thrills audience", "body": "Officials praised her sonata."}
    assert [
        len(it) for it in topics_of(lstc.train(stories, always=True), strange, {"title": "?"})
    ] == [1, 0]


def test_one_example_a_topic_is_enough():
    examples = [Story(**GRAIN, source_topics=["grain"]), Story(**OIL, source_topics=["crude"])]
    assert topics_of(lstc.train(examples), GRAIN, OIL) == [["grain"], ["crude"]]


def test_auto_knows_one_topic_a_story_from_several(stories, noisy, caplog):
    caplog.set_level(logging.INFO)
    both = {"body": "The wheat and the refinery."}
    assert len(topics_of(lstc.train(stories), both)[0]) == 1
    assert "one topic each. In cross-validation" in caplog.text
    assert sorted(topics_of(lstc.train(noisy), both)[0]) == ["crude", "grain"]


def test_precision_or_recall_can_be_asked_for(noisy):
    sure, eager = (
        lstc.evaluate(lstc.train(noisy[:300], **aim), noisy[300:])
        for aim in ({"precision": 0.99}, {"recall": 1})
    )
    assert sure.micro_precision > 0.96 > eager.micro_precision
    assert eager.micro_recall > 0.96 > sure.micro_recall
    with pytest.raises(lstc.ModelError, match="ask for one"):
        lstc.train(noisy, precision=0.9, recall=0.9)


def test_aim_out_of_reach_is_said_and_the_nearest_is_taken(caplog):
    assert (
        0 < cut_for(np.array([3.0, 2, 1, 0]), np.array([False, True, True, False]), 0.9, None) < 1
    )
    assert "taking 0.667" in caplog.text


def test_root_of_every_example_does_not_make_a_strange_story_familiar(stories):
    rooted = [
        it.model_copy(update={"source_topics": [f"news/{it.source_topics[0]}"]}) for it in stories
    ]
    strange = {"title": "Violinist thrills audience", "body": "Officials praised her sonata."}
    grain, none = topics_of(lstc.train(rooted, separator="/", method="svm"), GRAIN, strange)
    assert (sorted(grain), none) == (["news", "news/grain"], [])


def test_story_scores_the_same_alone_and_in_a_batch(svm, stories):
    assert [lstc.classify(svm, [it])[0] for it in stories[:5]] == lstc.classify(svm, stories)[:5]
