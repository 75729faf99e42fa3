"""Ledgers, handoffs and briefings as text. Nothing here touches the disk or the clock."""
