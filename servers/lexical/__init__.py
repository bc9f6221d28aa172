"""The lexical server: it keeps the lexicon and the models, and serves them to workers."""
