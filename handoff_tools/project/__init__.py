"""Discovery, settings, git, files and text. `places`, `files` and `cache` are on a hook's path."""
