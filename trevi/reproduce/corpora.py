"""The public corpora, read as they are distributed."""

import html
import re
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lstc.data.story import Story
from lstc.errors import TreviError
from lstc.formats.reading import read_stories

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f]")
_OHSUMED_FILE = re.compile(r"(?:.*/)?(training|test)/(C\d\d)/(\d+)")


class Split(NamedTuple):
    train: list[Story]
    test: list[Story]


def read_split(folder: Path) -> Split:
    return Split(*(list(read_stories(folder / f"{side}.jsonl.gz")) for side in Split._fields))


def read_reuters(archive: Path) -> Split:
    """Reuters-21578's ModApte split, cut to the topics that occur on both sides."""
    sides: dict[str, list[Story]] = {"TRAIN": [], "TEST": []}
    for _, sgml in sorted(it for it in _members(archive) if PurePosixPath(it[0]).suffix == ".sgm"):
        for attributes, content in re.findall(r"<REUTERS (.*?)>(.*?)</REUTERS>", sgml, re.DOTALL):
            about = dict(re.findall(r'(\w+)="(.*?)"', attributes))
            if about["TOPICS"] == "YES" and about["LEWISSPLIT"] in sides:
                sides[about["LEWISSPLIT"]].append(_reuters_story(about["NEWID"], content))
    train, test = (
        {t for story in side for t in story.source_topics or ()} for side in sides.values()
    )

    def cut(stories: list[Story]) -> list[Story]:
        kept = ([t for t in story.source_topics or () if t in train & test] for story in stories)
        pairs = zip(stories, kept, strict=True)
        return [story.model_copy(update={"source_topics": it}) for story, it in pairs if it]

    return _whole(Split(*map(cut, sides.values())), archive, "reuters21578.tar.gz")


def read_ohsumed(path: Path) -> Split:
    """Moschitti's archive, with a folder a category; or a folder of train and test.jsonl.gz."""
    if path.is_dir():
        return read_split(path)
    sides: dict[str, dict[str, Story]] = {"training": {}, "test": {}}
    for name, text in sorted(_members(path)):
        if found := _OHSUMED_FILE.fullmatch(name):
            side, category, number = found.groups()
            earlier = sides[side][number].source_topics if number in sides[side] else None
            title, _, body = text.strip().partition("\n")
            topics = [*(earlier or ()), category]
            sides[side][number] = Story(
                id=number, title=title, body=body.strip(), source_topics=topics
            )
    split = Split(*([side[number] for number in sorted(side)] for side in sides.values()))
    return _whole(split, path, "ohsumed-first-20000-docs.tar.gz")


def _reuters_story(number: str, content: str) -> Story:
    def element(name: str) -> str:
        found = re.search(rf"<{name}\b[^>]*>(.*?)</{name}>", content, re.DOTALL)
        return _CONTROL.sub("", html.unescape(found[1])).strip() if found else ""

    # An unprocessed story is bare text, with no title or body marked in it.
    body = element("TEXT" if '<TEXT TYPE="UNPROC">' in content else "BODY")
    topics = list(dict.fromkeys(re.findall("<D>(.*?)</D>", element("TOPICS"))))
    return Story(id=number, title=element("TITLE"), body=body, source_topics=topics)


def _members(archive: Path) -> Iterator[tuple[str, str]]:
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                if member.isfile() and (file := tar.extractfile(member)):
                    yield member.name, file.read().decode("latin-1")
    except (OSError, EOFError, tarfile.TarError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or "it is no tar archive, or is damaged"
        raise TreviError(
            f"Cannot read {archive} ({cause}); docs/reproduction.md says where to get it."
        ) from error


def _whole(split: Split, path: Path, expected: str) -> Split:
    if not (split.train and split.test):
        raise TreviError(f"{path} does not hold that corpus; give {expected}.")
    return split
