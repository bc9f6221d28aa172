"""Helpers that know nothing of news: atomic writes, caches and array types."""
