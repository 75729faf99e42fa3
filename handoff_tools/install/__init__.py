"""Our hooks and our skill, in the settings of agent clients."""
