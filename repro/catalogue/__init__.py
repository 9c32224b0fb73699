"""Scenarios as text: their claims, their scripts and their records."""
