"""Builds, and running scripts on them: the only place that starts processes."""
