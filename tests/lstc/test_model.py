import io
import json
import random
import zipfile

import numpy as np
import pytest

import lstc
from lstc import Model, ModelError, Story
from lstc.lexicon import Entry, Lexicon
from tests.support import GRAIN, OIL


def with_member(model, path, data):
    old = zipfile.ZipFile(io.BytesIO(model.file.content))
    with zipfile.ZipFile(content := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, data if name == path else old.read(name))
    return content.getvalue()


def test_topics_come_with_scores_and_evidence(model):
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
        return Lexicon([Entry(text="zorp", lemma=lemma, pos="NOUN")], version=7)

    model = lstc.train(lstc.read_stories(corpus), lexicon=lexicon("wheat"))
    (own,) = lstc.classify(model, [Story(title="the zorp")])
    (overlaid,) = lstc.classify(model, [Story(title="the zorp")], lexicon=lexicon("barrel"))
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


def test_newer_format_asks_for_an_upgrade(model):
    with pytest.raises(ModelError, match=r"format 2.*upgrade"):
        Model(with_member(model, "manifest.json", json.dumps({"format": 2})), "m")


def test_pickled_array_is_refused(model):
    np.save(pickled := io.BytesIO(), np.array([{}], dtype=object))
    with pytest.raises(ModelError, match="damaged"):
        Model(with_member(model, "classifier/feature_weights.npy", pickled.getvalue()), "m")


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
