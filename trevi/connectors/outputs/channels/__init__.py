"""The ways of sending. Each has a function that sends once, and raises `SendError`."""
