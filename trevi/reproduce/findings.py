"""The tables and claims that a reproduction reports."""

from typing import Literal

from lstc.data.value import Value

SIGNIFICANT = 0.05


class Row(Value, frozen=True):
    name: str
    paper: float | None = None
    ours: float


class ScoreTable(Value, frozen=True):
    table: str
    title: str
    note: str
    """How our experiment differs from the paper's."""
    unit: Literal["percent", "types"] = "percent"
    rows: list[Row]


class GridRow(Value, frozen=True):
    name: str
    paper: dict[str, float]
    ours: dict[str, float]
    as_good_as_best: list[str]
    """The measures in which it does not differ significantly from the table's best."""


class Grid(Value, frozen=True):
    """A table with several measures a row."""

    table: str
    title: str
    note: str
    rows: list[GridRow]


class PaperClaim(Value, frozen=True):
    """A paper's claim that one classifier beats another, judged by a paired test on micro-F1."""

    claim: str
    corpus: str
    gain: float
    p_value: float
    verdict: str

    @classmethod
    def judged(cls, claim: str, corpus: str, gain: float, p_value: float) -> "PaperClaim":
        verdict = "not shown" if p_value >= SIGNIFICANT else "holds" if gain > 0 else "reversed"
        return cls(claim=claim, corpus=corpus, gain=gain, p_value=p_value, verdict=verdict)

    @classmethod
    def of_no_difference(cls, claim: str, corpus: str, gain: float, p_value: float) -> "PaperClaim":
        # A deficit that the test cannot tell from chance is no proof of equality.
        verdict = "holds" if gain >= 0 else "not shown" if p_value >= SIGNIFICANT else "refuted"
        return cls(claim=claim, corpus=corpus, gain=gain, p_value=p_value, verdict=verdict)
