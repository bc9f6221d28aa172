"""The papers' experiments, run again on public corpora."""
