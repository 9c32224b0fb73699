"""What people read: terminal tables, diffs and the static site."""
