"""Stories that wait because a parser worker lacks the spaCy pipeline for their language."""

from collections import defaultdict, deque
from collections.abc import Container

from trevi.servers.parser.queue import Ticket


class HeldStories:
    """They are out of the queue, so other languages pass them, and no attempt is counted."""

    def __init__(self) -> None:
        self.by_language: dict[str, deque[Ticket]] = defaultdict(deque)

    def hold(self, language: str, ticket: Ticket) -> None:
        self.by_language[language].append(ticket)

    def release(self, lacking: Container[str], limit: int) -> list[Ticket]:
        """Up to `limit` of each language but those that the worker at hand lacks."""
        return [
            tickets.popleft()
            for language, tickets in self.by_language.items()
            if language not in lacking
            for _ in range(min(limit, len(tickets)))
        ]
