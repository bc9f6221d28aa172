"""Stories that wait because a parser worker lacks the spaCy pipeline for their language."""

from collections import Counter, defaultdict, deque
from collections.abc import Container

from trevi.servers.parser.queue import Ticket


class HeldStories:
    """They are out of the queue, so other languages pass them, and no attempt is counted."""

    def __init__(self) -> None:
        self._tickets: dict[str, deque[Ticket]] = defaultdict(deque)
        self._languages: dict[tuple[str, str], str] = {}
        self._versions: Counter[tuple[str, str]] = Counter()
        # A running total, since every feed asks for it and nothing bounds what is held.
        self._counts: Counter[str] = Counter()

    def counts(self) -> dict[str, int]:
        """By language, with the later versions that wait behind them."""
        return dict(+self._counts)

    def hold(self, language: str, ticket: Ticket, later_versions: int) -> None:
        self._tickets[language].append(ticket)
        self._languages[ticket.identity] = language
        self.count_versions(ticket.identity, 1 + later_versions)

    def count_versions(self, story: tuple[str, str], added: int) -> None:
        """Nothing is counted unless the story is held."""
        if story in self._languages:
            self._versions[story] += added
            self._counts[self._languages[story]] += added

    def release(self, lacking: Container[str], limit: int) -> list[Ticket]:
        """Up to `limit` of each language but those that the worker at hand lacks."""
        released = [
            tickets.popleft()
            for language, tickets in self._tickets.items()
            if language not in lacking
            for _ in range(min(limit, len(tickets)))
        ]
        for story in (ticket.identity for ticket in released):
            self._counts[self._languages.pop(story)] -= self._versions.pop(story)
        return released
