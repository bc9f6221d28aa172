"""Real files from agencies and publishers."""

import json
from datetime import datetime

from lstc import read_stories
from lstc.data.story import identity


def stories(path):
    return list(read_stories(path))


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


def test_files_of_kinds_that_readers_often_misread(data):
    for case in json.loads((data / "inputs" / "expected.json").read_text()):
        file, errors = case["file"], []
        found = list(read_stories(data / "inputs" / file, on_error=errors.append))
        assert bool(errors) == bool(case.get("exit")), (file, errors)
        assert len(set(map(identity, found))) == len(found), file
        for story, wanted in zip(found, case["stories"], strict=True):
            record = json.dumps(story.to_record(), ensure_ascii=False)
            for key, value in wanted.items():
                where, _, test = key.partition("_")
                if test:
                    text = story.body if where == "body" else record
                    for phrase in [value] if isinstance(value, str) else value:
                        assert (phrase in text) == (test == "contains"), (file, phrase)
                else:
                    value = datetime.fromisoformat(value) if key == "embargo" else value
                    assert getattr(story, key) == value, file
