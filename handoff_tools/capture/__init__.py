"""The one write path: observe a work tree, plan which handoffs are due, and apply the plan."""
