"""The commands that read, tag and measure with no servers."""

import gc
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from lstc.data.result import Result
from lstc.data.story import Story
from lstc.formats.layout import Layout
from lstc.util.atomic import write_atomically
from trevi.cli.inputs import check_output, dask_runner, named_lexicon, stories_in
from trevi.cli.options import (
    AsJson,
    Corpus,
    DaskOption,
    Files,
    HomeOption,
    NamesOption,
    with_layout,
)
from trevi.cli.output import analysing, say, wants_table, write_json
from trevi.cli.tables import result_writer, show_evaluation, story_writer
from trevi.client.batching import STORIES_AT_ONCE, ready_batches

WholeBatch = Annotated[
    bool,
    typer.Option(
        "--whole-batch", help="Let a Pcut model share out its topics over these very stories."
    ),
]


@with_layout
def read(files: Files, layout: Layout, as_json: AsJson = False) -> None:
    """Show the stories as TREVI understands them."""
    write = story_writer(as_json)
    with stories_in(files, layout) as stories:
        for story in stories:
            write(story)


@with_layout
def evaluate(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `trevi train`.")],
    corpus: Corpus,
    layout: Layout,
    against: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Test the difference from another model.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a page with curves.")
    ] = None,
    whole_batch: WholeBatch = False,
    dask: DaskOption = None,
    as_json: AsJson = False,
    home: HomeOption = None,
) -> None:
    """Measure a model on labelled stories that it was not trained on."""
    from lstc import load_model, offline
    from lstc.evaluation.measure import measure
    from lstc.evaluation.report import ReportedModel, render_report

    if report:
        check_output(report, [*corpus, model, against])
    files = [model, against] if against else [model]
    models = [load_model(file) for file in files]
    with (
        dask_runner(dask, whole_batch) as runner,
        stories_in(corpus, layout, labelled=True) as given,
    ):
        stories = list(given)
        outcomes = offline.outcomes(
            [runner.model(it) for it in models] if runner else models,
            stories,
            lexicon=named_lexicon(home),
            whole_batch=whole_batch,
            progress=analysing,
        )
        evaluation = measure(*outcomes)
        if report:
            entered = zip(files, models, outcomes, strict=True)
            entrants = [ReportedModel(str(file), it.card, outcome) for file, it, outcome in entered]
            write_atomically(report, render_report(evaluation, entrants, stories).encode())
            say(f"Wrote {report}.")
        if wants_table(as_json):
            show_evaluation(evaluation)
        else:
            write_json(evaluation.to_record())


@with_layout
def classify(
    files: Files,
    layout: Layout,
    model: Annotated[
        list[Path] | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="By default, the starter model. Any further ones run beside the first.",
        ),
    ] = None,
    names: NamesOption = None,
    whole_batch: WholeBatch = False,
    dask: DaskOption = None,
    as_json: AsJson = False,
    home: HomeOption = None,
) -> None:
    """Give each story its topics, names and relations, as a subscriber would get them."""
    from lstc import load_model
    from lstc.offline import Tagger
    from trevi.starter import starter_model

    main, *beside = map(load_model, model) if model else [starter_model(analysing)]
    lexicon = named_lexicon(home)

    def here(stories: Iterator[Story]) -> Iterator[Result]:
        tagger = Tagger(main, lexicon, names, beside)
        batches = [list(stories)] if whole_batch else ready_batches(stories, STORIES_AT_ONCE)
        for number, batch in enumerate(batches):
            yield from tagger.classify(batch, whole_batch)
            if number == 0:
                gc.freeze()  # All is loaded now, and the garbage collector need not walk it again.

    write = result_writer(as_json)
    with dask_runner(dask, whole_batch) as runner, stories_in(files, layout) as stories:
        results = (
            runner.classify(main, lexicon, stories, names, beside) if runner else here(stories)
        )
        for seq, result in enumerate(results, start=1):
            write(result.model_copy(update={"seq": seq}))
