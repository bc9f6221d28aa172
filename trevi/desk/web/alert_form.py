"""The form of an alert, and the subscription that it stands for. No I/O."""

from typing import Any, Literal, Self

from pydantic import ValidationError, field_validator

from lstc.data.value import Value
from trevi.protocol.delivery import Filter, Skip, skip_for
from trevi.protocol.destinations import ADDRESS_FIELDS
from trevi.protocol.digest_schedule import DigestSchedule
from trevi.protocol.errors import TreviError, first_fault
from trevi.protocol.subscriptions import SubscriptionInfo

_FILTER_LISTS = {
    "topic": "topics",
    "entity": "entities",
    "not_topic": "not_topics",
    "not_entity": "not_entities",
}
_REPEAT_OPTIONS = ("no_duplicates", "first_of_storyline")
_ADDRESSES = {"email": "an e-mail address", "webhook": "a web address", "notify": "a chat address"}


class AlertForm(Value, frozen=True, defer_build=False):
    """What was typed, right or wrong, so that a refused form can be shown again."""

    name: str = ""
    query: str = ""
    topic: list[str] = []
    entity: list[str] = []
    not_topic: list[str] = []
    not_entity: list[str] = []
    min_score: str = ""
    no_duplicates: bool = False
    first_of_storyline: bool = False
    send_by: Literal["email", "notify", "webhook", "none"] = "email"
    email: str = ""
    notify: str = ""
    webhook: str = ""
    format: str = ""
    frequency: Literal["at once", "hourly", "daily"] = "at once"
    time: str = "07:00"
    minute: str = "0"
    zone: str = ""
    """Empty until the browser or the user has chosen."""
    template: str = ""
    action: Literal["save", "preview"] = "save"

    @field_validator("query", "template")
    @classmethod
    def _as_typed(cls, text: str) -> str:
        return text.replace("\r\n", "\n").strip()

    @classmethod
    def of_search(cls, query: str | None, wanted: Filter) -> Self:
        lists = {field: getattr(wanted, name) for field, name in _FILTER_LISTS.items()}
        return cls(query=query or "", min_score=str(wanted.min_score or ""), **lists)

    @classmethod
    def of_subscription(cls, it: SubscriptionInfo) -> Self:
        fields: dict[str, Any] = {
            name: getattr(it, name) or ""
            for name in ("name", *ADDRESS_FIELDS, "format", "template")
        }
        fields["send_by"] = next((kind for kind in ADDRESS_FIELDS if fields[kind]), "none")
        fields |= {name: bool(getattr(it, name)) for name in _REPEAT_OPTIONS}
        if it.digest:
            due = DigestSchedule.parse(it.digest)
            fields["zone"] = due.zone.key
            if due.hour is None:
                fields |= {"frequency": "hourly", "minute": str(due.minute)}
            else:
                fields |= {"frequency": "daily", "time": f"{due.hour:02}:{due.minute:02}"}
        return cls.of_search(it.query, it.filter or Filter()).model_copy(update=fields)

    def wanted(self) -> Filter:
        lists = {
            name: [it for it in getattr(self, field) if it.strip()]
            for field, name in _FILTER_LISTS.items()
        }
        try:
            return Filter.model_validate({**lists, "min_score": self.min_score.strip() or None})
        except ValidationError as error:
            raise TreviError(f"Cannot use the filter: {first_fault(error)}.") from None

    def skip(self) -> Skip | None:
        return skip_for(self.no_duplicates, self.first_of_storyline)

    def subscription_fields(self) -> dict[str, Any]:
        """All but the name. Those that do not suit its kind of destination are None."""
        fields: dict[str, Any] = dict.fromkeys((*ADDRESS_FIELDS, "format", "digest", "template"))
        if self.send_by != "none":
            if not (address := getattr(self, self.send_by).strip()):
                raise TreviError(f"It has nowhere to go; give {_ADDRESSES[self.send_by]}.")
            fields[self.send_by] = address
        if self.send_by == "webhook":
            fields["format"] = self.format or None
        elif self.send_by != "none":
            fields |= {"digest": self._digest(), "template": self.template or None}
        fields |= {name: getattr(self, name) or None for name in _REPEAT_OPTIONS}
        return fields | {"query": self.query or None, "filter": self.wanted().model_dump()}

    def _digest(self) -> str | None:
        if self.frequency == "at once":
            return None
        at = self.time if self.frequency == "daily" else f":{self.minute:0>2}"
        return f"{self.frequency} {at} {self.zone or 'UTC'}"
