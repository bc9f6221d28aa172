"""A real transformer's names, offline and served."""

import importlib.util
import json

import pytest

import lstc
from lstc.data.story import Story
from lstc.errors import PipelineError
from lstc.linguistics.names import transformer
from lstc.linguistics.names.transformer import Transformer, locate
from lstc.models.analyser import analyser_for
from tests.support import as_offline, lines, records, trevi

pytestmark = [
    pytest.mark.acceptance,
    pytest.mark.skipif(
        not all(map(importlib.util.find_spec, ("torch", "transformers"))),
        reason="the names extra is not installed",
    ),
]

BERT = "dslim/bert-base-NER"
YUKOS = {
    "id": "yukos",
    "title": "YUKOS RAISES OIL OUTPUT IN SIBERIA",
    "body": "Yukos pumped more oil in Siberia, Mikhail Khodorkovsky told Russian reporters.",
}
NAMES = [
    ("YUKOS", "ORG"),
    ("SIBERIA", "LOC"),
    ("Yukos", "ORG"),
    ("Siberia", "LOC"),
    ("Mikhail Khodorkovsky", "PERSON"),
    ("Russian", "MISC"),
]


def found(analysis):
    return [(it.text, it.type) for it in analysis.recognised]


@pytest.fixture(scope="module")
def analyser(model):
    return analyser_for(model.file, None, BERT)


@pytest.mark.parametrize("level", ["full", "tags", "fast"])
def test_it_adds_names_and_changes_nothing_else(corpus, level):
    model = lstc.train(lstc.read_stories(corpus), method="lstc", analysis=level)
    story = Story(**YUKOS)
    analysis = analyser_for(model.file, None, BERT).analyse(story)
    assert found(analysis) == NAMES
    plain = analyser_for(model.file, None).analyse(story)
    assert analysis.model_copy(update={"recognised": None}) == plain
    (named,), (unnamed,) = lstc.classify(model, [story], names=BERT), lstc.classify(model, [story])
    assert named.topics == unnamed.topics


def test_a_fast_model_learns_its_names_from_it(tmp_path):
    stories = [YUKOS | {"id": str(at), "topics": [f"t{at % 2}"]} for at in range(4)]
    arguments = "--analysis", "fast", "--method", "lstc", "--names", BERT, "-o", tmp_path / "m"
    trevi("train", "-", *arguments, input=lines(stories))
    (result,) = lstc.classify(lstc.load_model(tmp_path / "m"), [Story(**YUKOS)])
    # The pipeline misses the headline's names, and has another word for a place.
    assert [(it.text, it.type) for it in result.entities][:2] == [("Yukos", "ORG"), NAMES[3]]


def test_second_run_loads_no_transformer(analyser):
    stories = [Story(**YUKOS), Story(title="\u200d"), Story(title="[SEP] Ask Angela Merkel [MASK]")]
    first = list(analyser.analyse_corpus(stories))
    assert first == analyser.analyse_batch(stories)
    plain = [it.model_copy(update={"recognised": None}) for it in first]
    assert list((fresh := Transformer(BERT)).recognise_corpus(plain)) == first
    assert "_network" not in vars(fresh)


def test_long_story_is_read_in_windows_and_its_end_left_to_the_pipeline(analyser, monkeypatch):
    story = Story(title="Talks", body="Angela Merkel flew to Paris for more talks. " * 80)
    expected = [("Angela Merkel", "PERSON"), ("Paris", "LOC")] * 80
    assert found(analyser.analyse(story)) == expected
    for most in range(20, 30):  # So that the cut falls at each place in the sentence.
        monkeypatch.setattr(transformer, "MAX_PIECES", most)
        assert found(analyser.analyse(story)) == expected


def test_model_that_recognises_no_names_is_refused(tmp_path):
    for file in locate(BERT).iterdir():
        (tmp_path / file.name).symlink_to(file)
    config = json.loads((file := tmp_path / "config.json").read_text())
    file.unlink()
    config["id2label"] = {str(at): f"LABEL_{at}" for at in range(len(config.pop("label2id")))}
    file.write_text(json.dumps(config))
    with pytest.raises(PipelineError, match="not trained to recognise names"):
        Transformer(str(tmp_path)).load()


def test_served_results_are_those_of_classify(own_cluster, model_file):
    own_cluster.run("up", "--model", model_file, "--port", 0, "--names", BERT)
    assert own_cluster.status()["names"] == {"en": f"{BERT}@{locate(BERT).name}"}
    own_cluster.run("feed", "-", input=lines([YUKOS]))
    served = records(own_cluster.run("subscribe", "--from-start", "--count", 1).stdout)
    offline = trevi("classify", "--model", model_file, "--names", BERT, "-", input=lines([YUKOS]))
    assert as_offline(served) == records(offline.stdout)
    assert ("Yukos", "ORG") in [(it["text"], it["type"]) for it in served[0]["entities"]]
