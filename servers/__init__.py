"""The processes of a deployment, one sub-package each, and the loops that they share."""
