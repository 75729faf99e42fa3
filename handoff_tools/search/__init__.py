"""The index of the archive, behind `log` and `search`."""
