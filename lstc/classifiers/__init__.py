"""The classification methods, one sub-package each, and what they share."""
