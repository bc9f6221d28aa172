"""The library leaves its caller's garbage collector as it found it."""

import gc
import multiprocessing

import pytest

import lstc
from lstc import Story
from lstc.linguistics.corpus import parse_corpus
from lstc.linguistics.pipeline import shared_pipeline
from lstc.offline import _uncollected


def test_parsing_in_the_caller_s_own_child_process_freezes_nothing(tmp_path, monkeypatch):
    pipeline = shared_pipeline("en_core_web_sm")
    monkeypatch.setattr(multiprocessing, "parent_process", multiprocessing.current_process)
    gc.unfreeze()
    list(parse_corpus(pipeline, [Story(title=f"No cache has seen {tmp_path}")]))
    assert gc.get_freeze_count() == 0


@pytest.mark.parametrize("is_enabled", [True, False])
def test_a_pause_ends_as_it_began_even_after_a_failure(is_enabled):
    gc.enable() if is_enabled else gc.disable()
    try:
        with pytest.raises(lstc.ModelError), _uncollected():
            raise lstc.ModelError("Failed.")
        assert gc.isenabled() == is_enabled
    finally:
        gc.enable()


def test_a_pause_that_starts_as_another_thread_s_ends_does_not_last(monkeypatch):
    def is_enabled_too_late():
        gc.enable()
        return False

    with monkeypatch.context() as patch:
        patch.setattr(gc, "isenabled", is_enabled_too_late)
        with _uncollected():
            pass
    try:
        assert gc.isenabled()
    finally:
        gc.enable()
