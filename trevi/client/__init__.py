"""The Python client: feed, subscribe and correct."""
