"""The registry's entry for the method `svm`."""

from lstc.classifiers.interface import Method
from lstc.classifiers.svm.classifier import SvmClassifier
from lstc.classifiers.svm.config import SvmConfig
from lstc.classifiers.svm.training import fit_svm

METHOD = Method(SvmConfig, fit=fit_svm, load=SvmClassifier.from_parts)
