"""Which tasks a word that the user has typed may stand for."""

from collections.abc import Callable

from handoff_tools.tasks.task import Task


def matching(name: str, tasks: list[Task], renamed: dict[str, str]) -> list[Task]:
    """Those with this id, of this branch, or with an id that begins so; a session's id too.

    `renamed` gives the later id of each plan that has had another.
    """
    if not name:
        return []
    id = name.lower()
    current = _latest_id(id, renamed)
    exact: list[Callable[[Task], bool]] = [
        lambda task: task.id == id,
        lambda task: id in task.ids,
        lambda task: current in task.ids,
        lambda task: any(each.id == name for each in task.sessions),
    ]
    loose: list[Callable[[Task], bool]] = [
        lambda task: task.branch == name and not task.is_side_question,
        lambda task: task.id.startswith(id),
        lambda task: any(each.startswith(id) for each in task.ids),
        lambda task: any(each.id.startswith(name) for each in task.sessions),
    ]
    for test in exact + loose:
        if found := list(filter(test, tasks)):
            return [task for task in found if task.is_open] or found
    return []


def _latest_id(id: str, renamed: dict[str, str]) -> str:
    seen = {id}
    while id in renamed and renamed[id] not in seen:
        seen.add(id := renamed[id])
    return id
