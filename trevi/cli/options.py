"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

HomeOption = Annotated[
    Path | None,
    typer.Option("--home", envvar="TREVI_HOME", metavar="DIR", help="The deployment's folder."),
]
KeyOption = Annotated[
    Path | None,
    typer.Option(
        "--key", envvar="TREVI_KEY", metavar="FILE", help="Connect with this key, from any host."
    ),
]
Files = Annotated[
    list[str],
    typer.Argument(metavar="FILE...", help="JSON Lines, gzipped or not; - is standard input."),
]
Corpus = Annotated[
    list[str],
    typer.Argument(metavar="CORPUS...", help="JSON Lines of stories, each with its 'topics'."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Write JSON, as when piped.")]
Models = Annotated[
    list[Path] | None,
    typer.Option("--model", metavar="MODEL", help="Make this model live; one for each language."),
]
PipelineOption = Annotated[
    str, typer.Option(metavar="NAME|DIR", help="The spaCy pipeline for the stories' language.")
]
