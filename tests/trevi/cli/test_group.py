from tests.support import lines, records, trevi

FIRE = {"title": "Norvik closes its Tromsdal smelter after a fire"}
MATCH = {"title": "Late goal takes Riverton to the cup final"}


def test_group_follows_versions_and_kills():
    steps = [
        ({"source": "a", "id": "1", "version": "2", **FIRE}, "1", None),
        ({"source": "b", "id": "1", **FIRE}, "1", {"source": "a", "id": "1"}),
        ({"id": "m", **MATCH}, "3", None),
        ({"source": "a", "id": "1", "version": "3", **FIRE}, "1", None),
        ({"source": "a", "id": "1", "version": "1", **MATCH}, "1", None),  # Stale.
        ({"source": "c", "id": "1", **FIRE}, "1", {"source": "a", "id": "1"}),
        ({"source": "a", "id": "1", "status": "canceled"}, None, None),
        ({"source": "a", "id": "1", "version": "4", **FIRE}, None, None),  # A kill is final.
        ({"source": "d", "id": "1", **FIRE}, "1", {"source": "b", "id": "1"}),
        ({"id": "n", **MATCH}, "3", {"source": None, "id": "m"}),
    ]
    output = trevi("group", "-", input=lines(story for story, _, _ in steps)).stdout
    assert records(output) == [
        {"id": it["id"], "source": it.get("source"), "storyline": line, "duplicate_of": original}
        for it, line, original in steps
    ]
