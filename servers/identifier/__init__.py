"""The subject identifier, which gives analyses their topics. It keeps no state."""
