import pytest
from hypothesis import given
from hypothesis import strategies as st

from lstc import Story
from lstc.data.analysis import Name, tokens_of
from lstc.data.lexicon import Entry, Lexicon
from lstc.linguistics.analyser import Analyser
from lstc.linguistics.batch import Batch
from lstc.linguistics.lookup.units import UnitFinder
from lstc.linguistics.pipeline import shared_pipeline
from lstc.linguistics.terminology import suggest_terms
from tests.support import parsed


def name(text, *aliases):
    return Entry(kind="name", text=text, type="OURS", aliases=list(aliases))


def term(text):
    return Entry(kind="term", text=text)


def pattern(text):
    return Entry(kind="pattern", text=text, type="CODE")


def marked(parse, entries):
    return UnitFinder(entries).mark(Batch.of([parse]))[0]


def units(body, *entries, title="", guessed=()):
    parse = shared_pipeline("en_core_web_sm").parse(Story(title=title, body=body))
    names = [Name(start=a, end=b, text=parse.text(a, b), type="GUESS") for a, b in guessed]
    found = marked(parse.model_copy(update={"names": names}), entries).units()
    return [(parse.text(it.start, it.end), getattr(it, "type", None)) for it in found]


@pytest.mark.parametrize(
    ("spelling", "text", "found"),
    [
        ("Apple", "APPLE BUYS A FARM", "APPLE"),
        ("Apple", "An apple fell.", None),
        ("Apple", "Pineapple and Apple's rival fell.", "Apple"),
        ("CAT", "Cat owners fled.", None),
        ("AT&T", "Shares of AT&T, which fell.", "AT&T"),
        ("Rolls Royce", "It sued Rolls-Royce.", "Rolls-Royce"),
        (
            "Shell Transport & Trading Co.",
            "At Shell\nTransport & Trading Co. today",
            "Shell Transport & Trading Co.",
        ),
        ("McDonald's", "They ate at McDonald’s.", "McDonald’s"),
        ("Apple Inc.", "Apple Inc said so.", "Apple Inc"),
        ("Apple Inc", "Apple Inc. said so.", "Apple Inc."),
        ("Cargill Inc", "Cargill, Inc. said so.", "Cargill, Inc."),
        ("Cargill, Inc.", "Cargill Inc said so.", "Cargill Inc"),
        ("Goldman, Sachs", "Goldman, Sachs said so.", "Goldman, Sachs"),
        ("JP Morgan", "J.P. Morgan said so.", "J.P. Morgan"),
        ("J. P. Morgan", "J.P. Morgan said so.", "J.P. Morgan"),
        ("J.P. Morgan", "J. P. Morgan said so.", "J. P. Morgan"),
        ("Washington Post", "In Washington, Post said so.", None),
        ("General Motors", "Ask the General. Motors failed.", None),
        ("General Motors", "Ask the General -- Motors failed.", None),
        ("Nestlé", "Shares of Nestle fell.", "Nestle"),
        ("Nestle", "Shares of Nestlé fell.", "Nestlé"),
        ("São Paulo", "In Sa\u0303o Paulo today", "São Paulo"),
    ],
)
def test_catalogue_finds_a_name_however_it_is_tokenized(spelling, text, found):
    assert units(text, name("The name", spelling)) == ([(found, "OURS")] if found else [])


def test_term_matches_its_inflections_and_the_longest_wins():
    entries = term("bond issue"), term("convertible bond issue")
    found = units("Two bond issues beat a convertible bond issue.", *entries)
    assert found == [("bond issues", None), ("convertible bond issue", None)]


def test_term_overrides_a_functional_expression():
    analysis = analysed(term("in order to"), body="They sold in order to buy.")
    assert ([it.text for it in analysis.terms], analysis.functions) == (["in order to"], [])


def test_unit_never_crosses_a_paragraph_or_a_dash():
    assert (
        units("Issue prices fell. A bond - issue fees rose.", term("bond issue"), title="A bond")
        == []
    )


def test_pattern_matches_whole_tokens_only():
    assert units("Flight BA 117 and XBA 2 left.", pattern(r"BA \d+")) == [("BA 117", "CODE")]


def test_catalogue_beats_patterns_which_beat_the_pipeline():
    text, guess = "Acme Mills Group fell", [(0, 3)]
    assert units(text, guessed=guess) == [("Acme Mills Group", "GUESS")]
    assert units(text, pattern("Acme Mills"), guessed=guess) == [("Acme Mills", "CODE")]
    assert units(text, pattern("Acme Mills"), name("Acme"), guessed=guess) == [("Acme", "OURS")]


