"""Clients that stand between TREVI and a newsroom's folders, feeds and webhooks."""
