import pytest
from hypothesis import given
from hypothesis import strategies as st

from lstc import Story
from lstc.analysis import Name, tokens_of
from lstc.lexicon import Entry
from lstc.linguistics.pipeline import shared_pipeline
from lstc.linguistics.terminology import suggest_terms
from lstc.linguistics.units import UnitFinder
from tests.support import parsed


def name(text, *aliases):
    return Entry(kind="name", text=text, type="OURS", aliases=list(aliases))


def term(text):
    return Entry(kind="term", text=text)


def pattern(text):
    return Entry(kind="pattern", text=text, type="CODE")


def units(body, *entries, title="", guessed=()):
    parse = shared_pipeline("en_core_web_sm").parse(Story(title=title, body=body))
    names = [Name(start=a, end=b, text=parse.text(a, b), type="GUESS") for a, b in guessed]
    found = UnitFinder(entries).mark(parse.model_copy(update={"names": names})).units()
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
        ("São Paulo", "In Sa\u0303o Paulo today", "São Paulo"),
    ],
)
def test_catalogue_finds_a_name_however_it_is_tokenized(spelling, text, found):
    assert units(text, name("The name", spelling)) == ([(found, "OURS")] if found else [])


def test_term_matches_its_inflections_and_the_longest_wins():
    entries = term("bond issue"), term("convertible bond issue")
    found = units("Two bond issues beat a convertible bond issue.", *entries)
    assert found == [("bond issues", None), ("convertible bond issue", None)]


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


def test_term_replaces_a_guessed_name_only_whole():
    text = "Reserve Bank of India"
    assert units(text, term("reserve bank"), guessed=[(0, 4)]) == [(text, "GUESS")]
    assert units(text, term("reserve bank"), guessed=[(0, 2)]) == [("Reserve Bank", None)]


PHRASE = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map(" ".join)


@given(st.lists(st.sampled_from("abc"), min_size=1), st.lists(PHRASE.map(term) | PHRASE.map(name)))
def test_units_never_overlap_and_spell_their_entries(words, entries):
    analysis = UnitFinder(entries).mark(parsed("\n".join(f"{w} {w} X 0 dep" for w in words)))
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
