"""Moves handoffs and kept work between clones, through a git remote."""
