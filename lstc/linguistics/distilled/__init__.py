"""The analysis level `fast`: a pipeline's lemmas and POS, as a small student has learnt them."""
