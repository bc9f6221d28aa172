"""A story as a tree: its syntax, or its discourse structures.

Section and figure numbers are those of Gonçalves and Quaresma, "Text classification using tree
kernels and linguistic information".
"""
