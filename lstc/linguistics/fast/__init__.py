"""The analysis level `fast`: a pipeline's lemmas and POS, as a small student has learnt them."""

CACHED_WORDS = 100_000
"""The bound on each cache. A newsroom's everyday words fit several times over."""
