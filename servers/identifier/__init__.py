"""`Analysis` in, topics out. It keeps no state, so any number can run."""
