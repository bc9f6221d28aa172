"""A model's card: its method, language, pipeline and topics."""

from typing import Any

from lstc.data.value import Value


class Card(Value, frozen=True):
    method: str
    language: str
    pipeline: str
    pipeline_version: str
    analysis: str = "full"
    """The level: full, tags or fast. Any text, so that a later TREVI's model can be named."""
    examples: int
    """How many stories it was trained on."""
    topics: list[str]
    labels: dict[str, str] = {}
    """The topics' names, where the topics are codes."""
    settings: dict[str, Any] = {}
    """The choices that the method was trained with."""
