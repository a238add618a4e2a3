"""HTML pages: the report on a tracker, and what it shares with the demo."""
