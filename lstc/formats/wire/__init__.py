"""The XML and JSON formats of agencies and feeds."""
