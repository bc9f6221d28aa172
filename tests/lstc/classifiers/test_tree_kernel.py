import logging
import subprocess
import sys

import numpy as np
import pytest

import lstc
from lstc import ModelError, Story
from lstc.classifiers.decision import lead
from lstc.classifiers.tree_kernel import training
from tests.support import GRAIN, OIL


@pytest.fixture(scope="module")
def stories(corpus):
    return list(lstc.read_stories(corpus))


@pytest.mark.parametrize(
    "choices",
    [
        {"representation": "bag"},
        {"representation": "sequence"},
        {"representation": "syntax"},
        {"representation": "syntax", "kernel": "subtree", "decay": 0.4},
        {"representation": "syntax", "decay": 0.4},
        {"representation": "discourse", "exact": True},
        {"representation": "discourse", "substitution": "names"},
        {"representation": "discourse-bag", "first": 2},
    ],
    ids=str,
)
def test_top_score_wins_with_evidence(stories, choices):
    model = lstc.train(stories, **choices)
    assert model.card.method == "tree-kernel"
    results = lstc.classify(model, [Story(**GRAIN), Story(**OIL), Story(title="...")])
    assert [[it.topic for it in result.topics] for result in results] == [["grain"], ["crude"], []]
    best = results[0].topics[0].evidence[0]
    assert any(word in best.text for word in ("wheat", "harvest", "grain", "corn", "farmer"))
    assert best.kind == ("lemma" if "bag" in choices["representation"] else "fragment")


def test_story_may_have_several_topics(stories):
    first, last = stories[:15], stories[-15:]
    both = [
        Story(title=one.title, body=other.body, source_topics=["grain", "earn"])
        for one, other in zip(first, last, strict=True)
    ]
    model = lstc.train([*stories, *both, Story(title="Rare", source_topics=["rare"])], decay=0.001)
    assert {it.topic for it in lstc.classify(model, both[:1])[0].topics} == {"grain", "earn"}


def test_kernel_is_approximated_only_where_it_is_close(stories, caplog):
    caplog.set_level(logging.INFO)
    assert not lstc.train(stories, decay=0.001).card.settings["exact"]
    assert "off by at most 0.00" in caplog.text
    assert lstc.train(stories, decay=0.4).card.settings["exact"]


@pytest.mark.parametrize("choice", [{"decay": 0.4}, {"substitution": "names"}])
def test_choice_that_would_do_nothing_is_refused(stories, choice):
    with pytest.raises(lstc.ModelError, match="no use for"):
        lstc.train(stories, representation="bag", **choice)


def test_same_stories_give_the_same_model(stories):
    assert lstc.train(stories, method="tree-kernel").id == lstc.train(stories, cost=10).id


def test_linear_model_is_served_without_numba_or_scikit_learn(stories, tmp_path):
    lstc.train(stories, method="tree-kernel").save(tmp_path / "model")
    script = "import lstc, sys; lstc.load_model(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "model"], text=True)
    assert {"numba", "sklearn", "spacy"}.isdisjoint(loaded.split())


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"method": "lstc", "decay": 0.1}, "decay is for the method tree-kernel"),
        ({"method": "tree-kernel", "weighting": "iwf"}, "weighting is for the method lstc"),
        ({"decay": 0}, "decay"),
        ({"decay": float("nan")}, "decay"),
        ({"method": "magic"}, "no method"),
        ({"exact": True}, "up to 10 stories"),
    ],
)
def test_bad_choices_are_explained(stories, monkeypatch, choices, cause):
    monkeypatch.setattr(training, "MAX_EXACT_STORIES", 10)
    with pytest.raises(ModelError, match=cause):
        lstc.train(stories, **choices)


def test_exactly_one_topic_leads():
    margins = lead(np.array([[-3.0, -1, -2], [1, 1, 0]]))
    assert margins == pytest.approx(np.array([[-2, 1, -1], [0, 0, -1]]), abs=1e-9)
    assert (margins > 0).sum(axis=1).tolist() == [1, 1]