@pytest.mark.parametrize(
    ("text", "length", "known", "found"),
    [
        ("Bank of Japan fell", 3, "Japan", ("Bank of Japan", "GUESS")),
        ("Japan Airlines fell", 2, "Japan", ("Japan Airlines", "GUESS")),
        ("The Cargill fell", 2, "Cargill", ("Cargill", "OURS")),
        ("Cargill's unit fell", 2, "Cargill", ("Cargill", "OURS")),
        ("Cargill, Inc. fell", 3, "Cargill", ("Cargill", "OURS")),
        ("Giant Acme Mills fell", 2, "Acme Mills", ("Acme Mills", "OURS")),
        ("Cargill buys wheat", 3, "Cargill", ("Cargill", "OURS")),
    ],
)
def test_longer_guess_stays_if_it_is_another_name(text, length, known, found):
    assert units(text, name(known), guessed=[(0, length)]) == [found]


def analysed(*entries, pipeline="en_core_web_sm", **story):
    return Analyser.for_pipeline(pipeline, Lexicon(entries)).analyse(Story(**story))


@pytest.mark.parametrize(
    ("title", "body", "found"),
    [
        ("FED MISSES INFLATION TARGET", "", []),
        ("TRADE GAP WIDENS", "The gap grew.", []),
        ("TARGET CUTS JOBS", "", ["TARGET"]),
        ("JOBS GO AT TARGET", "The retailer Target said so.", ["TARGET", "Target"]),
        ("GAP INC CUTS JOBS", "", ["GAP"]),
        ("CARGILL BUYS A FARM", "", ["CARGILL"]),
    ],
)
def test_one_word_among_capitals_needs_another_sign_of_a_name(title, body, found):
    analysis = analysed(name("Target"), name("Gap"), name("Cargill"), title=title, body=body)
    assert [it.text for it in analysis.names if it.name] == found


def test_names_that_share_a_token_are_parted():
    analysis = analysed(
        name("U.S."), name("China"), title="The U.S.-China talks", body="Cargill bought wheat."
    )
    assert [it.name for it in analysis.names if it.name] == ["U.S.", "China"]
    assert all(analysis.text(it.start, it.end) == it.text for it in analysis.names)
    assert analysis.text(0, analysis.headline_length) == "The U.S.-China talks"
    assert (analysis.relations[-1].subject, analysis.relations[-1].object) == ("Cargill", "wheat")


def test_portuguese_names_and_terms(data):
    entries = name("Pará"), name("Guiné"), term("medida provisória"), term("eleição presidencial")
    analysis = analysed(
        *entries,
        pipeline=str(data / "pipelines/pt_bosque_sm"),
        title="Governo Adia Eleições Presidenciais",
        body="Para ajudar o Pará e a Guiné-Bissau, o governo editou duas medidas provisórias.",
    )
    assert [it.text for it in analysis.names] == ["Pará"]
    assert [it.text for it in analysis.terms] == ["eleição presidencial", "medida provisória"]


@pytest.mark.parametrize(
    ("entry", "text", "found"),
    [
        (term("interest rate"), "Fed Raises Interest Rates Again", ["Interest Rates"]),
        (term("oil company"), "Senate Questions Oil Companies", ["Oil Companies"]),
        (term("bond issue"), "The bond issued in May fell.", []),
        (term("managed fund"), "They sold two managed funds.", ["managed funds"]),
        (Entry(kind="term", text="take over", pos="VERB"), "It took over a mill.", ["took over"]),
    ],
)
def test_term_matches_only_its_own_inflections(entry, text, found):
    assert [written for written, _ in units(text, entry)] == found


def test_term_replaces_a_guessed_name_only_whole():
    text = "Reserve Bank of India"
    assert units(text, term("reserve bank"), guessed=[(0, 4)]) == [(text, "GUESS")]
    assert units(text, term("reserve bank"), guessed=[(0, 2)]) == [("Reserve Bank", None)]


PHRASE = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map(" ".join)


@given(st.lists(st.sampled_from("abc"), min_size=1), st.lists(PHRASE.map(term) | PHRASE.map(name)))
def test_units_never_overlap_and_spell_their_entries(words, entries):
    analysis = marked(parsed("\n".join(f"{w} {w} X 0 dep" for w in words)), entries)
    found = analysis.units()
    assert len(tokens_of(found)) == sum(it.end - it.start for it in found)
    assert all(analysis.text(it.start, it.end) == it.text for it in found)
    assert bool(found) == any(f" {it.text} " in f" {' '.join(words)} " for it in entries)


def test_suggestions_are_whole_recurring_phrases_in_the_singular():
    bodies = [
        "The chief executive officer raised interest rates last year by 5 basis points.",
        "A chief executive officer cut the interest rate last year by 2 basis points.",
        "Our chief executive officer likes interest rates and green tea.",
    ]
    analyses = [shared_pipeline("en_core_web_sm").parse(Story(body=body)) for body in bodies]
    found = suggest_terms(analyses, "en", min_stories=2)
    assert [(it.text, it.stories) for it in found] == [
        ("chief executive officer", 3),
        ("interest rate", 3),
    ]
