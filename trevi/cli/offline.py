"""The commands that need no servers."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer

from deploy.home import Home
from lstc.atomic import write_atomically
from lstc.errors import TreviError
from lstc.lexicon import Lexicon
from lstc.recipe import DEFAULT_MAX_FEATURES, DEFAULT_PIPELINE, Inference, Selection, Weighting
from trevi.batching import STORIES_AT_ONCE, ready_batches
from trevi.cli.inputs import stories_in
from trevi.cli.options import AsJson, Corpus, Files, HomeOption, PipelineOption
from trevi.cli.output import analysing, count_of, say, wants_table, write_json
from trevi.cli.tables import result_writer, show_evaluation, story_writer
from trevi.lexical import lexicon_of

WholeBatch = Annotated[
    bool,
    typer.Option(
        "--whole-batch", help="Let a Pcut model share out its topics over these very stories."
    ),
]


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
    method: Annotated[Literal["auto", "lstc"], typer.Option(help="auto means lstc.")] = "auto",
    weighting: Annotated[
        Weighting | None, typer.Option(help="By default, chosen by cross-validation.")
    ] = None,
    inference: Annotated[
        Inference | None, typer.Option(help="By default, chosen by cross-validation.")
    ] = None,
    without_pos: Annotated[
        bool, typer.Option("--without-pos", help="Features are lemmas alone.")
    ] = False,
    with_names: Annotated[
        bool, typer.Option("--with-names", help="Proper names are features too.")
    ] = False,
    selection: Annotated[
        Selection | None,
        typer.Option(help="Keep the best features by χ², information gain or story frequency."),
    ] = None,
    max_features: Annotated[
        int | None,
        typer.Option(min=1, help=f"How many --selection keeps; by default {DEFAULT_MAX_FEATURES}."),
    ] = None,
    taxonomy: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="IPTC's JSON, SKOS, or a topic,parent table."),
    ] = None,
    separator: Annotated[
        str | None, typer.Option(help="With /, the label sport/tennis is a child of sport.")
    ] = None,
    pipeline: PipelineOption = DEFAULT_PIPELINE,
    home: HomeOption = None,
) -> None:
    """Learn topics from labelled stories."""
    from lstc import training

    _check_output(output, [*corpus, taxonomy])
    if max_features and not selection:
        raise TreviError("--max-features needs a criterion; add --selection chi2, ig or df.")
    with stories_in(corpus, labelled=True) as stories:
        model = training.train(
            stories,
            pipeline=pipeline,
            taxonomy=taxonomy,
            separator=separator,
            lexicon=_lexicon(home),
            progress=analysing,
            weighting=weighting,
            inference=inference,
            pos=not without_pos,
            names=with_names,
            selection=selection,
            max_features=max_features or DEFAULT_MAX_FEATURES,
        )
        model.save(output)
        topics = count_of(len(model.card.topics), "topic", "topics")
        say(
            f"Wrote {output}: model {model.id}, {topics} from {count_of(model.card.examples)}, "
            f"read as {model.card.language!r} with {pipeline}."
        )


def evaluate(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `trevi train`.")],
    corpus: Corpus,
    against: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Test the difference from another model.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a page with curves.")
    ] = None,
    whole_batch: WholeBatch = False,
    as_json: AsJson = False,
    home: HomeOption = None,
) -> None:
    """Measure a model on labelled stories that it was not trained on."""
    from lstc import load_model, offline
    from lstc.learning.evaluation import measure
    from lstc.reporting import Entrant, render_report

    if report:
        _check_output(report, [*corpus, model, against])
    files = [model, against] if against else [model]
    models = [load_model(file) for file in files]
    with stories_in(corpus, labelled=True) as given:
        stories = list(given)
        outcomes = offline.outcomes(
            models, stories, lexicon=_lexicon(home), whole_batch=whole_batch, progress=analysing
        )
        evaluation = measure(*outcomes)
        if report:
            entered = zip(files, models, outcomes, strict=True)
            entrants = [Entrant(str(file), it.card, outcome) for file, it, outcome in entered]
            write_atomically(report, render_report(evaluation, entrants, stories).encode())
            say(f"Wrote {report}.")
        if wants_table(as_json):
            show_evaluation(evaluation)
        else:
            write_json(evaluation.to_record())


def classify(
    files: Files,
    model: Annotated[
        Path | None, typer.Option("--model", metavar="MODEL", help="By default, the starter model.")
    ] = None,
    whole_batch: WholeBatch = False,
    as_json: AsJson = False,
    home: HomeOption = None,
) -> None:
    """Give each story its topics, names and relations, as a subscriber would get them."""
    from lstc import load_model
    from lstc.offline import Tagger
    from trevi.starter import starter_model

    tagger = Tagger(load_model(model) if model else starter_model(analysing), _lexicon(home))
    write, numbers = result_writer(as_json), itertools.count(1)
    with stories_in(files) as stories:
        for batch in [list(stories)] if whole_batch else ready_batches(stories, STORIES_AT_ONCE):
            for result in tagger.classify(batch, whole_batch):
                write(result.model_copy(update={"seq": next(numbers)}))


def _check_output(output: Path, inputs: Iterable[str | Path | None]) -> None:
    """Before the long work, not after it."""
    if output.is_dir() or not output.parent.is_dir():
        raise TreviError(f"Cannot write {output}; name a file in a folder that exists.")
    if any(file and output.resolve() == Path(file).resolve() for file in inputs):
        raise TreviError(f"That would overwrite the input {output}; choose another name.")


def _lexicon(folder: Path | None) -> Lexicon | None:
    """Only a deployment that is named may change a model's results."""
    if folder is None:
        return None
    home = Home(folder)
    if not home.exists():  # No error: TREVI_HOME may name one yet to be made.
        say(f"There is no deployment in {home.folder} yet, so no lexicon of its own is used.")
        return None
    return lexicon_of(home)
