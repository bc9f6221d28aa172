from collections import Counter

import pytest

from lstc import read_stories
from lstc.formats.vocabularies.taxonomies import read_taxonomy
from tests.support import as_offline, records, trevi
from trevi.starter import CORPUS, SAMPLE_WIRE, TOPICS

LABELS = {code: it.label for code, it in read_taxonomy(TOPICS, "en").concepts.items()}


def test_corpus_is_even_over_the_17_topics_and_apart_from_the_demo():
    corpus, wire = list(read_stories(*CORPUS)), list(read_stories(SAMPLE_WIRE))
    assert Counter(story.source_topics[0] for story in corpus) == dict.fromkeys(LABELS, 170)
    assert len(LABELS) == 17
    assert {story.title for story in corpus}.isdisjoint(story.title for story in wire)
    assert {story.body for story in corpus}.isdisjoint(story.body for story in wire)


@pytest.mark.acceptance
def test_demo_delivers_the_sample_wire_as_classify_tags_it():
    served = records(trevi("demo").stdout)
    assert as_offline(served) == records(trevi("classify", SAMPLE_WIRE).stdout)
    first_topics = [(it["topics"][0], it["source_topics"]) for it in served if it["topics"]]
    assert sum(topic["topic"] in given for topic, given in first_topics) >= 0.8 * len(served) > 0
    assert all(topic["label"] == LABELS[topic["topic"]] for topic, _ in first_topics)
