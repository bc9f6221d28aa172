"""The registry's entry for the method `lstc`."""

from lstc.classifiers.interface import Method
from lstc.classifiers.profile.classifier import ProfileClassifier
from lstc.classifiers.profile.config import ProfileConfig
from lstc.classifiers.profile.training import fit_lstc

METHOD = Method(ProfileConfig, fit=fit_lstc, load=ProfileClassifier.from_parts)
