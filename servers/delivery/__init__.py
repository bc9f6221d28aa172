"""The log of events, and the subscribers who pull from it."""
