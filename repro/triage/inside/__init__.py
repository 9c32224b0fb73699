"""Code that runs on a build before a user's script: Python 3.8, and no import from the tool."""
