import csv
import io
import random

import pytest

import lstc
from lstc.data.analysis import Analysis, Name
from lstc.data.lexicon import Entry, Lexicon
from lstc.data.names import distinct_names, whole_relations
from lstc.data.result import Entity, Relation, Result
from lstc.linguistics.analyser import Analyser
from lstc.linguistics.names.entities import names_in
from lstc.linguistics.names.prominence import MAX_MAIN
from lstc.query import QueryError, StoryDocument, filter_query, parse_query
from trevi.cli.tables import result_table
from trevi.connectors.outputs.ninjs import to_ninjs
from trevi.connectors.outputs.rendering import render
from trevi.servers.tags import Tags

SUMMIT = lstc.Story(
    title="Merkel defends the euro",
    body="German Chancellor Angela Merkel defended the European Central Bank (ECB) on Monday. "
    "Merkel said that the ECB had acted well. Merkel's critics in the United States disagreed. "
    "She later flew to Kyiv, where she met officials of Siemens AG. (Editing by Rita Lobo)",
)


def analysed(story, *entries):
    return Analyser.for_pipeline("en_core_web_sm", Lexicon(entries)).analyse(story)


def entities(body, *entries, title=""):
    found = names_in(analysed(lstc.Story(title=title, body=body), *entries), "en")
    return {it.text: it for it in found.entities}


def passes(result, query):
    return parse_query(query).matches(StoryDocument(result))


@pytest.fixture(scope="module")
def summit(model):
    return lstc.classify(model, [SUMMIT])[0]


def test_spans_lose_articles_possessives_and_titles(summit):
    texts = {it.text for it in summit.entities}
    assert {"Angela Merkel", "Merkel", "European Central Bank", "United States"} <= texts
    assert [it for it in texts if it.startswith("the ") or it.endswith("'s")] == []


def test_variants_keep_their_entries_and_share_a_full_name(summit):
    forms = {it.text: it.full_name for it in summit.entities}
    assert forms["Merkel"] == forms["Angela Merkel"] == "Angela Merkel"
    assert forms["ECB"] == forms["European Central Bank"] == "European Central Bank"
    assert forms["Kyiv"] is None
    assert [it.text for it in distinct_names(summit.entities)].count("Angela Merkel") == 1


def test_about_finds_main_names_by_any_variant_and_not_passing_ones(summit):
    assert passes(summit, 'about:Merkel about:"Angela Merkel" name:Siemens')
    assert not passes(summit, "about:Siemens")


def test_a_credit_line_names_nobody(summit):
    assert "Rita Lobo" not in {it.text for it in summit.entities}
    assert "Reuters" not in entities("Prices in Chile rose again in May. (AFP, Reuters)")
    assert "Reuters" in entities("The minister told Reuters that prices in Chile rose again.")


@pytest.mark.parametrize(
    ("body", "name", "kind"),
    [
        ("Russian oil giant Yukos lost a case. Yukos said that it would appeal.", "Yukos", "ORG"),
        ("A court jailed former Yukos chief Mikhail Khodorkovsky.", "Yukos", "ORG"),
        ("Yukos lost its appeal on Monday. Yukos said it would fight on.", "Yukos", "ORG"),
        ("Merkel said it would be hard. Merkel left.", "Merkel", "PERSON"),
        ("Sedio N.V. bought the shares. Sedio will pay in cash.", "Sedio", "ORG"),
        ("Thousands marched in Kyiv, and Kyiv closed its metro.", "Kyiv", "GPE"),
        ("It was no surprise, coach Ilkay Gundogan said. Gundogan left.", "Gundogan", "PERSON"),
        ("Jordan and Belarus signed the deal. Belarus will pay.", "Belarus", "GPE"),
    ],
)
def test_the_text_decides_a_name_s_type(body, name, kind):
    assert entities(body)[name].type == kind


def test_a_surname_that_two_people_have_is_a_variant_of_neither():
    found = entities("Bill Clinton met Hillary Clinton in Ohio. Clinton said that it went well.")
    assert (found["Clinton"].type, found["Clinton"].full_name) == ("PERSON", None)


