from hypothesis import given
from hypothesis import strategies as st

from lstc.linguistics.passages import MAX_PASSAGE, MAX_RUN, for_tagging, passages


def test_hard_wraps_are_joined_and_paragraphs_are_kept():
    text = "Wheat rose\r\nsharply.\r\n    Corn\x03 fell.\n\nOats held."
    assert list(passages(text)) == ["Wheat rose sharply.", "Corn fell.", "Oats held."]


def test_accents_are_composed_and_soft_hyphens_dropped():
    assert list(passages("cafe\u0301 ex\u00adports")) == ["café exports"]


@given(st.lists(st.tuples(st.sampled_from("a= \n"), st.integers(1, 12_000)), max_size=5))
def test_passages_are_bounded_and_lose_nothing(runs):
    text = "".join(character * length for character, length in runs)
    found = list(passages(text))
    assert all(len(passage) <= MAX_PASSAGE for passage in found)
    assert all(len(word) <= MAX_RUN for passage in found for word in passage.split())
    assert "".join("".join(found).split()) == "".join(text.split())


def test_only_capitals_are_lowered_and_in_place():
    assert for_tagging("İZMIR WHEAT") == "izmir wheat"
    assert for_tagging("OPEC meets") == "OPEC meets"
