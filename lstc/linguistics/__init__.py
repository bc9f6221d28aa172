"""Text in, `Analysis` out: the work of the paper's Parser."""
