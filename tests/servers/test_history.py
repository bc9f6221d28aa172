"""Where rollbacks lead."""

import pytest

from lstc.data.model_card import Card
from trevi.servers.lexical.history import Publication, standings


def after(steps):
    """Each step is a model's name, after a < if it is a rollback. Capitals are another language."""
    fields = {"method": "svm", "pipeline": "", "pipeline_version": "", "examples": 0, "topics": []}
    return standings(
        Publication(it[-1], Card(language=str(it.isupper()), **fields), "", it.startswith("<"))
        for it in steps.split()
    )


@pytest.mark.parametrize(
    ("steps", "live", "previous", "rolled_back"),
    [
        ("a", "a", None, ""),
        ("a b X c", "c", "b", ""),
        ("a b c <b", "b", "a", "c"),
        ("a b c <b <a", "a", None, "bc"),
        ("a b c <a", "a", None, "bc"),
        ("a b <a c", "c", "a", "b"),
        ("a b <a b", "b", "a", ""),
        ("a b a <b", "b", "a", "a"),
        ("a b <a c <b", "b", "a", "c"),
    ],
)
def test_rollbacks_go_ever_further_back(steps, live, previous, rolled_back):
    models = after(steps)
    assert (models[0].id, models[0].state, models[0].previous) == (live, "live", previous)
    assert {it.id for it in models if it.state == "rolled back"} == set(rolled_back)
