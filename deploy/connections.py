"""The standing sources and outputs that a deployment's settings list. See docs/connectors.md."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    SerializerFunctionWrapHandler,
    StringConstraints,
    model_serializer,
    model_validator,
)

from trevi.protocol.delivery import Filter
from trevi.protocol.message import Value

Format = Literal["json", "csv", "ninjs", "ninjs-2.1"]
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")]


class Source(Value, frozen=True, extra="forbid"):
    watch: str | None = None
    url: str | None = None
    every: float = Field(default=60, ge=0.1, le=10**6)
    language: str | None = None
    source: str | None = None
    """Like `language`, for the stories that declare none."""
    layout: dict[str, Any] = {}

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if bool(self.watch) == bool(self.url):
            raise ValueError("needs either 'watch' or 'url'")
        return self


class Output(Value, frozen=True, extra="forbid"):
    to_dir: str | None = None
    webhook: str | None = None
    secret: str | None = Field(default=None, repr=False)
    format: Format = "json"
    filter: Filter = Filter()
    query: str | None = None
    from_start: bool = False

    @model_validator(mode="after")
    def _has_one_destination(self) -> Self:
        if bool(self.to_dir) == bool(self.webhook):
            raise ValueError("needs either 'to_dir' or 'webhook'")
        return self

    @model_serializer(mode="wrap")
    def _without_absent_query(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """An earlier TREVI refuses settings with a key that it does not know."""
        return {key: it for key, it in dump(self).items() if key != "query" or it is not None}
