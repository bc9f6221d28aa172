from tests.support import lines, records, trevi

FIRE = {"title": "Norvik closes its Tromsdal smelter after a fire"}
MATCH = {"title": "Late goal takes Riverton to the cup final"}


def test_group_follows_versions_and_kills():
    steps = [
        ({"source": "a", "id": "1", "version": "2", **FIRE}, "s1", None),
        ({"source": "b", "id": "1", **FIRE}, "s1", {"source": "a", "id": "1"}),
        ({"id": "m", **MATCH}, "s3", None),
        ({"source": "a", "id": "1", "version": "3", **FIRE}, "s1", None),
        ({"source": "a", "id": "1", "version": "1", **MATCH}, "s1", None),  # Stale.
        ({"source": "c", "id": "1", **FIRE}, "s1", {"source": "a", "id": "1"}),
        ({"source": "a", "id": "1", "status": "canceled"}, None, None),
        ({"source": "a", "id": "1", "version": "4", **FIRE}, None, None),  # A kill is final.
        ({"source": "d", "id": "1", **FIRE}, "s1", {"source": "b", "id": "1"}),
        ({"id": "n", **MATCH}, "s3", {"source": None, "id": "m"}),
        ({"id": "n", "version": "2", "title": "Rates stay put"}, "s3", None),
        ({"id": "n", "version": "3", **MATCH}, "s3", None),
        ({"id": "n", "version": "4", "status": "withheld"}, None, None),
        ({"id": "n", "version": "5", **FIRE}, "s3", None),
        ({"id": "o", **MATCH}, "s3", {"source": None, "id": "m"}),
        ({"id": "o", "version": "2", **FIRE}, "s3", None),  # Its readers may never have had FIRE.
    ]
    output = trevi("group", "-", input=lines(story for story, _, _ in steps)).stdout
    assert records(output) == [
        {"id": it["id"], "source": it.get("source"), "storyline": line, "duplicate_of": original}
        for it, line, original in steps
    ]
