"""Where handoffs are stored: the folder, the ref, the branch, and what was fetched."""
