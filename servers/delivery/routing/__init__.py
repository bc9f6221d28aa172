"""Who gets each event: subscriptions, their index and lists, and reading the log for one."""
