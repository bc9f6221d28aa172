"""The analysis level `fast`: a small tagger and lemmatiser, distilled from a spaCy pipeline."""
