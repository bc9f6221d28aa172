"""The training options that all methods share."""

from collections.abc import Collection
from typing import ClassVar, Literal, get_args

from lstc.data.value import Value
from lstc.errors import ModelError

AnalysisLevel = Literal["full", "tags", "fast"]

DEFAULT_PIPELINE = "en_core_web_sm"


class MethodConfig(Value, frozen=True, extra="forbid"):
    """The base of each method's options. A model's card keeps them as its `settings`."""

    method: ClassVar[str]
    needs_parse: ClassVar[bool] = False

    def check_level(self, level: str) -> None:
        if level not in (levels := get_args(AnalysisLevel)):
            raise ModelError(f"There is no analysis level {level!r}; choose {', '.join(levels)}.")
        if level != "full" and self.needs_parse:
            raise ModelError(
                f"The method {self.method} needs a parse, and the analysis level {level} makes "
                "none; choose the level full, or the method svm or lstc."
            )

    def check_used(self, chosen: Collection[str]) -> None:
        """Raise if an option that the user chose has no effect, given the other options."""
