"""What an e-mail or a chat message says of a story, for a person to read. No I/O."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from lstc.data.result import Result
from lstc.data.story import identity
from trevi.connectors.outputs.excerpts import Run, excerpt
from trevi.connectors.outputs.titles import headline, mark
from trevi.protocol.dispatch import Coverage, Digest, folded
from trevi.protocol.templates import fill_template

_WEB_ADDRESS = re.compile(r"https?://[^\s<>\"|]{1,2000}")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_WARNINGS = {
    "canceled": "The agency has killed this story, which you were sent earlier. Do not use it.",
    "withheld": "The agency has withheld this story, which you were sent earlier. "
    "Do not use it until it is released again.",
}


@dataclass(frozen=True, slots=True)
class Item:
    """One story in a message."""

    heading: str
    passage: list[Run]
    origin: str
    """Its source, id and topics, by which a notice can be matched to it."""
    link: str | None = None
    warning: str | None = None
    own_text: str | None = None
    """From the subscription's template, in place of all the rest."""
    others: Sequence[str] = ()
    """In a digest, lines on the rest of its storyline."""

    def text(self) -> str:
        lines = self.heading, self.warning, _joined(self.passage), self.origin, self.link
        return "\n".join(
            filter(None, [*([self.own_text] if self.own_text else lines), *self.others])
        )


@dataclass(frozen=True, slots=True)
class Wording:
    """One subscription's."""

    name: str
    template: str | None
    desk_url: str | None
    escape: Callable[[str], str] = str
    """For a story's text, and not for the template's."""

    def items(self, message: Result | Digest) -> list[Item]:
        if isinstance(message, Result):
            return [self.item(message)]
        storylines = zip(folded(message.events), message.coverage, strict=True)
        return [self._storyline(*stories, coverage=it) for stories, it in storylines]

    def item(self, result: Result) -> Item:
        if result.event == "gap":
            return Item("Some stories are missing", [], result.reason or "")
        source, story_id = identity(result)
        label = "" if result.event == "retag" else mark(result)  # Sent only if it is new to them.
        topics = ", ".join(it.label or it.topic for it in result.topics)
        item = Item(
            heading=self._plain(f"{label.upper()}: " * bool(label) + headline(result)),
            passage=self._passage(result),
            origin=self._plain(" · ".join(filter(None, [source, story_id, topics]))),
            link=self._link(result),
            warning=_WARNINGS.get(result.status),
        )
        if not self.template or item.warning:  # No template may make a kill look like a story.
            return item
        fields = {
            "subscription": self.name,
            "id": story_id,
            "source": source,
            "event": result.event,
            "title": headline(result),
            "topics": topics,
        }
        filled = fill_template(
            self.template,
            {name: self._plain(text) for name, text in fields.items()}
            | {"passage": _joined(item.passage), "link": item.link or ""}
            | {"body": self.escape(_CONTROLS.sub(" ", result.body))},
        )
        if filled is None:
            return item
        return Item(item.heading, [], item.origin, own_text=filled.strip() or item.heading)

    def _passage(self, result: Result) -> list[Run]:
        runs = excerpt(result, "body")
        if not result.body.rstrip().endswith(_joined(runs).removeprefix("…")):
            runs.append(Run("…", ()))
        whole = self._plain(_joined(runs))
        marked = [Run(self._plain(run.text), (), run.is_matched) for run in runs]
        # What must be escaped may lie across the edge of a match, as `@channel` does.
        return marked if _joined(marked) == whole else [Run(whole, ())]

    def _storyline(self, lead: Result, *others: Result, coverage: Coverage) -> Item:
        lines = [
            f"Also: {headline(it)} ({' · '.join(filter(None, identity(it)))})" for it in others
        ]
        if count := coverage.stories:
            more = [f"{coverage.more_sources:,} more"] * bool(coverage.more_sources)
            sources = ", ".join([*coverage.sources, *more])
            lines.append(
                f"{count:,} other report{'s' * (count > 1)}{f', from {sources}' * bool(sources)}."
            )
        return replace(self.item(lead), others=list(map(self._plain, lines)))

    def _plain(self, text: str) -> str:
        return self.escape(re.sub(r"\s+", " ", _CONTROLS.sub(" ", text)))

    def _link(self, result: Result) -> str | None:
        """The publisher's own page, since the desk asks a reader to sign in."""
        for key in ("link", "url"):
            own = (result.meta or {}).get(key)
            if isinstance(own, str) and _WEB_ADDRESS.fullmatch(own) and self._plain(own) == own:
                return own
        source, story_id = identity(result)
        story = urlencode({"id": story_id, "source": source} if source else {"id": story_id})
        return self.desk_url and f"{self.desk_url}story?{story}"


def test_event() -> Result:
    story = Result(
        id="trevi-test",
        title="A test from TREVI",
        body="This is not a story. It shows that this subscription's destination works.",
    )
    return story.model_copy(update={"event": "test"})  # Programs skip events that they do not know.


def _joined(runs: list[Run]) -> str:
    return "".join(run.text for run in runs).strip()
