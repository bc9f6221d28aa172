"""The choices that each method leaves open."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self, get_args

from pydantic import Field, ValidationError, model_validator

from lstc.data.value import Value
from lstc.errors import ModelError, first_fault

# In order of preference, where cross-validation finds no difference.
Weighting = Literal["rocchio", "iwf", "smart"]
Inference = Literal["rds", "scut", "rcut", "pcut"]
Selection = Literal["chi2", "ig", "df"]

Representation = Literal["bag", "sequence", "syntax", "discourse", "discourse-bag"]
Substitution = Literal["names", "properties"]
Sentences = Literal["all", "finite"]
Kernel = Literal["subset", "subtree"]

Method = Literal["svm", "lstc", "tree-kernel", "definitions"]
AnalysisLevel = Literal["full", "tags", "fast"]

DEFAULT_PIPELINE = "en_core_web_sm"
DEFAULT_MAX_FEATURES = 5_000


class ProfileConfig(Value, frozen=True, extra="forbid"):
    method: ClassVar[Method] = "lstc"

    weighting: Weighting | None = None
    """None leaves the choice to cross-validation, as it does for `inference`."""
    inference: Inference | None = None
    pos: bool = True
    """Whether a lemma's part of speech is part of the feature."""
    names: bool = False
    """Whether proper names are features too."""
    selection: Selection | None = None
    max_features: int = Field(default=DEFAULT_MAX_FEATURES, ge=1)
    """How many the selection keeps."""


class TreeConfig(Value, frozen=True, extra="forbid"):
    """The defaults are the paper's."""

    method: ClassVar[Method] = "tree-kernel"

    representation: Representation = "discourse"
    substitution: Substitution = "properties"
    """What replaces a DRS's referents: their names, or their properties too."""
    sentences: Sentences = "all"
    first: int | None = Field(default=None, ge=1)
    """Keep only this many of the sentences."""
    kernel: Kernel = "subset"
    decay: float = Field(default=0.001, ge=1e-9, le=1)
    cost: float = Field(default=10.0, gt=0, le=1e6)
    """The SVM's C."""
    exact: bool = False
    """Never take the subset-tree kernel's first-order term for the whole."""

    @property
    def is_bag(self) -> bool:
        return self.representation in ("bag", "discourse-bag")

    def idle_choices(self) -> set[str]:
        kernels = {"kernel", "decay", "exact"} if self.is_bag else set()
        return kernels | (set() if "discourse" in self.representation else {"substitution"})


class SvmConfig(Value, frozen=True, extra="forbid"):
    method: ClassVar[Method] = "svm"

    encoder: str | None = None
    """A name, a folder or "none". None means the language's own, if the extra is installed."""
    precision: float | None = Field(default=None, gt=0, le=1)
    recall: float | None = Field(default=None, gt=0, le=1)
    """With neither, the threshold is that of the best micro-F1."""
    always: bool = False
    """Every story gets its best topic at least: for topics that between them cover all news."""

    @model_validator(mode="after")
    def _has_one_aim(self) -> Self:
        if self.precision and self.recall:
            raise ValueError("one threshold cannot set both precision and recall; ask for one")
        if self.precision and self.always:
            raise ValueError("always giving a topic would undo the precision; ask for one")
        return self


class DefinitionsConfig(Value, frozen=True, extra="forbid"):
    method: ClassVar[Method] = "definitions"

    encoder: str | None = None


AnyConfig = SvmConfig | ProfileConfig | TreeConfig | DefinitionsConfig
_CONFIGS: tuple[type[AnyConfig], ...] = (SvmConfig, ProfileConfig, TreeConfig, DefinitionsConfig)


def check_level(level: str, config: AnyConfig) -> None:
    if level not in (levels := get_args(AnalysisLevel)):
        raise ModelError(f"There is no analysis level {level!r}; choose {', '.join(levels)}.")
    if level != "full" and isinstance(config, TreeConfig):
        raise ModelError(
            f"The method {config.method} needs a parse, and the analysis level {level} makes none; "
            "choose the level full, or the method svm or lstc."
        )


def config_for(method: str, choices: Mapping[str, Any]) -> AnyConfig:
    """Under "auto", a choice that only one method has names that method."""
    allowed = [it for it in _CONFIGS if method in ("auto", it.method)]
    if not allowed:
        names = ", ".join(it.method for it in _CONFIGS)
        raise ModelError(f"There is no method {method!r}; choose auto, {names}.")
    kind = max(allowed, key=lambda it: len(choices.keys() & it.model_fields))
    for other in _CONFIGS:
        if foreign := (choices.keys() - kind.model_fields.keys()) & other.model_fields.keys():
            raise ModelError(
                f"The choice of {min(foreign)} is for the method {other.method}, "
                f"not {kind.method}; leave it out, or change the method."
            )
    try:
        config = kind.model_validate(choices)
    except ValidationError as error:
        raise ModelError(f"Cannot train: {first_fault(error)}.") from None
    if isinstance(config, TreeConfig) and (idle := config.idle_choices() & choices.keys()):
        raise ModelError(
            f"The representation {config.representation} has no use for {min(idle)}; leave it out."
        )
    return config
