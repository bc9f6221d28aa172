"""The options of the method `lstc`."""

from typing import ClassVar, Literal

from pydantic import Field

from lstc.data.config import MethodConfig

# In order of preference, where cross-validation finds no difference.
Weighting = Literal["rocchio", "iwf", "smart"]
Inference = Literal["rds", "scut", "rcut", "pcut"]
Selection = Literal["chi2", "ig", "df"]

DEFAULT_MAX_FEATURES = 5_000


class ProfileConfig(MethodConfig, frozen=True):
    method: ClassVar[str] = "lstc"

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
