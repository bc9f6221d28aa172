import csv
import io
import json
import re

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lstc
from lstc.data.result import Entity, Relation, Result, Topic
from trevi.connectors.outputs.channels.folder import write_file
from trevi.connectors.outputs.rendering import heading, json_line, render
from trevi.servers.delivery.retention import gap

STORY = Result(
    seq=7,
    id="../Café 1",
    source="ours",
    version="2",
    language="pt-BR",
    title="Trigo <b>sobe</b> & desce",
    body='Um, "dois";\n\ntrês.',
    source_topics=["eco"],
    topics=[
        Topic(topic="medtop:04000000", label="economy", score=0.934),
        Topic(topic="a b", score=1),
    ],
    entities=[
        Entity(text="VW", type="ORG", name="Volkswagen", id="Q246"),
        Entity(text="Rio", type="GPE"),
    ],
)
KILL = Result(seq=8, event="kill", id="urn:agency:1", status="canceled")


def check(document, version, data):
    schema = json.loads((data / f"wire/schemas/ninjs-schema_{version}.json").read_bytes())
    jsonschema.validate(document, schema)
    assert re.fullmatch(r"[a-z]+:[!-~]+", document["uri"])


def test_ninjs_is_valid_and_marks_our_subjects(data):
    story = json.loads(render(STORY.model_copy(update={"title": "Trigo"}), "ninjs"))
    for form, version, key in [("ninjs", "3.1", "pubStatus"), ("ninjs-2.1", "2.1", "pubstatus")]:
        check(story, version, data)
        check(json.loads(render(STORY, form)), version, data)
        check(kill := json.loads(render(KILL, form)), version, data)
        assert (kill["uri"], kill[key]) == ("urn:agency:1", "canceled")
    theirs, ours, _ = story["subjects"]
    assert theirs == {"literal": "eco"}
    assert (ours["creator"], ours["confidence"]) == ("trevi", 93)
    assert ours["uri"] == "http://cv.iptc.org/newscodes/mediatopic/04000000"
    assert story["organisations"][0]["name"] == "Volkswagen"


@pytest.mark.parametrize("form", ["json", "csv", "ninjs", "ninjs-2.1"])
def test_files_have_safe_names_and_read_back(form, tmp_path):
    for result in (STORY, STORY, KILL, gap(9)):
        write_file(tmp_path, result, form)
    files = sorted(tmp_path.iterdir())
    assert all(re.fullmatch(r"[0-9][\w-]+\.(csv|json)", it.name, re.ASCII) for it in files)
    read = [(it.title, it.body, it.status) for it in lstc.read_stories(*files)]
    assert read == [(STORY.title, STORY.body, "usable"), ("", "", "canceled")]


def test_our_own_subjects_do_not_come_back_as_labels(tmp_path):
    write_file(tmp_path, STORY, "ninjs")
    assert [story.source_topics for story in lstc.read_stories(tmp_path)] == [["eco"]]


@given(st.text('=+-@\t\r\n ,;"a1', min_size=1))
def test_no_csv_cell_is_a_formula(text):
    content = heading("csv") + render(Result(id="1", title=text), "csv")
    (row,) = csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    assert row["title"].removeprefix("'") == text
    assert not row["title"].lstrip().startswith(("=", "+", "-", "@"))


@given(st.text(), st.dictionaries(st.text(), st.floats(-1e300, 1e300) | st.integers() | st.none()))
def test_json_is_spelt_as_the_standard_library_spells_it(text, meta):
    topics = [Topic(topic=text, score=score) for score in (0, 0.0001, 1)]
    result = Result(body=text, meta=meta, topics=topics, relations=[Relation(verb=text)])
    assert render(result, "json") == json_line(result.to_record())
