"""The command that finds duplicates and storylines in files of stories, with no servers."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from lstc.data.result import Original, Result
from lstc.data.story import Story, identity, story_fields
from lstc.formats.layout import Layout
from lstc.grouping.placement import Placement, after_new_version
from trevi.cli.inputs import stories_in
from trevi.cli.options import AsJson, Files, with_layout
from trevi.cli.output import wants_table, write_json
from trevi.cli.tables import RollingTable, cell
from trevi.protocol.delivery import Stamped
from trevi.servers.delivery.rules import Standing, judge

_Writer = Callable[[Story, str | None, Original | None], None]


@dataclass(slots=True)
class _Known:
    """A story, as its versions so far leave it."""

    number: int
    standing: Standing = field(default_factory=Standing)
    storyline: int | None = None
    original: int | None = None


@with_layout
def group(files: Files, layout: Layout, as_json: AsJson = False) -> None:
    """Give each story its storyline, and say which earlier story it is a copy of."""
    write = _writer(as_json)
    with stories_in(files, layout) as stories:
        for story, storyline, original in _grouped(stories):
            write(story, storyline, original)


def _grouped(stories: Iterable[Story]) -> Iterator[tuple[Story, str | None, Original | None]]:
    """As if all arrived at one moment, after every embargo."""
    from lstc.grouping.signing import sign
    from lstc.grouping.window import Window

    window = Window()
    seen: dict[tuple[str, str], _Known] = {}
    usable: dict[int, Original] = {}
    for position, story in enumerate(stories, start=1):
        known = seen.setdefault(identity(story), _Known(position))
        arrival = Stamped(stamp=position, result=Result(**story_fields(story)))
        decision = judge(known.standing, arrival, now=math.inf)
        known.standing = decision.standing
        if known.standing.status != "usable":
            window.remove(known.number)
            usable.pop(known.number, None)
            yield story, None, None
            continue
        if decision.release:
            signature = sign(story)
            placement = window.place(signature, 0, exclude=known.number)
            if known.storyline:
                placement = after_new_version(Placement(known.storyline, known.original), placement)
            window.add(known.number, signature, 0, placement)
            usable[known.number] = Original(source=story.source, id=story.id)
            known.storyline = placement.storyline or known.number
            known.original = placement.original
        yield story, f"s{known.storyline}", usable.get(known.original or 0)


def _writer(as_json: bool) -> _Writer:
    if not wants_table(as_json):
        return lambda story, storyline, original: write_json(
            {
                "id": story.id,
                "source": story.source,
                "storyline": storyline,
                "duplicate_of": original.model_dump() if original else None,
            }
        )
    table = RollingTable(Id=2, Headline=6, Storyline=2, Original=2)
    return lambda story, storyline, original: table.show(
        cell(story.id, "dim"),
        cell(story.title),
        cell(storyline or "", "bold"),
        cell(original.id if original else ""),
    )
