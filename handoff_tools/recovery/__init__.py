"""Notices when a session is going wrong, says what to do, and repairs what no client mends."""
