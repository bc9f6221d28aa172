"""Stories in, from a watched folder or a web address."""
