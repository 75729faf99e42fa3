"""Disk and git. `places`, `files` and `cache` are on the path of every hook, and stay light."""
