"""The format of a handoff. Every older format is in `older.py`."""
