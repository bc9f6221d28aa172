"""A deployment on one host: its home folder, its settings and its supervisor."""
