"""Results out, to a folder or a webhook."""
