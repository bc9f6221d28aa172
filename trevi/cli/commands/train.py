"""The command that trains a model."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lstc.classifiers.profile.config import DEFAULT_MAX_FEATURES, Inference, Selection, Weighting
from lstc.classifiers.registry import MethodName
from lstc.classifiers.tree_kernel.config import Kernel, Representation, Sentences
from lstc.data.config import DEFAULT_PIPELINE, AnalysisLevel
from lstc.errors import TreviError
from lstc.formats.layout import Layout
from lstc.trees.discourse import Substitution
from trevi.cli.inputs import check_output, dask_runner, named_lexicon, stories_in
from trevi.cli.options import DaskOption, HomeOption, PipelineOption, with_layout
from trevi.cli.output import analysing, count_of, say


def _lstc(text: str, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="--method lstc", **limits)


def _svm(text: str, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="--method svm", **limits)


def _trees(text: str, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="--method tree-kernel", **limits)


@with_layout
def train(
    layout: Layout,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="Where to write the model.")
    ],
    corpus: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="CORPUS...",
            help="Stories with their topics. With none, the --taxonomy's definitions are learnt.",
        ),
    ] = None,
    method: Annotated[
        MethodName,
        typer.Option(help="auto means the one whose options you give, or else cross-validates."),
    ] = "auto",
    analysis: Annotated[
        AnalysisLevel,
        typer.Option(
            help="tags is quicker, and finds no relations or uncatalogued names. "
            "fast is quickest, and finds names but no relations, with taggers learnt from these "
            "stories."
        ),
    ] = "full",
    names: Annotated[
        str | None,
        typer.Option(
            metavar="[LANG=]MODEL",
            help="At fast, learn names from this transformer, a folder or a Hub name. "
            "Only training is slower.",
        ),
    ] = None,
    taxonomy: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="IPTC's JSON, SKOS, or a topic,parent table."),
    ] = None,
    separator: Annotated[
        str | None, typer.Option(help="With /, the label sport/tennis is a child of sport.")
    ] = None,
    pipeline: PipelineOption = DEFAULT_PIPELINE,
    dask: DaskOption = None,
    home: HomeOption = None,
    encoder: Annotated[
        str | None,
        _svm(
            "A sentence encoder, or none; by default MiniLM, with the extra and a full analysis.",
            metavar="NAME|DIR",
        ),
    ] = None,
    precision: Annotated[float | None, _svm("Aim at this, and not at the best F1.")] = None,
    recall: Annotated[float | None, _svm("Aim at this, and not at the best F1.")] = None,
    always: Annotated[
        bool, _svm("Give every story its best topic, however unsure.", "--always")
    ] = False,
    weighting: Annotated[Weighting | None, _lstc("By default, by cross-validation.")] = None,
    inference: Annotated[Inference | None, _lstc("By default, by cross-validation.")] = None,
    without_pos: Annotated[bool, _lstc("Features are lemmas alone.", "--without-pos")] = False,
    with_names: Annotated[bool, _lstc("Proper names are features too.", "--with-names")] = False,
    selection: Annotated[
        Selection | None,
        _lstc("Keep the best features by χ², information gain or story frequency."),
    ] = None,
    max_features: Annotated[
        int | None,
        _lstc(f"How many --selection keeps; by default {DEFAULT_MAX_FEATURES}.", min=1),
    ] = None,
    representation: Annotated[Representation | None, _trees("By default, discourse.")] = None,
    substitution: Annotated[
        Substitution | None,
        _trees("What replaces a DRS's referents: names, or (the default) properties too."),
    ] = None,
    sentences: Annotated[
        Sentences | None,
        _trees("finite keeps those with a finite verb, its subject and its object."),
    ] = None,
    first: Annotated[int | None, _trees("Keep only the first N.", min=1, metavar="N")] = None,
    kernel: Annotated[Kernel | None, _trees("By default, subset.")] = None,
    decay: Annotated[float | None, _trees("The kernel's λ, up to 1; by default 0.001.")] = None,
    cost: Annotated[float | None, _trees("The SVM's C; by default 10.")] = None,
    exact: Annotated[bool, _trees("Never approximate the kernel.", "--exact")] = False,
) -> None:
    """Learn topics from labelled stories."""
    import lstc

    check_output(output, [*(corpus or ()), taxonomy])
    if max_features and not selection:
        raise TreviError("--max-features needs a criterion; add --selection chi2, ig or df.")
    choices: dict[str, Any] = {
        "encoder": encoder,
        "precision": precision,
        "recall": recall,
        "always": always or None,
        "weighting": weighting,
        "inference": inference,
        "pos": False if without_pos else None,
        "names": with_names or None,
        "selection": selection,
        "max_features": max_features,
        "representation": representation,
        "substitution": substitution,
        "sentences": sentences,
        "first": first,
        "kernel": kernel,
        "decay": decay,
        "cost": cost,
        "exact": exact or None,
    }
    with dask_runner(dask), stories_in(corpus or (), layout, labelled=True) as stories:
        model = lstc.train(
            stories,
            method=method,
            analysis=analysis,
            pipeline=pipeline,
            taxonomy=taxonomy,
            separator=separator,
            lexicon=named_lexicon(home),
            names_from=names,
            progress=analysing,
            **{name: choice for name, choice in choices.items() if choice is not None},
        )
        model.save(output)
        topics = count_of(len(model.card.topics), "topic", "topics")
        say(
            f"Wrote {output}: model {model.id}, {topics} from {count_of(model.card.examples)}, "
            f"read as {model.card.language!r} with {pipeline}."
        )
