"""What the reflogs tell: where a work tree has stood, and the life of each branch."""

import re
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from handoff_tools.git.objects import SUBJECT
from handoff_tools.git.repository import Git

_DEPTH = 6_000  # entries
_SWITCH = r"checkout: moving from ([^ \n]+) to "
_CREATION = "branch: Created from "
_OWN_WORK = r"commit|cherry-pick|revert|am\b|(?:rebase|pull).*\(finish\)"
_COMMITTING = r"commit|cherry-pick|revert|am\b|(?:rebase|pull).*\(continue\)"


class Position(NamedTuple):
    """Where HEAD was. Either part may be unknown, and so empty."""

    commit: str
    branch: str


class Switch(NamedTuple):
    """A checkout in this work tree."""

    time: int
    left: str  # the branch; empty for a detached HEAD
    left_at: str  # the commit, if the reflog goes back that far


class Life(NamedTuple):
    """What the reflog of one branch tells. A time is 0 if it is unknown."""

    created: int = 0
    former_names: tuple[str, ...] = ()
    own_commit: str = ""  # the latest that the user made on it
    committed: int = 0  # when that was
    merges: tuple[tuple[str, int], ...] = ()  # each branch that was merged into it, and when


class Move(NamedTuple):
    """An entry of a reflog."""

    ref: str
    commit: str
    time: int
    action: str


def position_at(moves: list[Move], time: datetime, branch: str) -> Position | None:
    """Where HEAD, now on `branch`, stood at `time`, if its moves go back that far."""
    for move in moves:
        if move.time <= time.timestamp():
            return Position(move.commit, _branch_or_nothing(branch))
        if switch := re.match(_SWITCH, move.action):
            branch = switch[1]
    return None


def switches_in(moves: list[Move]) -> list[Switch]:
    """The checkouts among the moves of HEAD, the oldest first."""
    found = []
    before = ""
    for move in reversed(moves):
        if switch := re.match(_SWITCH, move.action):
            found.append(Switch(move.time, _branch_or_nothing(switch[1]), before))
        before = move.commit
    return found


def branch_left_after(git: Git, time: float) -> str:
    """The branch that the first checkout since `time`, or else the latest, moved away from."""
    found = switches_in(moves_of(git, "HEAD"))
    later = [switch for switch in found if switch.time > time] or found[-1:]
    return later[0].left if later else ""


def created_at(git: Git, branch: str) -> int:
    """When a branch was made, if its reflog goes back that far; else 0."""
    moves = moves_of(git, f"refs/heads/{branch}")
    return moves[-1].time if moves and moves[-1].action.startswith(_CREATION) else 0


def lives_in(moves: list[Move]) -> dict[str, Life]:
    """That of each branch among these moves."""
    found: dict[str, Life] = {}
    for ref, commit, time, action in reversed(moves):
        name = ref.removeprefix("refs/heads/")
        life = found.get(name, Life())
        if action.startswith(_CREATION):
            life = life._replace(created=time)
        elif renamed := re.match(r"(?i)branch: renamed refs/heads/([^ \n]+) to ", action):
            life = life._replace(former_names=(*life.former_names, renamed[1]))
        elif merged := re.match(r"merge ([^ \n]+): ", action):
            life = life._replace(merges=(*life.merges, (merged[1], time)))
        elif re.match(_OWN_WORK, action) and SUBJECT not in action:
            is_rebased = "(finish)" in action  # which moves commits, and makes none
            life = life._replace(
                own_commit=commit, committed=life.committed if is_rebased else time
            )
        found[name] = life
    return found


def last_checked_out(moves: list[Move], since: datetime) -> str:
    """The commit at which HEAD's latest checkout of another commit arrived, if that was since."""
    for move, before in pairwise(moves):
        if move.time < int(since.timestamp()):
            break
        if re.match(_SWITCH, move.action) and move.commit != before.commit:
            return move.commit
    return ""


def own_commits(moves: list[Move]) -> list[str]:
    """The commits that were made by these moves, and not merely checked out or pulled."""
    return [move.commit for move in moves if re.match(_COMMITTING, move.action)]


def moves_of(git: Git, *refs: str) -> list[Move]:
    """The latest first. A ref that does not exist has none."""
    options = f"--max-count={_DEPTH}", "--walk-reflogs", "--date=unix", "--format=%H %gD %gs"
    log = git.run(
        "log", "--no-show-signature", *options, "--ignore-missing", *refs, "--", ok=(0, 128)
    )
    entries = re.findall(r"(?m)^(\w+) ([^ \n]+)@\{(\d+)\} (.*)", log)
    return [Move(ref, commit, int(time), action) for commit, ref, time, action in entries]


def _branch_or_nothing(name: str) -> str:
    """A reflog names a detached HEAD by its commit."""
    return "" if re.fullmatch("[0-9a-f]{40,}", name) else name
