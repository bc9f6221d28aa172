"""Faster replacements for spaCy's components, which give the same annotations.

Each speed-up first checks that it knows a component; what it does not know runs as stock.
No cache changes a result, and each is bounded. Importing these modules imports spaCy.
"""
