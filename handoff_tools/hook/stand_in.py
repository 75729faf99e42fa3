"""Once a new session has its briefing, this runs the jobs that cron has left undone."""

from handoff_tools.hook.background import detach
from handoff_tools.hook.call import HookCall
from handoff_tools.project import runs
from handoff_tools.project.project import Project
from handoff_tools.schedule import wanted
from handoff_tools.system.errors import explain

_TIMEOUT = 1800  # seconds
_JOB = "schedule-at-start"


def stand_in_for_cron(call: HookCall) -> None:
    """The agent waits for none of that."""
    project = Project.find(call.root)
    if not wanted.may_be_due(project, call.now):
        return
    detach(_TIMEOUT)
    failure = ""
    try:
        from handoff_tools.jobs.catch_up import catch_up

        catch_up(project, call.now)
    except Exception as error:
        failure = explain(error)
    runs.note_outcome(project.home, _JOB, failure, call.now)
