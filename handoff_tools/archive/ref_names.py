"""The names of our refs."""

OURS = "refs/continuity/"
REF = f"{OURS}handoffs"  # every handoff of this clone
WORK = f"{OURS}work"  # copies of uncommitted work
CLONES = f"{OURS}clones/"  # on a remote: what each clone has published
FROM = f"{OURS}from/"  # here: what `sync` has fetched of those
