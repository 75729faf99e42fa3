"""Raw message arrays, as they are sent to a provider: their faults and their repair."""
