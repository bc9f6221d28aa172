"""The commands that run the papers' experiments again."""

import os
from pathlib import Path
from typing import Annotated

import typer

from lstc.errors import TreviError
from trevi.cli.options import AsJson
from trevi.cli.output import analysing, say, wants_table, write_json
from trevi.cli.tables import show_table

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
    from trevi.reproduce.lstc import Experiments, tables

    if not (reuters or ohsumed):
        if not (data := os.environ.get("TREVI_TEST_DATA")):
            raise TreviError(
                "No corpus is named; give --reuters, --ohsumed or both. "
                "docs/reproduction.md says where to get them."
            )
        reuters = Path(data, "corpora", "reuters21578", "reuters21578.tar.gz")
        ohsumed = Path(data, "corpora", "ohsumed")
    if not (reuters and ohsumed):
        say(f"The tables that need --{'ohsumed' if reuters else 'reuters'} are left out.")
    splits = {
        "Reuters-21578": reuters and read_reuters(reuters),
        "Ohsumed": ohsumed and read_ohsumed(ohsumed),
    }
    corpora = [Experiments(name, it, analysing) if it else None for name, it in splits.items()]

    for table in tables(*corpora):
        if wants_table(as_json):
            print(f"{table.table}. {table.title}, in percent\n{table.note}")
            rows = [(it.name, f"{it.paper:6.2f}", f"{it.ours:6.2f}") for it in table.rows]
            show_table(["", " Paper", "  Ours"], rows)
            print()
        else:
            write_json(table.to_record())
    claims = [claim for corpus in corpora if corpus for claim in corpus.claims()]
    if wants_table(as_json):
        print("The paper's claims, by a paired randomisation test on micro-F1")
        show_table(
            ["Claim", "Corpus", "Points", "p", "Verdict"],
            [
                (it.claim, it.corpus, f"{it.gain:+6.2f}", f"{it.p_value:.4f}", it.verdict)
                for it in claims
            ],
        )
    else:
        for claim in claims:
            write_json(claim.to_record())
