"""The parser worker, which analyses text. It is the only process that runs spaCy."""
