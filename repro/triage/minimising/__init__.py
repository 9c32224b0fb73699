"""Shrinking a failing script by editing its syntax tree. `session.minimise` is the way in."""
