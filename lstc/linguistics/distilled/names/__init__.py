"""The name tagger of the level `fast`: one linear model finds edges, and another gives types."""
