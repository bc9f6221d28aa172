"""The commands that run the papers' experiments again."""

import itertools
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from lstc.errors import TreviError
from trevi.cli.options import AsJson
from trevi.cli.output import analysing, say, wants_table, write_json
from trevi.cli.tables import show_table
from trevi.reproduce.findings import Grid, GridRow, PaperClaim, ScoreTable

_PORTUGUESE = "pt_core_news_sm"

app = typer.Typer(help="Run a paper's experiments again, and show its figures beside ours.")


@app.command()
def lstc(
    reuters: Annotated[
        Path | None, typer.Option(metavar="ARCHIVE", help="The original reuters21578.tar.gz.")
    ] = None,
    ohsumed: Annotated[
        Path | None,
        typer.Option(
            metavar="ARCHIVE|DIR",
            help="ohsumed-first-20000-docs.tar.gz, or a folder with train and test.jsonl.gz.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Basili, Moschitti and Pazienza, "Language Sensitive Text Classification": Tables 1 to 6."""
    from trevi.reproduce.corpora import read_ohsumed, read_reuters
    from trevi.reproduce.lstc import LstcExperiments, tables

    if not (reuters or ohsumed):
        data = _test_data("--reuters, --ohsumed or both")
        reuters = Path(data, "corpora", "reuters21578", "reuters21578.tar.gz")
        ohsumed = Path(data, "corpora", "ohsumed")
    if not (reuters and ohsumed):
        say(f"The tables that need --{'ohsumed' if reuters else 'reuters'} are left out.")
    splits = {
        "Reuters-21578": reuters and read_reuters(reuters),
        "Ohsumed": ohsumed and read_ohsumed(ohsumed),
    }
    corpora = [LstcExperiments(name, it, analysing) if it else None for name, it in splits.items()]

    claims = (claim for corpus in corpora if corpus for claim in corpus.claims())
    _report(itertools.chain(tables(*corpora), claims), as_json)


@app.command()
def tree_kernels(
    corpus: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="With train and test.jsonl.gz; one topic a story."),
    ] = None,
    pipeline: Annotated[
        str | None, typer.Option(metavar="NAME|DIR", help=f"By default, {_PORTUGUESE}.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Gonçalves and Quaresma, "Text classification using tree kernels...": Tables 2 to 4."""
    from trevi.reproduce.corpora import read_split
    from trevi.reproduce.trees import TreeExperiments

    if not corpus:
        data = _test_data("--corpus")
        corpus = data / "corpora" / "tribuna"
        pipeline = pipeline or str(data / "pipelines" / "pt_bosque_sm")
    name, split = corpus.resolve().name, read_split(corpus)
    _report(TreeExperiments(name, split, pipeline or _PORTUGUESE, analysing).findings(), as_json)


def _test_data(options: str) -> Path:
    if not (data := os.environ.get("TREVI_TEST_DATA")):
        raise TreviError(
            f"No corpus is named; give {options}. docs/reproduction.md says where to get them."
        )
    return Path(data)


def _report(findings: Iterable[ScoreTable | Grid | PaperClaim], as_json: bool) -> None:
    claims = []
    for finding in findings:
        if not wants_table(as_json):
            write_json(finding.to_record())
        elif isinstance(finding, PaperClaim):
            claims.append(finding)
        else:
            _show_grid(finding) if isinstance(finding, Grid) else _show_table(finding)
            print()
    if claims:
        print("The paper's claims, by a paired randomisation test on micro-F1")
        show_table(
            ["Claim", "Corpus", "Points", "p", "Verdict"],
            [
                (it.claim, it.corpus, f"{it.gain:+6.2f}", f"{it.p_value:.4f}", it.verdict)
                for it in claims
            ],
        )


def _show_table(table: ScoreTable) -> None:
    def figure(value: float | None) -> str:
        return "" if value is None else format(value, "6.2f" if in_percent else "6,.0f")

    in_percent = table.unit == "percent"
    print(f"{table.table}. {table.title}{', in percent' * in_percent}\n{table.note}")
    rows = [(row.name, figure(row.paper), figure(row.ours)) for row in table.rows]
    show_table(["", " Paper", "  Ours"], rows)


def _show_grid(grid: Grid) -> None:
    def figures(row: GridRow, measure: str) -> str:
        pair = (f"{it[measure]:.3f}".removeprefix("0") for it in (row.paper, row.ours))
        return " ".join(pair) + "*" * (measure in row.as_good_as_best)

    print(f"{grid.table}. {grid.title}: the paper's figure, then ours\n{grid.note}")
    measures = list(grid.rows[0].ours)
    headers = [measure.replace("_", " ").capitalize().replace("f1", "F1") for measure in measures]
    rows = [(row.name, *(figures(row, it) for it in measures)) for row in grid.rows]
    show_table(["", *headers], rows)
    print("* No significant difference from our best in the column (95%).")
