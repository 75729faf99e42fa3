"""A project: where it is, its settings, and what a clone remembers of it."""
