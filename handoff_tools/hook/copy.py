"""What a hook's copy takes in: its work tree, the turn, and whatever else a command names."""

import os

from handoff_tools.hook.guide import HookCall
from handoff_tools.hook.occasions import Occasion
from handoff_tools.kept_work import discarded
from handoff_tools.kept_work.keep import keep, keep_stashes, store
from handoff_tools.kept_work.look import look_at
from handoff_tools.kept_work.turns import Journal, State
from handoff_tools.project.project import Project
from handoff_tools.sessions import destruction
from handoff_tools.view import WorkTreeView


def copy_for(project: Project, call: HookCall, occasion: Occasion) -> None:
    """Keep all that is due."""
    command = call.event.command if occasion.cause == "command" else ""
    with WorkTreeView.locked(project, call.now) as view:
        _keep_own(view, call, occasion)
        keep_stashes(view, destruction.stashes_at_risk_in(command))
    places = [_real(place, call) for place in destruction.places_at_risk_in(command)]
    for tree in project.work_trees if places else []:
        if tree is not project and _is_at_risk(tree, places, command, project):
            with WorkTreeView.locked(tree.despite_bad_settings(), call.now) as view:
                keep(view, "command")


def _keep_own(view: WorkTreeView, call: HookCall, occasion: Occasion) -> None:
    project = view.project
    look = look_at(project)
    state = State(view.now, view.head, store(view, look, occasion.cause).name)
    journal = Journal(project, state, look, occasion.quiet_since)
    session = occasion.session
    was_at_work = journal.is_in_turn(session) and not occasion.begins_turn
    if occasion.begins_turn:
        journal.begin(session, call.client.name)
    elif call.event.kind == "command":
        journal.go_on(session, call.client.name)
    elif call.event.kind == "stop":
        journal.stop(session)
    else:
        journal.leave(session)
    journal.store()
    removing = destruction.files_removed_by(call.event.command)
    discarded.note(
        project,
        look.contents.changes,
        are_agents=was_at_work and call.event.kind != "start",
        written={_from_top(path, call, project) for path in occasion.written},
        removing=[_from_top(path, call, project) for path in removing],
    )


def _is_at_risk(tree: Project, places: list[str], command: str, project: Project) -> bool:
    """Whether a command names another work tree, something in it, or a folder that holds it."""
    assert tree.tree
    assert project.tree
    top, own_top = f"{tree.tree.top}/", f"{project.tree.top}/"
    for place in (place.rstrip("/") + "/" for place in places):
        is_ours = own_top.startswith(top) and place.startswith(own_top)  # ours lies within it
        if top.startswith(place) or (place.startswith(top) and not is_ours):
            return True
    # A variable can hide where it is. `git clean -ff` takes one that lies in ours.
    return os.path.basename(tree.tree.top) in command or (
        "clean" in command and top.startswith(own_top)
    )


def _real(path: str, call: HookCall) -> str:
    return os.path.realpath(os.path.join(call.event.folder, os.path.expanduser(path)))


def _from_top(path: str, call: HookCall, project: Project) -> str:
    assert project.tree
    folder, name = os.path.split(path)
    return os.path.relpath(os.path.join(_real(folder, call), name), project.tree.top)
