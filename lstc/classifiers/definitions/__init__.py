"""The method `definitions`: a taxonomy's topics, learnt from their names and definitions."""