def test_a_place_is_no_variant_of_what_is_named_after_it():
    found = entities("The Paris Club met in Paris, and Germany Trade Fund stayed in Germany.")
    assert (found["Paris"].full_name, found["Germany"].full_name) == (None, None)


@pytest.mark.parametrize(
    ("body", "short"),
    [
        ("Paris Hilton, who lives in Paris, said no.", "Paris"),
        ("Bayern Munich won again, and all Munich cheered.", "Munich"),
        ("The US Senate voted, and the US left the talks.", "US"),
        ("Shares of Apple Inc (NASDAQ) rose on Monday.", "NASDAQ"),
        ("Officials met in Geneva (UNHCR) on Monday.", "UNHCR"),
        ("Deutsche Bank sold Deutsche Bank Securities Inc on Monday.", "Deutsche Bank"),
    ],
)
def test_different_things_are_not_joined(body, short):
    assert entities(body)[short].full_name is None


def test_a_body_is_short_for_itself_with_its_place_or_legal_form():
    found = entities(
        "The Reserve Bank of India fined Deutsche Bank AG. "
        "Deutsche Bank paid, and the Reserve Bank agreed."
    )
    assert found["Reserve Bank"].full_name == "Reserve Bank of India"
    assert found["Deutsche Bank"].full_name == "Deutsche Bank AG"


def written(text, *names, **columns):
    """An analysis in which each word with a capital is a proper noun, and hyphens join words."""
    words = text.split()
    analysis = Analysis(
        words=words,
        spaces=["-" not in words[at : at + 2] for at in range(len(words))],
        lemmas=words,
        pos=["PROPN" if word[0].isupper() else "X" for word in words],
        heads=list(range(len(words))),
        **{"deps": ["dep"] * len(words), **columns},
    )
    found = [Name(start=a, end=b, text=analysis.text(a, b), type=kind) for a, b, kind in names]
    return analysis.model_copy(update={"names": found})


def shown(analysis, language="en"):
    return [(it.text, it.type) for it in distinct_names(names_in(analysis, language).entities)]


@pytest.mark.parametrize("given", [[], [(0, 3, "PERSON")]])
def test_a_surname_with_a_particle_is_its_bearer_s(given):
    text = "Abdel - Fatah el - Sissi spoke and el - Sissi left"
    analysis = written(text, *given, (3, 6, "ORG"), (8, 11, "ORG"))
    assert shown(analysis) == [("Abdel-Fatah el-Sissi", "PERSON")]


def test_portuguese_names_hold_their_particles_and_argentina_is_a_country():
    text = "ministro Rui da Costa levou o Banco do Nordeste à Argentina"
    deps = ["flat:name" if word == "Costa" else "dep" for word in text.split()]
    assert set(shown(written(text, deps=deps), "pt")) == {
        ("Rui da Costa", "PERSON"),
        ("Banco do Nordeste", "ORG"),
        ("Argentina", "GPE"),
    }


def test_a_page_of_capitalised_words_is_no_one_name():
    page = " ".join(f"Word{at}" for at in range(3_000))
    assert all(len(text) < 200 for text, _ in shown(written(page, (0, 1, "PERSON"))))
    found = names_in(written(f"{page} and Word2999", (0, 3_000, "PERSON")), "en")
    assert not any(it.full_name for it in found.entities)


def test_the_catalogue_s_type_and_name_reach_the_variants():
    entry = Entry(kind="name", text="Angela Merkel", type="LEADER", id="Q567")
    found = entities("Angela Merkel spoke in Bonn. Merkel said little.", entry)
    assert (found["Angela Merkel"].type, found["Angela Merkel"].id) == ("LEADER", "Q567")
    assert found["Merkel"] == Entity(
        text="Merkel", type="LEADER", full_name="Angela Merkel", main=True
    )


def test_a_pattern_s_match_is_neither_trimmed_nor_retyped():
    entry = Entry(kind="pattern", text=r"the Bank of \w+", type="GPE")
    assert entities("He left the Bank of Ghent Ltd.", entry)["the Bank of Ghent"].type == "GPE"


