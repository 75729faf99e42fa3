"""The user's branches as they stand, and whether one has reached another."""

import re
from typing import NamedTuple

from handoff_tools.git.repository import Git, Region, literal

_MOST_COMMITS = 300  # of the default branch, among which a squash is looked for
_MOST_PATHS = 300
_PATCHES = "-p", "-U0", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color"


class Tips(NamedTuple):
    """The commit of each local branch, and which of them the others are merged into."""

    local: dict[str, str]
    default: str
    default_tips: list[str]  # here, and on the remotes


class Arrival(NamedTuple):
    """Whether and when one commit's changes reached another."""

    has_arrived: bool = False
    time: int | None = None  # a fast-forward leaves none


def tips(git: Git) -> Tips:
    """The branches as they stand."""
    form = "--format=%(refname) %(objectname) %(symref)"
    patterns = "refs/heads", "refs/remotes/*/HEAD", *(f"refs/remotes/*/{n}" for n in _usual(git))
    rows = [
        line.split(" ") for line in git.run("for-each-ref", form, *patterns).split("\n") if line
    ]
    local = {ref[11:]: commit for ref, commit, _ in rows if ref.startswith("refs/heads/")}
    targets = {ref: target for ref, _, target in rows if target}
    if target := targets.get("refs/remotes/origin/HEAD") or max(targets.values(), default=""):
        default = target.split("/", 3)[-1]
    else:
        only = list(local) if len(local) == 1 else []
        default = next((name for name in [*_usual(git), *only] if name in local), "")
    remote = (c for ref, c, to in rows if ref[5:12] == "remotes" and _name(to or ref) == default)
    return Tips(local, default, list(dict.fromkeys(filter(None, [local.get(default), *remote]))))


def _usual(git: Git) -> list[str]:
    return list(filter(None, [git.config.get("init.defaultbranch"), "main", "master", "trunk"]))


def _name(remote_ref: str) -> str:
    return remote_ref.split("/", 3)[-1]


def arrival(git: Git, commit: str, into: str, region: Region) -> Arrival:
    """Whether a commit's changes have reached another: by a merge, a squash or a rebase."""
    base = git.run("merge-base", commit, into, ok=(0, 1, 128))
    if base == commit:
        merges = _log(git, "--ancestry-path", "--merges", "--format=%ct", f"{commit}..{into}")
        return Arrival(True, min(map(int, merges.split()), default=None))
    if base in ("", into):
        return Arrival()
    listing = "-r", "-z", "--name-only", "--no-renames", base, commit, "--", *region.pathspecs
    if not (paths := literal(git.records("diff-tree", *listing)[:_MOST_PATHS])):
        return Arrival()
    arrived = _patch_ids(git, _patches(git, f"{base}..{into}", paths))
    if not arrived:
        return Arrival()
    whole = git.run_bytes("diff-tree", "-r", *_PATCHES, base, commit, "--", *paths)
    for patches in whole, _patches(git, f"{base}..{commit}", paths):
        own = _patch_ids(git, patches)
        if own and own.keys() <= arrived.keys():
            times = _log(git, "--no-walk", "--format=%ct", *(arrived[each] for each in own))
            return Arrival(True, max(map(int, times.split())))
    return Arrival()


def _patches(git: Git, commits: str, paths: list[str]) -> bytes:
    options = "--no-show-signature", "--no-merges", f"-{_MOST_COMMITS}", "--format=commit %H"
    return git.run_bytes("log", *options, *_PATCHES, commits, "--", *paths)


def _patch_ids(git: Git, patches: bytes) -> dict[str, str]:
    """The commit of each patch, by what it changes."""
    lines = git.run_bytes("patch-id", "--stable", stdin=patches).decode() if patches else ""
    return dict(re.findall(r"(?m)^(\w+) (\w+)$", lines))


def switch_to(git: Git, branch: str) -> None:
    """Check out a local branch. Raises GitError rather than overwrite a file, ignored or not."""
    git.run("switch", "--quiet", "--no-guess", "--no-overwrite-ignore", "--", branch)


def switch_forward(git: Git, branch: str, commit: str) -> None:
    """The same for a branch that is made at a commit or moved on to it, or with none, the commit.

    A new branch follows its namesake on a remote, as it would after `git switch`.
    """
    is_new = bool(branch) and not git.resolve(f"refs/heads/{branch}")[0]
    where = f"--force-create={branch}" if branch else "--detach"
    offline = {"GIT_LFS_SKIP_SMUDGE": "1"}
    git.run_bytes("switch", "--quiet", "--no-overwrite-ignore", where, commit, env=offline)
    if is_new and git.resolve(upstream := f"refs/remotes/origin/{branch}")[0]:
        git.run("branch", "--quiet", f"--set-upstream-to={upstream}", ok=(0, 1, 128))


def is_name(git: Git, text: str) -> bool:
    """Whether a text, which may be a stranger's, can be given to git as a branch."""
    if text.startswith(("-", "refs/")) or text in ("HEAD", "@") or not text.isprintable():
        return False
    ref = f"refs/heads/{text}"
    return git.run("check-ref-format", "--normalize", ref, ok=(0, 1)) == ref


def any_has(git: Git, commit: str) -> bool:
    """Whether a commit is on any branch, here or on a remote."""
    return not count_beyond(git, commit, "--branches", "--remotes")


def has_had(git: Git, branch: str, commit: str) -> bool:
    """Whether a branch has a commit, or had it before an amend or a reset."""
    ref = f"refs/heads/{branch}"
    limit = f"--max-count={_MOST_COMMITS}"
    earlier = git.run("rev-list", "--walk-reflogs", limit, ref, "--", ok=(0, 128)).split()
    return not count_beyond(git, commit, ref, *earlier)


def count_beyond(git: Git, commit: str, *others: str) -> int:
    """How many commits lead to this one, and to none of the `others`."""
    return int(git.run("rev-list", "--count", "--ignore-missing", commit, "--not", *others, "--"))


def _log(git: Git, *arguments: str) -> str:
    return git.run("log", "--no-show-signature", *arguments)
