"""The one process that sends the stories of every subscription that has a destination."""
