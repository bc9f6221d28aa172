import pytest

import lstc
from lstc import ModelError, Story, TreviError
from lstc.data.taxonomy import Concept, Taxonomy
from lstc.formats.vocabularies.taxonomies import read_taxonomy
from tests.support import GRAIN

TURTLE = """
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix : <http://example.org/topics/> .
:goods a skos:Concept ; skos:notation "goods" ; skos:narrower :grain .
:grain a skos:Concept ; skos:notation "grain" ; skos:prefLabel "cereals"@en, "cereais"@pt .
:rye a skos:Concept ; skos:broader :grain ; <http://www.w3.org/2002/07/owl#deprecated> true .
"""


@pytest.fixture
def read(tmp_path):
    def read(content, name="topics.csv", language="en"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_taxonomy(tmp_path / name, language)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "topic,parent\ncafé,crops\ntea,crops\ncrops,goods\n",
        "Our topics\n\n Parent ;CHILD;\ncrops; café ;\n;;\ncrops;tea\ngoods;crops".encode("cp1252"),
        "code\tbroader\r\ncafé\tcrops\r\ntea\tcrops\r\ncrops\tgoods\r\n".encode("utf-16"),
        "café,crops\ntea,crops\ncrops,goods\n".encode("utf-8-sig"),
        "topic,parent\ncafe\u0301,Crops\ntea,CROPS\ncrops,goods\n",
    ],
)
def test_table_as_people_save_it(read, content):
    for label in ("café", "CAFE\u0301"):
        assert read(content).topics_for([label]) == ["café", "crops", "goods"]


def test_parent_is_one_topic_however_it_is_spelt(read):
    taxonomy = read("code,parent,name\n1,Goods,crops\n2,Crops,tea\n3,GOODS,ores\n")
    assert taxonomy.topics_for(["tea", "ores"]) == ["2", "1", "Goods", "3"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "crops,café\ncrops,tea\n", "which column is which"),
        ("t.csv", "topic,parent\na,b\nb,a\n", "its own ancestor"),
        ("t.csv", "topic,parent\na,b,c\n", "t.csv:2"),
        ("t.csv", "topic,parent\n", "no topics"),
        ("t.json", "{}", "conceptSet"),
        ("t.rdf", "<rdf", "not SKOS"),
    ],
)
def test_bad_taxonomy_is_explained(read, name, content, cause):
    with pytest.raises(TreviError, match=cause):
        read(content, name)


def test_skos_gives_parents_retirement_and_labels_in_the_language(read):
    taxonomy = read(TURTLE, "topics.ttl", "pt")
    assert taxonomy.topics_for(["rye"]) == taxonomy.topics_for(["Cereais"]) == ["grain", "goods"]


@pytest.mark.parametrize(
    "file", ["2025-10-09-en-GB.json", "2019-04-06-multilingual.json", "older-en-GB.rdf"]
)
def test_iptc_media_topics(data, file):
    taxonomy = read_taxonomy(data / "wire" / "taxonomy" / f"mediatopic-{file}", "en")
    expected = ["medtop:20000002", "medtop:01000000"]
    uri = "http://cv.iptc.org/newscodes/mediatopic/20000002"
    for label in ("medtop:20000002", "20000002", uri, "Arts and entertainment"):
        assert taxonomy.topics_for([label]) == expected
    if file.startswith("2025"):
        assert sum(not concept.retired for concept in taxonomy.concepts.values()) == 1_084
        assert taxonomy.topics_for(["medtop:20000030"])[0] == "medtop:20000029"


@pytest.mark.parametrize("separator", [">", " > "])
def test_separator_makes_paths_whatever_the_spaces(separator):
    topics = Taxonomy(separator=separator).topics_for(["a>b >  c"])
    assert topics == [separator.join("abc"), separator.join("ab"), "a"]


def test_label_of_two_topics_is_ambiguous():
    taxonomy = Taxonomy(concepts={"1": Concept(label="bank"), "2": Concept(label="Bank")})
    with pytest.raises(ModelError, match="1 or 2"):
        taxonomy.topics_for(["bank"])


