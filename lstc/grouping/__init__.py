"""Duplicates and storylines: a signature for each story, and a window that compares them."""
