"""The lexicon of a deployment that is not running."""

from tests.support import lines, records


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
