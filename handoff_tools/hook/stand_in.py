"""Once a new session has its briefing, this runs the jobs that cron has left undone."""

from handoff_tools.hook.background import detach
from handoff_tools.hook.call import HookCall
from handoff_tools.project import runs
from handoff_tools.project.project import Project
from handoff_tools.schedule import wanted
from handoff_tools.system.errors import explain

_TIMEOUT = 3600  # seconds; the jobs give up sooner, and can say so
_JOB = "stand-in"


def stand_in_for_cron(call: HookCall) -> None:
    """The agent waits only until it is known whether a job may be due."""
    project = Project.find(call.root)
    if not wanted.may_be_due(project, call.now):
        return
    detach(_TIMEOUT)
    failure = ""
    try:
        from handoff_tools.jobs.stand_in import run_what_is_due

        run_what_is_due(project, call.now)
    except Exception as error:
        failure = explain(error)
    runs.note_outcome(project.home, _JOB, failure, call.now)
