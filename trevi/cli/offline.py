"""The commands that need no servers."""

import itertools
from pathlib import Path
from typing import Annotated, Literal

import typer

from deploy.home import Home
from lstc.errors import TreviError
from lstc.lexicon import Lexicon
from protocol.snapshots import LexiconReplica
from trevi.batching import ready_batches
from trevi.cli.inputs import stories_in
from trevi.cli.options import AsJson, Corpus, Files, HomeOption
from trevi.cli.output import analysing, count_of, say, wants_table, write_json
from trevi.cli.tables import result_writer, show_evaluation, story_writer
from trevi.deployment import lexical_access

_STORIES_AT_ONCE = 1_000


def read(files: Files, as_json: AsJson = False) -> None:
    """Show the stories as TREVI understands them."""
    write = story_writer(as_json)
    with stories_in(files) as stories:
        for story in stories:
            write(story)


def train(
    corpus: Corpus,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="Where to write the model.")
    ],
    method: Annotated[Literal["auto", "lstc"], typer.Option(help="The classifier.")] = "auto",
    weighting: Annotated[Literal["rocchio"], typer.Option(help="LSTC's profiles.")] = "rocchio",
    inference: Annotated[Literal["rds"], typer.Option(help="LSTC's decision rule.")] = "rds",
    pipeline: Annotated[
        str, typer.Option(metavar="NAME|DIR", help="The spaCy pipeline for the stories' language.")
    ] = "en_core_web_sm",
    home: HomeOption = None,
) -> None:
    """Learn topics from labelled stories."""
    from lstc import offline

    if output.is_dir() or not output.parent.is_dir():
        raise TreviError(f"Cannot write {output}; name a file in a folder that exists.")
    if any(output.resolve() == Path(file).resolve() for file in corpus):
        raise TreviError(f"The model would overwrite the corpus {output}; give -o another name.")
    with stories_in(corpus, labelled=True) as stories:
        model = offline.train(
            stories, pipeline=pipeline, lexicon=_lexicon(home), progress=analysing
        )
        model.save(output)
        topics = count_of(len(model.card.topics), "topic", "topics")
        say(f"Wrote {output}: model {model.id}, {topics} from {count_of(model.card.examples)}.")


def evaluate(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `trevi train`.")],
    corpus: Corpus,
    as_json: AsJson = False,
    home: HomeOption = None,
) -> None:
    """Measure a model on labelled stories that it was not trained on."""
    from lstc import load_model, offline

    loaded = load_model(model)
    with stories_in(corpus, labelled=True) as stories:
        evaluation = offline.evaluate(loaded, stories, lexicon=_lexicon(home), progress=analysing)
        if wants_table(as_json):
            show_evaluation(evaluation)
        else:
            write_json(evaluation.to_record())


def classify(
    files: Files,
    model: Annotated[
        Path | None, typer.Option("--model", metavar="MODEL", help="By default, the starter model.")
    ] = None,
    as_json: AsJson = False,
    home: HomeOption = None,
) -> None:
    """Give each story its topics, names and relations, as a subscriber would get them."""
    from lstc import load_model, offline
    from trevi.starter import starter_model

    loaded = load_model(model) if model else starter_model(analysing)
    lexicon, write, numbers = _lexicon(home), result_writer(as_json), itertools.count(1)
    with stories_in(files) as stories:
        for batch in ready_batches(stories, _STORIES_AT_ONCE):
            for result in offline.classify(loaded, batch, lexicon=lexicon):
                write(result.model_copy(update={"seq": next(numbers)}))


def _lexicon(folder: Path | None) -> Lexicon | None:
    if folder is None:
        return None
    home = Home(folder)
    if not home.settings_file.exists():  # No error: TREVI_HOME may name one yet to be made.
        say(f"There is no deployment in {home.folder} yet, so no lexicon of its own is used.")
        return None
    with lexical_access(home) as lexical:
        return LexiconReplica(lexical).catch_up()
