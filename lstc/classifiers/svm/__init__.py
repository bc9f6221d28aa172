"""The method `svm`: linear SVMs, stacked with Rocchio profiles and sentence embeddings."""
