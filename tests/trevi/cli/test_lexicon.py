"""The commands that keep a deployment's lexicon."""

import pytest

from tests.support import GRAIN, OIL, lines, records


def test_add_list_export_import_and_remove(own_cluster, tmp_path):
    def listed(*kind):
        return records(own_cluster.run("lexicon", "list", *kind).stdout)

    own_cluster.run("lexicon", "add", "name", "Acme Corp", "--type", "ORG", "--alias", "Acme")
    own_cluster.run("lexicon", "add", "name", "Acme Corp", "--alias", "ACM")
    own_cluster.run("lexicon", "add", "term", "bond issue", "--language", "en-GB")
    assert listed("name")[0]["aliases"] == ["Acme", "ACM"]
    before = listed()
    (saved := tmp_path / "lexicon.jsonl").write_text(own_cluster.run("lexicon", "export").stdout)

    own_cluster.run("lexicon", "remove", "term", "Bond Issue")
    own_cluster.run("lexicon", "remove", "name", "--all")
    assert listed() == []
    assert "no term" in own_cluster.mistake("lexicon", "remove", "term", "bond issue")
    own_cluster.run("lexicon", "import", saved)
    assert listed() == before


@pytest.mark.acceptance
def test_suggested_terms_and_senses_show_in_a_parse(own_cluster, tmp_path):
    wire = lines(
        {"id": n, "body": f"Mill {n} bought crude oil in order to sell."} for n in range(3)
    )
    suggested = own_cluster.run("lexicon", "suggest", "-", input=wire).stdout
    own_cluster.run("lexicon", "import", "-", input=suggested)
    (tmp_path / "index.sense").write_text("buy%2:40:00:: 1 1 9\n")
    own_cluster.run("lexicon", "import", tmp_path)

    parse = records(own_cluster.run("parse", "-", input=wire).stdout)[0]
    assert [it["text"] for it in parse["terms"] + parse["functions"]] == [
        "crude oil",
        "in order to",
    ]
    assert parse["senses"] == [
        {
            "lemma": "buy",
            "pos": "VERB",
            "sense": "buy%2:40:00::",
            "semantic_class": "verb.possession",
        }
    ]
    assert (parse["tokens"][2]["lemma"], parse["relations"][0]["object"]) == ("buy", "crude oil")


@pytest.mark.acceptance
def test_one_alias_is_removed(own_cluster):
    name = "name", "Acme Corp"
    own_cluster.run("lexicon", "add", *name, "--type", "ORG", "--alias", "Acme", "--alias", "ACM")
    own_cluster.run("lexicon", "remove", *name, "--alias", "acm")
    assert records(own_cluster.run("lexicon", "list").stdout)[0]["aliases"] == ["Acme"]
    assert "no alias 'ACM'" in own_cluster.mistake("lexicon", "remove", *name, "--alias", "ACM")


def test_built_in_expression_is_said_to_stay(own_cluster):
    expression = "function", "In order to"
    own_cluster.run("lexicon", "add", *expression)
    assert "built-in" in own_cluster.run("lexicon", "remove", *expression).stderr
    assert "is built in" in own_cluster.mistake("lexicon", "remove", *expression)


@pytest.mark.acceptance
def test_rules_are_kept_by_topic_and_apply_offline(own_cluster, model_file):
    def topics():
        done = own_cluster.run("classify", "--model", model_file, "-", input=lines([GRAIN]))
        return [it["topic"] for it in records(done.stdout)[0]["topics"]]

    own_cluster.run("lexicon", "add", "force", "wheat harvest", "--topic", "food")
    own_cluster.run(
        "lexicon",
        "import",
        "-",
        "--kind",
        "force",
        "--topic",
        "farms",
        input=lines([{"text": "wheat harvest"}]),
    )
    assert topics() == ["food", "farms", "grain"]
    own_cluster.run("lexicon", "remove", "force", "wheat harvest", "--topic", "Food")
    assert records(own_cluster.run("lexicon", "export").stdout) == [
        {"kind": "force", "text": "wheat harvest", "topic": "farms"}
    ]
    assert "needs its 'topic'" in own_cluster.mistake("lexicon", "add", "suppress", "Apple")


@pytest.mark.acceptance
def test_rules_reach_running_workers_and_filters_pass_no_suppressed_topic(own_cluster, model_file):
    own_cluster.run("up", "--model", model_file, "--port", 0)
    added = own_cluster.run("lexicon", "add", "force", "refinery", "--topic", "grains")
    assert "the nearest is 'grain'" in added.stderr
    own_cluster.run("lexicon", "add", "suppress", "corn", "--topic", "grain")
    with own_cluster.client() as client:
        client.feed([GRAIN | {"id": "wheat"}, OIL | {"id": "oil"}])
        everything = {it.id: it for it in client.subscribe(from_start=True, count=2, idle=60)}
        filtered = list(client.subscribe(topics=["grain", "grains"], from_start=True, idle=1))
    assert [it.topic for it in everything["wheat"].suppressed] == ["grain"]
    assert [it.id for it in filtered] == ["oil"]
