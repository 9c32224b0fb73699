"""Programs that run on a build: Python 3.8, and no import from the rest of the tool."""
