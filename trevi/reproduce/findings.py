"""What a reproduction reports."""

from lstc.value import Value


class Row(Value, frozen=True):
    name: str
    paper: float | None = None
    ours: float


class Table(Value, frozen=True):
    table: str
    title: str
    note: str
    """How our experiment differs from the paper's."""
    rows: list[Row]


class Claim(Value, frozen=True):
    """That one classifier beats another, judged by a paired test on micro-F1."""

    claim: str
    corpus: str
    gain: float
    p_value: float
    verdict: str

    @classmethod
    def judged(cls, claim: str, corpus: str, gain: float, p_value: float) -> "Claim":
        verdict = "not shown" if p_value >= 0.05 else "holds" if gain > 0 else "reversed"
        return cls(claim=claim, corpus=corpus, gain=gain, p_value=p_value, verdict=verdict)
