"""The delivery server: the log of events, and the subscribers who pull from it."""
