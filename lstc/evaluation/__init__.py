"""Measure a model's answers: metrics, significance tests and the HTML report."""
