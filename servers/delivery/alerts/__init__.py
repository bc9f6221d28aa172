"""Subscriptions that people manage, and those whose stories the dispatcher sends."""
