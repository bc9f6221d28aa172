"""The errors that a user can put right. Each message names the cause and the remedy."""

from pydantic import ValidationError


class TreviError(Exception):
    """Something is wrong with the input or the deployment, not with the program."""


class StoryError(TreviError):
    """A record is not a story that can be taken in."""


class AmbiguousLabelsError(StoryError):
    """A cell may hold one label or several, and only the user can say which."""


class ModelError(TreviError):
    """A model cannot be trained, read or used."""


class PipelineError(TreviError):
    """A spaCy pipeline cannot be found or loaded."""


def first_fault(error: ValidationError) -> str:
    """Describe the first validation error in one line: the field, and what is wrong with it."""
    fault = error.errors(include_input=False)[0]
    field = ".".join(str(step) for step in fault["loc"])
    message = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
    return f"{field!r} {message[0].lower()}{message[1:]}" if field else message
