"""Text in, `Analysis` out. The only process of a deployment that runs spaCy."""
