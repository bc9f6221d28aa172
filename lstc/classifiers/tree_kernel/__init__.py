"""The method `tree-kernel`: SVMs on syntactic trees and discourse structures.

Section numbers are those of Gonçalves and Quaresma.
"""