def test_filters_on_untrimmed_names_pass_and_exclude_as_before(summit):
    raw = [Entity(text=it.text, type=it.type) for it in analysed(SUMMIT).names]
    assert "the United States" in {it.text for it in raw} - {it.text for it in summit.entities}
    for name in raw:
        wanted, unwanted = (
            filter_query(entities=[name.text]),
            filter_query(not_entities=[name.text]),
        )
        assert wanted.matches(StoryDocument(summit))
        assert not unwanted.matches(StoryDocument(summit))
        assert Tags.of(summit).hashed().may_match(wanted)


def test_a_killed_story_s_tags_still_match_but_spell_no_name(summit):
    tags = Tags.of(summit).hashed()
    assert tags.must_match(parse_query("about:Merkel country:UA"))
    assert not tags.may_match(parse_query("about:Siemens OR country:BR"))
    assert [it for it in ("merkel", "united") if it in tags.model_dump_json().lower()] == []


def test_country_takes_a_code_and_suggests_it():
    assert passes(Result(countries=["UA", "TR"]), "country:ua country:TR NOT country:RU")
    for written, code in [("UK", "GB"), ("Germany", "DE"), ("ZZ", "UA")]:
        with pytest.raises(QueryError, match=f"country:{code}"):
            parse_query(f"country:{written}")


def test_language_is_the_declared_one_or_else_the_detected_one():
    assert passes(Result(detected_language="fr"), "language:fr")
    assert not passes(Result(language="en", detected_language="fr"), "language:fr")


def test_whole_relations_have_names_in_full(summit):
    shown = [(it.subject, it.verb, it.object) for it in whole_relations(summit)]
    assert ("Angela Merkel", "defend", "European Central Bank") in shown
    assert len(shown) < len(summit.relations)


@pytest.mark.parametrize(
    ("span", "full"),
    [
        ("Germany's Merkel", "Angela Merkel"),
        ("Chancellor Merkel's", "Angela Merkel"),
        ("Big Business", "Big Business"),
    ],
)
def test_a_relation_s_untrimmed_name_becomes_the_one_that_ends_it(span, full):
    result = Result(
        entities=[
            Entity(text="Germany", type="GPE"),
            Entity(text="US", type="GPE"),
            Entity(text="Merkel", type="PERSON", full_name="Angela Merkel"),
        ],
        untrimmed_names=[span],
        relations=[Relation(subject=span, verb="back", object="plan")],
    )
    assert [it.subject for it in whole_relations(result)] == [full]


def test_csv_and_the_terminal_give_each_name_once_in_full(summit, capsys, monkeypatch):
    (row,) = csv.reader(io.StringIO(render(summit, "csv").decode()))
    assert [it for it in row[-1].split("|") if "Merkel" in it] == ["Angela Merkel"]
    monkeypatch.setenv("COLUMNS", "300")
    result_table()(summit.model_copy(update={"title": "Summit", "topics": []}))
    table = capsys.readouterr().out
    assert table.count("Merkel") == table.count("Angela Merkel") == 1
    assert "Siemens" not in table


def test_ninjs_lists_each_name_once_and_the_countries(summit):
    document = to_ninjs(summit, str)
    assert document["people"] == [{"name": "Angela Merkel", "rel": "about"}]
    assert {"rel": "mentions", "literal": "UA"} in document["places"]
    assert "Siemens AG" in [it["name"] for it in document["organisations"]]


def test_any_jumble_gives_consistent_names():
    chance = random.Random(1)
    words = "the Dr. Bank of Ana Silva Silva's ( ) ECB - Paris , 45 Inc al King Editing by : \n\n"
    for _ in range(40):
        title, body = (" ".join(chance.choices(words.split(" "), k=k)) for k in (4, 40))
        analysis = analysed(lstc.Story(title=title, body=body))
        found = names_in(analysis, "en")
        spans = [at for it in found.mentions for at in range(it.start, it.end)]
        assert spans == sorted(set(spans))
        assert all(it.text == analysis.text(it.start, it.end) and it.type for it in found.mentions)
        assert sum(bool(it.main) for it in distinct_names(found.entities)) <= MAX_MAIN
        known = {text.casefold() for text in [*found.untrimmed, *(e.text for e in found.entities)]}
        assert known >= {it.text.casefold() for it in analysis.names}
