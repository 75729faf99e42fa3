"""The parts of a briefing that keep the other tasks in sight, so that a wrong lead is cheap."""

from handoff_tools.briefing.layout import Line, Part
from handoff_tools.briefing.model import Briefing
from handoff_tools.briefing.said_parts import said_text
from handoff_tools.briefing.task_parts import call_text, failure_text, name_of
from handoff_tools.sessions.our_words import Title
from handoff_tools.sessions.session import how_it_ended
from handoff_tools.sessions.standing_rules import standing_rules
from handoff_tools.sessions.words import says_nothing_new
from handoff_tools.system.text import code, count, one_line
from handoff_tools.tasks.ids import id_of_session
from handoff_tools.tasks.task import Settlement, Task, latest_words

_MOST_AT_WORK = 3
_MOST_OTHERS = 4
_SETTLEMENTS: dict[Settlement, str] = {
    "finished": "nothing of it was left open",
    "closed": "the user closed it",
    "merged": "its branch was merged",
    "deleted": "its branch was deleted",
    "replaced": "another plan replaced it",
}


def whereabouts(briefing: Briefing) -> list[str]:
    """Why the task that it is about may not be one to go on with here."""
    task = briefing.choice.subject
    lines = []
    if briefing.other_work_tree:
        lines.append(f"This task is in another work tree: {code(briefing.other_work_tree)}.")
    if task and task.settled_by and not (briefing.is_in_short and task.settled_by == "finished"):
        lines.append(f"The task is settled: {_SETTLEMENTS[task.settled_by]}.")
        if task.plan and task.plan.is_replaced and task.plan.handoff:
            resume = code(f"continuity resume {task.plan.handoff}")
            lines.append(f"{resume} makes its plan the ledger again.")
    elif task and _is_on_another_branch(task, briefing) and not briefing.drift.branches:
        lines.append(f"The task was last worked on in the branch {code(task.branch)}.")
    owner = briefing.owner_of_record
    if owner and owner.settled_by:
        lines.append(
            f"The ledger's plan, “{one_line(owner.title, 80)}”, is settled: "
            f"{_SETTLEMENTS[owner.settled_by]}. `continuity save --new` starts a new one."
        )
        if owner.steps:
            lines.append(
                f"It still lists {count(len(owner.steps), 'open step')}. If the user means those, "
                f"{code(f'continuity load {owner.id}')} briefs on them."
            )
    return lines


def others_at_work(briefing: Briefing) -> list[str]:
    """The other tasks whose agent may be running now, here or after it has left this work tree."""
    lines = []
    for task in _at_work(briefing):
        if task.is_held:
            who = "Another agent has the following task open; leave it alone unless the user asks."
        else:
            who = "Another agent may be at work here."
        # It stands above the next action, for which another's step must not be taken.
        lines.append(f"{who} {_line(task, briefing, with_step=False)}")
    for session, root in briefing.departures:
        load = code(f"continuity load {id_of_session(session.id)}")
        lines.append(
            f"The {name_of(session)} began here and went on in the work tree {code(root)}. It "
            f"{how_it_ended(session)}: “{one_line(session.request, 140)}” {load} briefs on it."
        )
    return lines


def second_task(briefing: Briefing) -> Part:
    """The runner-up, with enough to go on from: its request, its rules and its failures."""
    task = briefing.choice.second
    lines = []
    if task:
        lines.append(Line(_line(task, briefing), worth=5, size=2))
        lines += [Line(f"Then: {step}", worth=1) for step in task.steps[1:4]]
        lines += [Line(text, worth=3, size=2) for text in _words_of(task)]
        failures = task.facts.failures[-2:]
        lines += [Line(f"Failing: {failure_text(each)}", worth=2, size=2) for each in failures]
    return Part(Title.SECOND_TASK, lines, weight=6, shortest=260, longest=500, has_rules=True)


def other_sessions(briefing: Briefing) -> list[str]:
    """A line for each of the rest, as far as they are worth one."""
    choice = briefing.choice
    at_work = _at_work(briefing)
    others = [task for task in choice.others if task not in at_work]
    others = [task for task in others if task.is_open or (task.sessions and not task.elsewhere)]
    if any(task.is_own for task in choice.tasks):  # in mid-task, a script's run is only noise
        others = [task for task in others if not task.facts.is_headless]
    others.sort(key=lambda task: task is not briefing.owner_of_record)
    lines = [_line(task, briefing) for task in others[:_MOST_OTHERS]]
    if more := sum(task.is_open for task in others[_MOST_OTHERS:]):
        lines.append(f"`continuity tasks` lists {count(more, 'more open task')}.")
    return lines


def _at_work(briefing: Briefing) -> list[Task]:
    choice = briefing.choice
    others = [*filter(None, [choice.second]), *choice.others]
    here = (task for task in others if not (task.elsewhere or task.is_settled))
    at_work = (t for t in here if t.state == "running" or (t.is_held and t.is_open))
    return list(at_work)[:_MOST_AT_WORK]


def _line(task: Task, briefing: Briefing, with_step: bool = True) -> str:
    """Another task. One that ended badly keeps its calls in flight."""
    facts = task.facts
    title = f"“{one_line(task.title, 140)}”"
    line = f"The {name_of(facts)} {how_it_ended(facts)}" if task.sessions else "A plan"
    if _is_on_another_branch(task, briefing):
        line += f", on the branch {code(task.branch)}"
    if task.elsewhere:
        line += ", in another checkout"
    line += f": {title}"
    if calls := ", ".join(one_line(call_text(call), 120) for call in facts.in_flight[-2:]):
        line += f" In flight: {calls}."
    if not task.is_open:
        return f"{line} That is settled." if task.is_settled else line
    if task.uncommitted:
        line += f" {count(len(task.uncommitted), 'file')} uncommitted."
    if task.steps and with_step:
        line += f" Its next step: “{one_line(task.steps[0], 160)}”"
    return f"{line} {code(f'continuity load {task.id}')} briefs on it."


def _words_of(task: Task) -> list[str]:
    """The first and the latest request, and the rules in all the other words."""
    spoken = [said for said in task.facts.said if said.text and not says_nothing_new(said.text)]
    whole = [*spoken[:1], *latest_words(task.facts)[:1]]
    lines = []
    for said in spoken:
        if said not in whole:
            lines += [f"The user said: “{rule}”" for rule in standing_rules(said.text)]
        elif said.text != task.title:
            lines.append(
                f"The user said: {said_text(said._replace(text=' '.join(said.text.split())))}"
            )
    return lines


def _is_on_another_branch(task: Task, briefing: Briefing) -> bool:
    return bool(briefing.git and task.branch) and task.branch != briefing.branch
