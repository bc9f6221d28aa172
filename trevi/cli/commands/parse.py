"""The command that shows a whole analysis."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from lstc.data.analysis import Analysis, Mention, Name, Span, Term
from lstc.data.config import DEFAULT_PIPELINE
from lstc.data.story import is_readable
from lstc.errors import TreviError
from lstc.formats.layout import Layout
from lstc.trees.discourse import discourse_tree
from lstc.trees.drs import drs_of, variable
from lstc.trees.sentences import sentences
from lstc.trees.syntax import syntactic_tree
from trevi.admin.access import lexicon_of
from trevi.cli.drawing import draw_drs, draw_tree
from trevi.cli.inputs import stories_in
from trevi.cli.options import AsJson, Files, HomeOption, NamesOption, PipelineOption, with_layout
from trevi.cli.output import printable, say, wants_table, write_json
from trevi.cli.tables import show_table
from trevi.client.batching import STORIES_AT_ONCE, ready_batches
from trevi.deploy.home import Home

if TYPE_CHECKING:
    from lstc.linguistics.analyser import Analyser


@with_layout
def parse(
    files: Files,
    layout: Layout,
    model: Annotated[
        Path | None,
        typer.Option("--model", metavar="MODEL", help="Use this model's pipeline and lexicon."),
    ] = None,
    pipeline: PipelineOption = DEFAULT_PIPELINE,
    names: NamesOption = None,
    show: Annotated[
        Literal["tokens", "tree", "drs"],
        typer.Option(help="Or each sentence's syntactic tree, or its discourse structure."),
    ] = "tokens",
    as_json: AsJson = False,
    home: HomeOption = None,
) -> None:
    """Show each story's tokens, terms, names, relations and senses, with the home's lexicon."""
    from lstc import load_model
    from lstc.linguistics.analyser import Analyser
    from lstc.models.analyser import analyser_for

    if model and pipeline != DEFAULT_PIPELINE:
        raise TreviError("A model names its own pipeline; give --model or --pipeline, not both.")
    lexicon = lexicon_of(found) if (found := Home(home)).exists() else None
    if model:
        analyser = analyser_for(load_model(model).file, lexicon, names)
    else:
        analyser = Analyser.for_pipeline(pipeline, lexicon, names=names)
    if show != "tokens" and analyser.level != "full":
        raise TreviError(
            f"The model's analysis level, {analyser.level}, makes no parse to show; "
            "leave out --model."
        )
    language = analyser.pipeline.language
    with stories_in(files, layout) as stories:
        for batch in ready_batches(stories, STORIES_AT_ONCE):
            readable = [story for story in batch if is_readable(story, language)]
            analyses = iter(list(analyser.analyse_corpus(readable)))
            for story in batch:
                if not is_readable(story, language):
                    say(f"Skipped {story.id!r}: it is withdrawn, or not in {language!r}.")
                elif wants_table(as_json):
                    print(printable(f"{story.id}: {story.title}"))
                    analysis = next(analyses)
                    _show(analysis, analyser) if show == "tokens" else _draw(analysis, show)
                else:
                    write_json({"id": story.id, **_RECORDS[show](next(analyses))})


def _tokens(analysis: Analysis) -> dict[str, Any]:
    columns = analysis.words, analysis.lemmas, analysis.pos, analysis.heads, analysis.deps
    keys = "text", "lemma", "pos", "head", "dep"
    tokens = [dict(zip(keys, token, strict=True)) for token in zip(*columns, strict=True)]
    found = {"headline_length", "names", "terms", "functions", "relations", "senses", "rules"}
    found.add("recognised")
    record = {"tokens": tokens, **analysis.model_dump(include=found, exclude_none=True)}
    if analysis.tagged_names is not None:
        record["tagged_names"] = [it._asdict() for it in analysis.tagged_names]
    return record


def _trees(analysis: Analysis) -> dict[str, Any]:
    return {"trees": [str(tree) for it in sentences(analysis) if (tree := syntactic_tree(it))]}


def _structures(analysis: Analysis) -> dict[str, Any]:
    structures = [
        {
            "referents": list(map(variable, drs.referents)),
            "conditions": list(map(str, drs.conditions)),
            "tree": str(discourse_tree(drs, "properties")),
        }
        for drs in map(drs_of, sentences(analysis))
        if drs.conditions
    ]
    return {"drs": structures}


_RECORDS = {"tokens": _tokens, "tree": _trees, "drs": _structures}


def _draw(analysis: Analysis, show: str) -> None:
    for sentence in sentences(analysis):
        if show == "tree":
            lines = list(draw_tree(tree)) if (tree := syntactic_tree(sentence)) else []
        else:
            lines = list(draw_drs(drs)) if (drs := drs_of(sentence)).conditions else []
        if lines:
            print(*map(printable, lines), sep="\n", end="\n\n")


def _show(analysis: Analysis, analyser: "Analyser") -> None:
    """One row a unit, so that "bond issue" reads as the classifier sees it."""
    units = {unit.start: unit for unit in analysis.units()}
    rows, start = [], 0
    while start < len(analysis.words):
        unit = units.get(start)
        tokens = range(start, unit.end if unit else start + 1)
        top = next((at for at in tokens if analysis.heads[at] not in tokens), None)
        depends = "root" if top is None else f"{analysis.deps[top]} of {analysis.heads[top]}"
        lemma, pos, note = (
            _describe(unit) if unit else (analysis.lemmas[start], analysis.pos[start], "")
        )
        if (unit is None or isinstance(unit, Term)) and (sense := analyser.sense(lemma, pos)):
            note = f"{note} {sense.semantic_class} ({sense.sense})".strip()
        rows.append((start, analysis.text(start, tokens.stop), lemma, pos, depends, note))
        start = tokens.stop
    show_table(["Token", "Text", "Lemma", "POS", "Dependency", "Unit or sense"], rows)
    others: dict[str, Sequence[Name | Mention] | None] = {
        "The tagger's name": analysis.tagged_names,
        "The transformer's name": analysis.recognised,
    }
    for heading, names in others.items():
        if names:
            print()
            show_table(["Token", heading, "Type"], [(it.start, it.text, it.type) for it in names])
    if analysis.relations:
        print()
        show_table(
            ["Subject", "Verb", "Object"],
            [(it.subject, it.verb, it.object) for it in analysis.relations],
        )
    print()


def _describe(unit: Span) -> tuple[str, str, str]:
    if isinstance(unit, Name):
        return unit.name or unit.text, "PROPN", f"name: {unit.type} {unit.id or ''}"
    return (unit.text, unit.pos, "term") if isinstance(unit, Term) else (unit.text, "", "function")
