"""The limit that the wire puts on a story, beyond those of every command."""

from lstc.data.story import Story
from lstc.errors import StoryError
from lstc.formats.intake import admit

# Every server and worker walks through them, while other stories wait.
MAX_VALUES = 20_000


def admit_to_wire(record: object) -> Story:
    """As `admit`. Lists are counted by their length, so a huge one is refused unread."""
    values = [record]
    for value in values:
        if isinstance(value, dict | list):
            if len(values) + len(value) > MAX_VALUES:
                raise StoryError(
                    f"the story holds over {MAX_VALUES:,} values; "
                    "leave long lists out of it, or give each as one text"
                )
            values += value.values() if isinstance(value, dict) else value
    return admit(record)
