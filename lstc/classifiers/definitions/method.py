"""The registry's entry for the method `definitions`."""

from lstc.classifiers.definitions.classifier import DefinitionsClassifier
from lstc.classifiers.definitions.config import DefinitionsConfig
from lstc.classifiers.definitions.training import fit_definitions
from lstc.classifiers.interface import Method

METHOD = Method(DefinitionsConfig, fit=fit_definitions, load=DefinitionsClassifier.from_parts)