def test_child_implies_its_ancestors_and_retired_topics_are_never_assigned(corpus, tmp_path):
    table = "topic,parent,retired\ngrain,old,\nold,goods,yes\ncrude,goods,yes\n"
    (taxonomy := tmp_path / "topics.csv").write_text(table)
    model = lstc.train(lstc.read_stories(corpus), taxonomy=taxonomy, inference="rds")
    assert model.card.topics == ["earn", "goods", "grain"]
    assert lstc.evaluate(model, lstc.read_stories(corpus)).micro_recall == 1

    model.classifier.rule.alpha[1] = -1_000  # So that only its child can bring it.
    topics = {it.topic: it for it in lstc.classify(model, [Story(**GRAIN)])[0].topics}
    assert topics["goods"].score >= topics["grain"].score
    assert [(clue.kind, clue.text) for clue in topics["goods"].evidence] == [("narrower", "grain")]


def test_taxonomy_that_fits_no_label_is_refused(corpus, tmp_path):
    (taxonomy := tmp_path / "topics.csv").write_text("topic,parent\na,b\n")
    with pytest.raises(ModelError, match="No label is in the taxonomy"):
        lstc.train(lstc.read_stories(corpus), taxonomy=taxonomy)


@pytest.mark.parametrize("nothing", ["0", "-1", "NULL", "none", "-", "N/A", "\\N"])
def test_placeholder_is_no_parent(read, nothing):
    taxonomy = read(f"topic,parent\ntea,crops\ncrops,{nothing}\n")
    assert taxonomy.topics_for(["tea"]) == list(taxonomy.concepts) == ["tea", "crops"]


def test_placeholder_with_a_row_of_its_own_is_a_topic(read):
    assert read("id,parent\n0,-1\n1,0\n").topics_for(["1"]) == ["1", "0"]


def test_name_is_the_topic_where_there_is_no_code(read):
    assert read("name,parent\ntea,crops\n").topics_for(["tea"]) == ["tea", "crops"]


def test_comparison_with_a_flat_model_is_the_same_either_way(corpus, model, tmp_path):
    stories = list(lstc.read_stories(corpus))
    (taxonomy := tmp_path / "topics.csv").write_text("code,name,parent\n1,grain,9\n2,crude,9\n")
    nested = lstc.train(stories, taxonomy=taxonomy, inference="rds")
    one = lstc.evaluate(model, stories, against=nested).comparison["micro_f1"]
    other = lstc.evaluate(nested, stories, against=model).comparison["micro_f1"]
    assert (one.ours, one.theirs, one.p_value) == (other.theirs, other.ours, other.p_value)
    assert one.ours > 0.9

    with pytest.raises(ModelError, match="different taxonomies"):
        lstc.evaluate(nested, stories, against=lstc.train(stories, separator="/", inference="rds"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.json", '{"conceptSet": [{"uri": "urn:farms", "exactMatch": ["%s"]}]}'),
        (
            "t.ttl",
            "@prefix s: <http://www.w3.org/2004/02/skos/core#> . "
            "<urn:farms> a s:Concept; s:exactMatch <%s> .",
        ),
        (
            "inverse.ttl",
            "@prefix s: <http://www.w3.org/2004/02/skos/core#> . "
            "<urn:farms> a s:Concept . <%s> s:exactMatch <urn:farms> .",
        ),
    ],
)
def test_subject_code_means_the_topic_that_matches_it_exactly(tmp_path, name, content):
    uri = "http://cv.iptc.org/newscodes/subjectcode/04001000"
    (path := tmp_path / name).write_text(content % uri)
    assert read_taxonomy(path, "en").topics_for(["subj:04001000", "04001000", uri]) == ["urn:farms"]
    path.write_text(content.replace("exact", "close") % uri)
    assert read_taxonomy(path, "en").topics_for(["subj:04001000"]) == ["subj:04001000"]
