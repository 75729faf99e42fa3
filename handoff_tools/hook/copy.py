"""What a hook's copy takes in: its work tree, the turn, and whatever else a command names."""

import os

from handoff_tools.hook.call import HookCall
from handoff_tools.hook.occasions import Occasion
from handoff_tools.kept_work import copies, discarded
from handoff_tools.kept_work.disk import Disk
from handoff_tools.kept_work.journal import Journal
from handoff_tools.kept_work.keep import keep, keep_stashes, store
from handoff_tools.kept_work.look import look_at
from handoff_tools.project.project import Project
from handoff_tools.sessions import destruction
from handoff_tools.system.spelling import real_path
from handoff_tools.view import WorkTreeView


def copy_for(project: Project, call: HookCall, occasion: Occasion) -> None:
    """Keep all that is due."""
    command = call.event.command if occasion.cause == "command" else ""
    with WorkTreeView.locked(project, call.now) as view:
        _keep_own(view, call, occasion)
        keep_stashes(view, destruction.stashes_at_risk_in(command))
    places = [real_path(_from_root(each, call)) for each in destruction.places_at_risk_in(command)]
    if not places:
        return
    for tree in project.work_trees:
        if tree is not project and _is_at_risk(tree, places, command, project):
            with WorkTreeView.locked(tree.despite_bad_settings(), call.now) as view:
                keep(view, "command")


def _keep_own(view: WorkTreeView, call: HookCall, occasion: Occasion) -> None:
    project = view.project
    look = look_at(project)
    journal = Journal(view, look, store(view, look, occasion.cause).name, occasion.seen)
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
    disk = Disk(copies.git_of(project))
    removing = destruction.files_removed_by(call.event.command)
    discarded.note(
        project,
        look.contents.changes,
        are_agents=was_at_work and call.event.kind != "start",
        written=set(map(disk.from_top, occasion.seen.written)),
        removing=[disk.from_top(_from_root(path, call)) for path in removing],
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
    is_cleaned_with_ours = "clean" in command and top.startswith(own_top)
    return is_cleaned_with_ours or os.path.basename(tree.tree.top) in command  # as after a variable


def _from_root(path: str, call: HookCall) -> str:
    return os.path.join(os.path.abspath(call.event.folder), os.path.expanduser(path))
