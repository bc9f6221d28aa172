"""Plain values: stories, results, analyses, taxonomies, lexicons and corrections."""
