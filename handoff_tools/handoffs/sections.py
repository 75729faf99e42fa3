"""Finds a section in a handoff's text, and names the two labels under which a ledger is quoted."""

NOTES = "Also in the ledger"
STAMPS = "The ledger's stamps"


def section_in(text: str, title: str) -> str:
    """One section with its heading; empty if there is none."""
    start = text.find(f"\n## {title}\n")
    end = text.find("\n## ", start + 1)
    return "" if start < 0 else text[start + 1 : end if end > 0 else None]
