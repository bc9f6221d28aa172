"""The options and constants of the method `definitions`."""

from typing import ClassVar

from pydantic import Field

from lstc.data.config import MethodConfig
from lstc.data.value import Value
from lstc.linguistics.encoder import EncoderTokens


class DefinitionsConfig(MethodConfig, frozen=True):
    method: ClassVar[str] = "definitions"

    encoder: str | None = None


class DefinitionsConstants(Value, frozen=True):
    """What shapes a score besides the options. Each model keeps the values of its training."""

    encoder_tokens: EncoderTokens = 128
    sharpness: float = Field(default=30, gt=0, le=1e3)
    """The softmax's inverse temperature. With enough examples, training fits it."""
    least_cosine: float = Field(default=0.15, ge=-1, le=1)
    """A story that is no nearer than this to any topic gets none."""
    enough_for_a_child: float = Field(default=0.3, ge=0, le=1)
    """The probability at which a topic below the best top one is assigned too."""
