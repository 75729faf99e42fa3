"""The long measurements behind docs/performance.md."""
