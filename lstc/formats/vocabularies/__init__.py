"""Lexicon entries, WordNet and taxonomies."""
