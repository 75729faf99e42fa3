"""Copies of uncommitted files, and getting them back."""
