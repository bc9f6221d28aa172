"""Find a lexicon's names, terms, functional expressions and rules in a story."""
