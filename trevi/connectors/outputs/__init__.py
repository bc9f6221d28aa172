"""Results out: to folders, webhooks, e-mail and chat."""
