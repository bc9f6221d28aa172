"""Which models are live, and where a rollback leads, from the log of publications. No I/O.

Each language has a stack. Publishing pushes a model, and a rollback pops those above its target.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lstc.data.model_card import Card
from trevi.protocol.lexical import ModelState, Published


@dataclass(frozen=True, slots=True)
class Publication:
    model: str
    card: Card
    at: str
    is_rollback: bool
    is_removed: bool = False


def standings(log: Iterable[Publication]) -> list[Published]:
    """The state of each model that is still stored, the most recently live first."""
    stacks: dict[str, list[str]] = {}
    latest: dict[str, Publication] = {}
    rolled_back: set[str] = set()
    for entry in log:
        stack = stacks.setdefault(entry.card.language, [])
        if entry.is_rollback and entry.model in stack:
            while (top := stack.pop()) != entry.model:
                rolled_back.add(top)
        elif (
            entry.is_rollback
        ):  # To one that was itself rolled back: it takes the live one's place.
            rolled_back.add(stack.pop())
        stack.append(entry.model)
        rolled_back.discard(entry.model)
        latest.pop(entry.model, None)
        latest[entry.model] = entry

    def standing(entry: Publication) -> Published:
        *below, live = stacks[entry.card.language]
        below = [model for model in below if not latest[model].is_removed]
        state: ModelState = "rolled back" if entry.model in rolled_back else "replaced"
        return Published(
            id=entry.model,
            language=entry.card.language,
            state="live" if entry.model == live else state,
            at=entry.at,
            method=entry.card.method,
            examples=entry.card.examples,
            topics=len(entry.card.topics),
            previous=below[-1] if below and entry.model == live else None,
        )

    return [standing(entry) for entry in reversed(latest.values()) if not entry.is_removed]


def missing_topics(
    topics: Iterable[str], log: Sequence[Publication], forced: Iterable[str]
) -> dict[str, list[str]]:
    """Map each topic that can no longer be assigned to the languages that lack it.

    Languages may well have different topics, so it is no loss that one never had another's.
    """
    live: dict[str, set[str]] = {}
    ever: dict[str, set[str]] = {}
    for card in (entry.card for entry in log):
        live[card.language] = {name.casefold() for name in (*card.topics, *card.labels.values())}
        ever.setdefault(card.language, set()).update(live[card.language])
    given = set(map(str.casefold, forced)).union(*live.values())

    def languages(topic: str) -> list[str]:
        lost = [tag for tag in live if topic in ever[tag] and topic not in live[tag]]
        return sorted(lost if lost or topic in given else live)

    return {topic: found for topic in topics if (found := languages(topic.casefold()))}
