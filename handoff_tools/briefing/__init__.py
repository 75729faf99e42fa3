"""Gathers what the next session needs to know, and renders it. It writes no handoff."""
