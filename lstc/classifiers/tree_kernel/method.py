"""The registry's entry for the method `tree-kernel`."""

from lstc.classifiers.interface import Method
from lstc.classifiers.tree_kernel.classifier import TreeClassifier
from lstc.classifiers.tree_kernel.config import TreeConfig
from lstc.classifiers.tree_kernel.training import fit_trees

METHOD = Method(TreeConfig, fit=fit_trees, load=TreeClassifier.from_parts)
