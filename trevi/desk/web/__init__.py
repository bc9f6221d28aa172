"""The desk's HTTP routes and pages."""
