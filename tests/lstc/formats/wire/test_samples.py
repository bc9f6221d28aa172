"""Real files from agencies and publishers."""

import json
from datetime import datetime

from lstc.data.story import identity
from lstc.formats.intake import admit
from lstc.formats.teletype.messages import is_teletype, teletype_items
from lstc.formats.wire.documents import json_items, xml_items
from lstc.formats.wire.records import NotAStory


def stories(path):
    content = path.read_bytes()
    with path.open("rb") as stream:
        if is_teletype(content[:64]):
            items = teletype_items(content)
        else:
            items = json_items(json.loads(content)) if path.suffix == ".json" else xml_items(stream)
        return [admit(item) for item in items if not isinstance(item, NotAStory)]


def test_every_sample_gives_its_expected_stories(data):
    for file, expected in json.loads((data / "wire" / "expected.json").read_text()).items():
        for story, wanted in zip(stories(data / "wire" / file), expected, strict=True):
            phrase = wanted.pop("body_contains")
            assert phrase in " ".join(story.body.split()) if phrase else not story.body, file
            if "embargo" in wanted:
                wanted["embargo"] = datetime.fromisoformat(wanted["embargo"])
            if wanted.get("status") == "embargoed":  # We say that with the time alone.
                wanted["status"] = "usable"
            wanted["id"] = wanted["id"] or story.id
            assert {key: getattr(story, key) for key in wanted} == wanted, file
            assert story.status == wanted.get("status", "usable"), file


def test_kill_names_the_story_that_it_kills(data):
    folder = data / "wire" / "newsml-g2"
    (story,), (kill,) = (stories(folder / f"reuters-{it}.xml") for it in ("corrected", "kill"))
    assert identity(story) == identity(kill)
