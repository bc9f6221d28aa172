"""What the workers must know, as versioned snapshots: the lexicon and the models."""
