"""From a user's failing script to a verdict, a minimal repro and a draft report."""
