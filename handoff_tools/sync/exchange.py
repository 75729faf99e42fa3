"""One visit to a remote. Each clone writes only its own refs, so nothing is merged."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from handoff_tools.archive import fetched
from handoff_tools.archive.fetched import CLONE_ID, HANDOFFS, KEPT_WORK, LINEAGE
from handoff_tools.archive.ref_names import CLONES, FETCHED_HEADS, FROM, HEADS, OURS, REF, SENT
from handoff_tools.git import history, objects, refs, trees
from handoff_tools.git.remote import Connection, Prompts, Update, connected
from handoff_tools.git.repository import Git
from handoff_tools.sync import clone_record, heads
from handoff_tools.sync.failures import NeedsCredentials, Offline, Refused, explained
from handoff_tools.sync.outgoing import Outgoing, Parts
from handoff_tools.sync.remotes import Remote
from handoff_tools.system.errors import ContinuityError, GitError
from handoff_tools.system.text import checksum, one_line

_MOST_HEADS = 200  # of one clone
_BAD_REF = r"fsck|bad object|couldn't find remote ref"  # in git's words; the last is a race


@contextmanager
def visiting(
    git: Git, remote: Remote, prompts: Prompts, variables: dict[str, str]
) -> Iterator["Exchange"]:
    """An exchange, with every other sync kept out."""
    with fetched.locked(git), connected(git, remote.url, prompts, variables) as connection:
        yield Exchange(git, remote, connection)


class Exchange:
    """`warnings` name what it has passed over."""

    def __init__(self, git: Git, remote: Remote, connection: Connection) -> None:
        self._git = git
        self._remote = remote
        self._connection = connection
        self._sent = f"{SENT}{checksum(remote.address):08x}"
        self.warnings: list[str] = []
        self.fetch_failure: ContinuityError | None = None  # which need not keep it from pushing
        with explained(remote):
            self._tips = connection.tips_under(OURS)
        record = clone_record.load(git)
        self.record = clone_record.with_own_id(git, record, self._tips.get(CLONES + record.id, ""))
        clone_record.store(git, self.record)

    # What comes in

    def fetch(self) -> bool:
        """Bring the other clones' refs up to date. Returns whether any had changed."""
        record = self.record
        got = {each.id: record.got.get(each.id, each.commit) for each in fetched.clones(self._git)}
        tips = self._tips_of_others()
        wanted = {CLONES + id: FROM + id for id, tip in tips.items() if tip != got.get(id)}
        wanted |= self._changed_heads(list(tips))
        arrived = self._fetch_each(wanted)
        record.got = got | {id: tip for id, tip in tips.items() if CLONES + id in arrived}
        clone_record.store(self._git, record)
        clones = {CLONES + each.id for each in fetched.clones(self._git)}
        bad = [ref for ref in arrived if not (ref in clones or self._is_sound_head(wanted[ref]))]
        for ref in bad:
            self._pass_over(ref, "it is no commit, or one with no date or too many files")
        refs.delete(self._git, [wanted[ref] for ref in bad])
        return len(arrived) > len(bad)

    def _is_sound_head(self, ref: str) -> bool:
        git = self._git
        is_listable = ref.startswith(FETCHED_HEADS) and trees.can_be_listed(
            git, f"{ref}^{{commit}}"
        )
        return is_listable and history.committed_at(git, ref) > 0

    def _tips_of_others(self) -> dict[str, str]:
        tips = self._under(CLONES)
        tips.pop(self.record.id, "")
        for id in [id for id in tips if not re.fullmatch(CLONE_ID, id)]:
            self._pass_over(CLONES + id, "that is no clone's id")
            del tips[id]
        return tips

    def _changed_heads(self, clones: list[str]) -> dict[str, str]:
        """The refs to fetch for these clones' commits. What they have taken off is deleted."""
        theirs = {
            heads.fetched_ref(id, name): (f"{HEADS}{id}/{name}", tip)
            for id in clones
            for name, tip in self._named_heads(id).items()
        }
        ours = refs.objects_under(self._git, FETCHED_HEADS)
        of_these = tuple(f"{FETCHED_HEADS}{id}/" for id in clones)
        refs.delete(self._git, [ref for ref in ours.keys() - theirs if ref.startswith(of_these)])
        return {there: here for here, (there, tip) in theirs.items() if ours.get(here) != tip}

    def _named_heads(self, id: str) -> dict[str, str]:
        found = dict(islice(self.heads_of(id).items(), _MOST_HEADS))
        for name in [name for name in found if not heads.is_name(name)]:
            self._pass_over(f"{HEADS}{id}/{name}", "that is no branch's name")
            del found[name]
        return found

    def _fetch_each(self, wanted: dict[str, str]) -> list[str]:
        """Fetch these, and return those that came. One that git rejects must not stop the rest."""
        try:
            with explained(self._remote):
                self._connection.fetch(wanted)
        except (Offline, NeedsCredentials):
            raise
        except ContinuityError as error:
            if len(wanted) > 1:
                return [ref for pair in wanted.items() for ref in self._fetch_each(dict([pair]))]
            if re.search(_BAD_REF, str(error)):
                self.warnings.append(f"Not fetched: {', '.join(wanted)}. {error}")
            else:
                self.fetch_failure = error
            return []
        return list(wanted)

    def _pass_over(self, ref: str, why: str) -> None:
        self.warnings.append(f"Passed over {one_line(ref, 120)}, since {why}.")

    # What goes out

    def heads_of(self, id: str) -> dict[str, str]:
        """The commit of each head that the remote has under an id."""
        return self._under(f"{HEADS}{id}/")

    def published_copies(self) -> set[str]:
        """The names of the copies that the remote has of this clone."""
        tip = self._tips.get(CLONES + self.record.id)
        return objects.names_at(self._git, f"{tip}:{KEPT_WORK}") if tip else set()

    def former_clones(self) -> list[fetched.Clone]:
        """Our copies of what the remote has under this clone's former ids."""
        record = self.record
        former_ids = clone_record.former_ids(self._git)
        return [
            clone
            for clone in fetched.clones(self._git)
            if clone.id in former_ids
            if self._tips.get(CLONES + clone.id, "") == record.got.get(clone.id)
        ]

    def push(self, outgoing: Outgoing, signs: bool) -> bool:
        """Publish the clone's own ref. False if the remote has just that."""
        git = self._git
        ref = CLONES + self.record.id
        tip = self._tips.get(ref, "")
        if not (outgoing.parts or tip):
            return False
        tree = objects.make_tree(git, outgoing.parts)
        if tree == self.record.tree_of(tip):
            return False
        if tip and HANDOFFS not in outgoing.parts and git.resolve(f"{tip}:{HANDOFFS}")[0]:
            raise ContinuityError(
                f"{REF} has vanished, so the copy on {self._remote.label} was left alone. "
                "`continuity status` says how to bring it back."
            )
        commit = self._commit_of(outgoing.parts, tip, signs)
        # Noted first, since a push can arrive although its answer is lost.
        known = {tip: self.record.tree_of(tip)} if tip else {}
        self.record.sent[self._remote.address] = known | {commit: tree}
        clone_record.store(git, self.record)
        self._push({ref: Update(commit, tip)})
        refs.put(git, self._sent, commit)
        return True

    def push_former(self, outgoing: Outgoing, signs: bool) -> list[str]:
        """Replace each former ref that holds what must not be published. Returns their ids."""
        replaced = []
        for clone, parts in outgoing.former.items():
            tip = self._tips[CLONES + clone.id]
            tree = objects.make_tree(self._git, parts)
            if self._git.resolve(f"{tip}^{{tree}}") != [tree]:
                commit = self._commit(tree, "", signs)
                self._push({CLONES + clone.id: Update(commit, tip)})
                replaced.append(clone.id)
        return replaced

    def push_heads(self, outgoing: Outgoing) -> bool:
        """Publish the commits, and take any others off. False if the remote has just these."""
        new: dict[str, Update] = {}
        gone: dict[str, Update] = {}
        for id, wanted in outgoing.heads.items():
            present = self.heads_of(id)
            for name in wanted.keys() | present.keys():
                update = Update(wanted.get(name, ""), present.get(name, ""))
                if update.new != update.old:
                    (new if update.new else gone)[f"{HEADS}{id}/{name}"] = update
        # Apart, since a host that refuses one commit refuses the whole push.
        self._push(gone)
        try:
            self._push(new)
        except Refused as error:
            is_shallow = "shallow update" in str(error)
            advice = (
                "`git fetch --unshallow` gets the history that it wants. " if is_shallow else ""
            )
            raise Refused(
                f"The handoffs have arrived, but not the commits: {error} {advice}"
                "`continuity sync --no-work` stops the attempts."
            ) from error
        return bool(new or gone)

    def try_pushing(self) -> None:
        """Go as far as a push that sends nothing, for which a host asks who we are."""
        ref = CLONES + self.record.id
        commit = self._commit(objects.make_tree(self._git, {}), "", signs=False)
        with explained(self._remote):
            self._connection.push({ref: Update(commit, self._tips.get(ref, ""))}, dry_run=True)

    def _commit_of(self, parts: Parts, tip: str, signs: bool) -> str:
        """Handoffs have a history, which keeps others' fetches small, for as long as none goes.

        Kept work has none. It stands in a commit on top, which the next one replaces.
        """
        git = self._git
        lasting = {name: entry for name, entry in parts.items() if name not in (KEPT_WORK, LINEAGE)}
        tree = objects.make_tree(git, lasting)
        # Unless a ref of ours has held that history, `forget` may have deleted parts of it.
        base = self._last_without_work(tip) if git.resolve(self._sent) == [tip] else ""
        if base and not objects.only_adds(git, base, tree):
            base = ""
        is_same = base and git.resolve(f"{base}^{{tree}}") == [tree]
        commit = base if is_same else self._commit(tree, base, signs)
        if parts != lasting:
            return self._commit(objects.make_tree(git, parts), commit, signs)
        return commit

    def _last_without_work(self, tip: str) -> str:
        """The tip or its parent; empty if both hold work, as they can in format 2."""
        git = self._git
        for commit in git.resolve(f"{tip}^{{commit}}", f"{tip}^") if tip else []:
            if commit and not any(git.resolve(f"{commit}:{KEPT_WORK}", f"{commit}:{LINEAGE}")):
                return commit
        return ""

    def _commit(self, tree: str, parent: str, signs: bool) -> str:
        git = self._git
        if signs and git.is_on("commit.gpgsign"):
            try:
                return objects.commit_by(git, git.author, tree, "sync", parent, signs=True)
            except GitError as error:
                self.warnings.append(f"The sync is not signed. {error}")
        return objects.commit_by(git, git.author, tree, "sync", parent)

    def _push(self, updates: dict[str, Update]) -> None:
        if updates:
            with explained(self._remote):
                self._connection.push(updates)

    def _under(self, prefix: str) -> dict[str, str]:
        tips = self._tips.items()
        return {ref.removeprefix(prefix): tip for ref, tip in tips if ref.startswith(prefix)}
