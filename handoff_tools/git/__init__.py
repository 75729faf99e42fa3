"""The only place that spells a git command."""
