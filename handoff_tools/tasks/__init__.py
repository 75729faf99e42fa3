"""Which sessions make a task, and which task leads: pure functions of plain data."""
