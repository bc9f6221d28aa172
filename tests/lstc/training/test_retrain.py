"""Which examples a retrained model gets, and when it counts as worse."""

import numpy as np
import pytest

import lstc
from lstc.data.correction import Correction
from lstc.data.lexicon import Entry, Lexicon
from lstc.data.story import Story
from lstc.linguistics.encoder import choose_encoder
from lstc.training.retrain import Comparison, ExampleUpdate, Retrainer
from tests.conftest import VOCABULARY
from tests.support import SPACE, stories_on


def corrected(story, *topics):
    return Correction(story=Story(**story), topics=topics, added=topics)


def retrained(model, corrections):
    return Retrainer(model.file).train(ExampleUpdate.of(model.file, corrections).after)


@pytest.fixture(scope="module")
def corrections():
    return [corrected(story, "space") for story in stories_on(SPACE, 4)]


@pytest.fixture(scope="module")
def upgraded(model, corrections):
    return retrained(model, corrections)


def test_correction_is_learnt_once(upgraded, corrections):
    again = ExampleUpdate.of(upgraded.file, corrections)
    assert (upgraded.card.examples, len(again.after), again.new, again.withdrawn) == (49, 49, [], 0)


def test_second_correction_replaces_the_first_and_a_kill_removes_it(upgraded, corrections):
    killed = corrected({"id": corrections[0].story.id, "status": "canceled"}, "space")
    second = corrected(corrections[1].story.to_record(), "earn")
    update = ExampleUpdate.of(upgraded.file, [killed, second, *corrections[2:]])
    assert (len(update.before), len(update.after), update.withdrawn) == (48, 48, 1)
    assert [story.source_topics for story in update.new] == [["earn"]]


def test_original_example_gives_way_to_its_own_text_and_not_to_its_id(model):
    first, second = model.file.examples()[:2]
    same_text = corrected({"id": "wire-1", "title": first.title, "body": first.body}, "earn")
    same_id = corrected({"id": second.id, "title": "Another story"}, "earn")
    after = ExampleUpdate.of(model.file, [same_text, same_id]).after
    assert (first in after, second in after, len(after)) == (False, True, 46)


def test_corrections_from_another_deployment_stay(upgraded):
    assert ExampleUpdate.of(upgraded.file, []).after == upgraded.file.examples()


def test_only_an_editor_brings_in_a_topic(model):
    mixed = Correction(story=Story(title="A"), topics=["old", "space", "earn"], added=["space"])
    foreign = Correction(story=Story(title="B"), topics=["old"], added=[])
    (example,) = ExampleUpdate.of(model.file, [mixed, foreign]).new
    assert example.source_topics == ["earn", "space"]


def test_what_a_rejected_model_learnt_is_held_back_in_later_versions_too(
    model, upgraded, corrections
):
    revised = corrected({"id": corrections[0].story.id, "title": "Revised"}, "space")
    fresh = corrected({"id": "fresh", "title": "Fresh"}, "earn")
    update = ExampleUpdate.of(model.file, [revised, *corrections[1:], fresh], [upgraded.file])
    assert ([story.id for story in update.new], update.held_back) == (["fresh"], 4)


def test_new_topic_passes_and_wrong_corrections_do_not(model, corrections):
    retrainer = Retrainer(model.file)
    good = retrainer.compare(ExampleUpdate.of(model.file, corrections))
    assert (good.stories, good.has_fallen) == (45, False)
    wrong = [corrected(story, "crude") for story in stories_on(VOCABULARY["grain"], 25)]
    bad = retrainer.compare(ExampleUpdate.of(model.file, wrong))
    assert (bad.before, bad.has_fallen) == (good.before, True)


def test_model_with_no_examples_is_measured_on_the_corrections(corrections, tmp_path, monkeypatch):
    monkeypatch.delenv("TREVI_ENCODER")
    if choose_encoder(None, "en") is None:
        pytest.skip("needs the embeddings extra, and the Hugging Face Hub or its cache")
    (file := tmp_path / "topics.csv").write_text("topic,parent\nsport,\nfarming,\n")
    live = lstc.train(taxonomy=file)
    comparison = Retrainer(live.file).compare(ExampleUpdate.of(live.file, corrections))
    assert (comparison.before, comparison.after, comparison.has_fallen) == (0, 1, False)
    card = retrained(live, corrections).card
    assert (card.method, card.topics) == ("definitions", ["farming", "space", "sport"])


def test_two_examples_are_too_few_to_compare_on(model, corrections):
    tiny = lstc.train(model.file.examples()[14:16])
    assert Retrainer(tiny.file).compare(ExampleUpdate.of(tiny.file, corrections)) is None


@pytest.mark.parametrize(
    ("stories", "lost", "has_fallen", "topics"),
    [
        (40, range(2), False, []),  # Chance.
        (2_000, range(15), False, []),  # Certain, and slight.
        (2_000, range(100), True, []),
        (2_000, range(1_988, 2_000), True, ["rare"]),
    ],
)
def test_a_fall_must_be_more_than_slight_and_more_than_chance(stories, lost, has_fallen, topics):
    is_rare = np.arange(stories) >= stories - 15
    truth = np.column_stack([~is_rare, is_rare])
    after = truth.copy()
    after[lost] = False
    comparison = Comparison.of(truth, after, truth, ["common", "rare"])
    assert (comparison.has_fallen, comparison.fallen_topics) == (has_fallen, topics)


@pytest.mark.parametrize(
    "choices",
    [{"precision": 0.9}, {"weighting": "iwf", "names": True}, {"representation": "bag", "cost": 2}],
)
def test_method_settings_taxonomy_and_lexicon_carry_over(corpus, corrections, choices):
    own, overlay = (Entry(kind="term", text=text) for text in ("crude oil", "launch pad"))
    live = lstc.train(lstc.read_stories(corpus), separator="/", lexicon=Lexicon([own]), **choices)
    examples = ExampleUpdate.of(live.file, corrections).after
    model = Retrainer(live.file, Lexicon([overlay])).train(examples)
    assert (model.card.method, model.card.settings) == (live.card.method, live.card.settings)
    assert model.file.taxonomy == live.file.taxonomy
    assert list(model.file.lexicon.of_kinds("term")) == [own, overlay]
