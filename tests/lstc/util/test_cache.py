import pytest

from lstc.errors import TreviError
from lstc.util.cache import cached


@pytest.fixture
def made(tmp_path, monkeypatch):
    monkeypatch.setenv("TREVI_CACHE", str(tmp_path))
    monkeypatch.setenv("TREVI_CACHE_MB", "1")
    return []


def entries(numbers, made):
    def make(missing):
        made.extend(missing)
        return (b"%10000d" % number for number in missing)

    return map(int, cached("parses", [b"%d" % it for it in numbers], numbers, make))


def test_oldest_entries_go_and_the_file_stays_small(made, tmp_path):
    for first in range(0, 500, 10):
        list(entries(range(first, first + 10), made))
    assert sum(it.stat().st_size for it in tmp_path.rglob("parses*")) < 1.2e6
    made.clear()
    assert (list(entries([0, 450, 499], made)), made) == ([0, 450, 499], [0])


def test_corpus_over_the_limit_is_made_once_and_goes_when_another_comes(made, tmp_path):
    for _ in range(2):
        assert list(entries(range(400), made)) == list(range(400))
    assert len(made) == 400
    list(entries([1_000], made))
    assert sum(it.stat().st_size for it in tmp_path.rglob("parses*")) < 1e6


def test_entry_that_another_command_trims_is_made_again(made):
    list(entries(range(400), made))
    reading = entries(range(400), made)
    next(reading)
    list(entries([1_000], made))
    assert list(reading) == list(range(1, 400))


def test_bad_limit_names_the_setting(made, monkeypatch):
    monkeypatch.setenv("TREVI_CACHE_MB", "2GB")
    with pytest.raises(TreviError, match="TREVI_CACHE_MB"):
        list(entries([1], made))
