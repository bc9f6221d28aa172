import io
import json
import random
import zipfile
from typing import get_args

import numpy as np
import pytest

import lstc
from lstc import Model, ModelError, Story
from lstc.classifiers.profile.config import Inference, Selection, Weighting
from lstc.data.lexicon import Entry, Lexicon
from lstc.models.migrations import FORMAT
from lstc.offline import Tagger
from tests.support import GRAIN, OIL


def with_member(model, path, data):
    old = zipfile.ZipFile(io.BytesIO(model.file.content))
    with zipfile.ZipFile(content := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, data if name == path else old.read(name))
    return content.getvalue()


def test_topics_come_with_scores_and_evidence(corpus):
    model = lstc.train(lstc.read_stories(corpus), method="lstc")
    grain, oil = lstc.classify(model, [Story(**GRAIN), Story(**OIL)])
    assert [[topic.topic for topic in it.topics] for it in (grain, oil)] == [["grain"], ["crude"]]
    assert 0.5 < grain.topics[0].score < 1
    weights = [clue.weight for clue in grain.topics[0].evidence]
    assert weights == sorted(weights, reverse=True)
    assert sum(weights) == pytest.approx(1, abs=0.001)  # The story has just five such words.
    assert "wheat/NOUN" in [clue.text for clue in grain.topics[0].evidence]


def test_story_with_no_known_word_gets_no_topic(model):
    assert lstc.classify(model, [Story(title="Zebras yawn")])[0].topics == []


def test_kills_and_other_languages_pass_untagged_and_in_order(model):
    stories = [Story(id="1", status="canceled"), Story(**GRAIN), Story(**GRAIN, language="fr-BE")]
    kill, english, french = lstc.classify(model, stories)
    assert (kill.event, english.model, french.topics) == ("kill", model.id, [])
    assert "'fr'" in french.reason


def test_same_training_gives_the_same_file_and_it_keeps_its_examples(model, model_file, corpus):
    stories = list(lstc.read_stories(corpus))
    assert lstc.train(stories).file.content == model_file.read_bytes()
    assert lstc.load_model(model_file).file.examples() == stories


def test_model_embeds_its_lexicon_and_a_deployment_overlays_it(corpus):
    def lexicon(lemma):
        return Lexicon([Entry(kind="lemma", text="zorp", lemma=lemma, pos="NOUN")], version=7)

    model = lstc.train(lstc.read_stories(corpus), lexicon=lexicon("wheat"))
    (own,) = lstc.classify(model, [Story(title="the zorp")])
    (overlaid,) = Tagger(model, lexicon("barrel")).classify([Story(title="the zorp")])
    assert (own.topics[0].topic, own.lexicon) == ("grain", 0)
    assert (overlaid.topics[0].topic, overlaid.lexicon) == ("crude", 7)


def test_topic_that_the_model_lacks_counts_as_missed(model):
    stories = [Story(**GRAIN, source_topics=["grain", "ship"])]
    evaluation = lstc.evaluate(model, stories)
    assert (evaluation.micro_precision, evaluation.micro_recall) == (1, 0.5)


def test_one_topic_can_be_learnt_against_stories_with_none(corpus):
    stories = [
        story.model_copy(update={"source_topics": [t for t in story.source_topics if t == "grain"]})
        for story in lstc.read_stories(corpus)
    ]
    grain, oil = lstc.classify(lstc.train(stories), [Story(**GRAIN), Story(**OIL)])
    assert (len(grain.topics), len(oil.topics)) == (1, 0)


def test_two_stories_are_enough_to_train():
    model = lstc.train([Story(**GRAIN, source_topics=["a"]), Story(**OIL, source_topics=["b"])])
    assert [topic.topic for topic in lstc.classify(model, [Story(**OIL)])[0].topics] == ["b"]


@pytest.mark.parametrize(
    ("topics", "cause"), [([None, None], "has a topic"), ([["a"], ["a"]], "nothing to tell apart")]
)
def test_corpus_that_teaches_nothing_is_refused(topics, cause):
    with pytest.raises(ModelError, match=cause):
        lstc.train([Story(**GRAIN, source_topics=labels) for labels in topics])


