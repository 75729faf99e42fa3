"""The names of our refs."""

OURS = "refs/continuity/"
REF = f"{OURS}handoffs"  # every handoff of this clone
WORK = f"{OURS}work"  # copies of uncommitted work
CLONES = f"{OURS}clones/"  # on a remote: what each clone has published
FROM = f"{OURS}from/"  # here: what `sync` has fetched of those
HEADS = f"{OURS}commits/"  # on a remote: the branches that each clone has published
FETCHED_HEADS = f"{OURS}fetched-commits/"  # here: what `sync` has fetched of those
SENT = f"{OURS}sent/"  # here: what each remote last got, which the next push need not send again