@pytest.mark.parametrize("weighting", get_args(Weighting))
@pytest.mark.parametrize("inference", get_args(Inference))
def test_every_pairing_works_and_story_by_story_as_in_a_batch(corpus, weighting, inference):
    stories = list(lstc.read_stories(corpus))
    model = lstc.train(stories[::2], weighting=weighting, inference=inference)
    assert lstc.evaluate(model, stories[1::2]).micro_f1 > 0.9
    assert lstc.classify(model, stories[:3]) == [
        lstc.classify(model, [it])[0] for it in stories[:3]
    ]


def test_pcut_shares_out_a_whole_batch_when_asked(corpus):
    tagger = Tagger(lstc.train(lstc.read_stories(corpus), inference="pcut"))
    stories = [story for story in lstc.read_stories(corpus) if story.source_topics == ["grain"]]

    def on_grain(results):
        return sum(topic.topic == "grain" for result in results for topic in result.topics)

    assert on_grain(tagger.classify(stories)) == 15
    assert on_grain(tagger.classify(stories, whole_batch=True)) == 5  # A third, as in training.


@pytest.mark.parametrize("selection", get_args(Selection))
def test_selection_keeps_that_many_features(corpus, selection):
    model = lstc.train(lstc.read_stories(corpus), selection=selection, max_features=9)
    assert 0 < (model.classifier.profiles.feature_weights > 0).sum() <= 9


def test_pre_analysis_chooses_only_what_is_left_open_and_says_why(corpus, caplog):
    with caplog.at_level("INFO"):
        model = lstc.train(lstc.read_stories(corpus), inference="scut")
    assert model.card.settings["inference"] == "scut"
    assert f"Chose {model.card.settings['weighting']} with scut" in caplog.text
    assert "rds" not in caplog.text


def test_term_that_the_model_never_saw_counts_through_its_words(corpus):
    model = lstc.train(lstc.read_stories(corpus), method="lstc")
    lexicon, story = (
        Lexicon([Entry(kind="term", text="wheat harvest")]),
        Story(title="a wheat harvest"),
    )
    (plain,), (with_term,) = lstc.classify(model, [story]), Tagger(model, lexicon).classify([story])
    assert (with_term.terms, with_term.topics) == (["wheat harvest"], plain.topics)

    examples = [*lstc.read_stories(corpus), Story(**GRAIN, source_topics=["grain"])]
    retrained = lstc.train(examples, lexicon=lexicon, inference="rcut")
    (clue,) = lstc.classify(retrained, [story])[0].topics[0].evidence
    assert (clue.kind, clue.text) == ("term", "wheat harvest/NOUN")


def test_newer_format_asks_for_an_upgrade(model):
    with pytest.raises(ModelError, match=rf"format {FORMAT + 1}.*upgrade"):
        Model(with_member(model, "manifest.json", json.dumps({"format": FORMAT + 1})), "m")


@pytest.mark.parametrize(
    "change",
    [
        {"shares": {"lemma": 1, "pair": 1, "lead": 1, "headline": 1, "name": 1}},
        {"lead_tokens": 8},
        {"stop_pos": []},
    ],
)
def test_scores_follow_the_constants_in_the_file(model, change):
    constants = json.dumps(model.classifier.constants.to_record() | change)
    changed = Model(with_member(model, "classifier/constants.json", constants), "m")
    before, after = (lstc.classify(it, [Story(**GRAIN)])[0].topics for it in (model, changed))
    assert before != after


def test_pickled_array_is_refused(model):
    np.save(pickled := io.BytesIO(), np.array([{}], dtype=object))
    with pytest.raises(ModelError, match="damaged"):
        Model(with_member(model, "classifier/idf.npy", pickled.getvalue()), "m")


def test_damage_is_refused_or_harmless(model):
    chance, refused = random.Random(0), 0
    expected = lstc.classify(model, [Story(**GRAIN)])[0].topics
    for _ in range(100):
        content = bytearray(model.file.content)
        content[chance.randrange(len(content))] ^= 0xFF
        try:
            damaged = Model(bytes(content), "m")
        except ModelError:
            refused += 1
        else:
            assert lstc.classify(damaged, [Story(**GRAIN)])[0].topics == expected
    assert refused > 50
