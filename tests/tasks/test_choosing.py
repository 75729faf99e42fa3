"""Which sessions make a task, how it stands and which leads. It is pure, and needs no disk."""

from datetime import UTC, datetime, timedelta

import pytest

from handoff_tools.sessions.open_calls import OpenCall
from handoff_tools.sessions.session import Failure, Publication, Said, Saved, Session, Span
from handoff_tools.sessions.words import first_prompt
from handoff_tools.tasks.choosing import Standpoint, choose
from handoff_tools.tasks.evidence import BranchFate, Closing, Evidence
from handoff_tools.tasks.files import FileFacts
from handoff_tools.tasks.ids import id_of_plan, id_of_session
from handoff_tools.tasks.naming import matching
from handoff_tools.tasks.standing import settled_by_branch, tasks_of
from handoff_tools.tasks.task import Asker, Elsewhere, Plan

NOON = datetime(2026, 1, 15, 12, tzinfo=UTC)
FAILS = Failure("pytest", "FAILED tests/test_fees.py::test_cap")
MIGRATING = OpenCall("Bash", "make migrate")
DIRTY = FileFacts({"a.py"})
CLEAN = FileFacts(set())
NOBODY = Asker()
ON_MAIN = Standpoint("main")


def at(hour):
    return NOON + timedelta(hours=hour)


def committed(hour, changed=()):
    return FileFacts(set(changed), {"a.py": [int(at(hour).timestamp())]})


def killed(id, hour, prompt="", **facts):
    """A session that began so many hours after noon, and died half an hour later."""
    said = [Said(prompt or f"Do {id}", time=at(hour))]
    session = Session(client="claude", id=id, began=at(hour), active=at(hour + 0.5), said=said)
    usual = {"ending": "unfinished", "process": "gone", "branch": "main"}
    return session._replace(**usual | facts)


def ended(id, hour, prompt="", **facts):
    """One that edited a file of its own, finished its turn and exited."""
    usual = {"ending": "finished", "process": "exited", "edits": {f"{id}.py": False}}
    return killed(id, hour, prompt, **usual | facts)


def question(id, hour, **facts):
    return ended(id, hour, edits={}, **facts)


def ledger(hour, goal="Ship", *steps):
    return Plan(id_of_plan(goal, "main"), at(hour), goal, steps, "main", is_in_use=True)


def saved(hour, goal="", *steps):
    return {"saved": Saved(time=at(hour), goal=goal, opened=steps)}


def tasks(sessions, files=CLEAN, asker=NOBODY, hour=10, **evidence):
    return tasks_of(Evidence(at(hour), sessions, files=files, **evidence), asker)


def lined_up(sessions, files=CLEAN, asker=NOBODY, standpoint=ON_MAIN, **evidence):
    """Each task, as its latest session and how many it has. The one that leads has a star."""
    lines = set()
    for order in sessions, sessions[::-1]:
        choice = choose(tasks(order, files, asker, **evidence), standpoint)
        names = (
            f"{'*' if task is choice.lead else ''}{task.facts.id or 'plan'}{len(task.sessions)}"
            for task in choice.tasks
        )
        lines.add(" ".join(names))
    (line,) = lines
    return line


EDITS_A = {"edits": {"a.py": False}}
COMMITS = {"published": [Publication("git commit -m done")]}
BRINGS_PLAN = {"said": [Said("Build it", brings_plan=True)], "plan": "1. Build"}
ON_FEATURE = {"branch": "feature"}
JOINING = {
    "unrelated work": ([killed("a", 0), killed("b", 1)], CLEAN, "*b1 a1"),
    "continue": ([killed("a", 0), killed("b", 1, "continue")], CLEAN, "*b2"),
    "continue, and something more": (
        [killed("a", 0), killed("b", 1, "continue with the logo")], CLEAN, "*b1 a1",
    ),
    "continue, while the other still ran": (
        [killed("a", 0), killed("b", 0.25, "continue")], CLEAN, "*b1 a1",
    ),
    "continue, past a side question": (
        [killed("a", 0), question("q", 1), killed("b", 2, "go on")], CLEAN, "*b2 q1",
    ),
    "continue, past a program's run": (
        [killed("a", 0), killed("p", 1, is_headless=True), killed("b", 2, "go on")],
        CLEAN, "*b2 p1",
    ),
    "continue, past another branch": (
        [killed("a", 0), killed("c", 1, **ON_FEATURE), killed("b", 2, "go on")], CLEAN, "*b2 c1",
    ),
    "continue, with two to choose from": (
        [killed("a", 0), killed("c", 1, parent="a"), killed("d", 2), killed("b", 3, "go on")],
        CLEAN, "*b2 c2",
    ),
    "started on it": (
        [killed("a", 0), killed("c", 1), killed("b", 2, first_prompt(id_of_session("a")))],
        CLEAN, "*b2 c1",
    ),
    "a fork": ([killed("a", 0), killed("c", 1), killed("b", 2, parent="a")], CLEAN, "*b2 c1"),
    "a copy": ([killed("a", 0), killed("b", 0, "Do a", active=at(2))], CLEAN, "*b2"),
    "its plan": (
        [ended("a", 0, proposal="1. Build"), killed("c", 1), killed("b", 2, **BRINGS_PLAN)],
        CLEAN, "*b2 c1",
    ),
    "its step": (
        [killed("a", 0, **saved(0, "", "Add tests")), killed("b", 1, **saved(1, "", "add tests."))],
        CLEAN, "*b2",
    ),
    "its uncommitted file": ([killed("a", 0, **EDITS_A), killed("b", 1, **EDITS_A)], DIRTY, "*b2"),
    "its file, side by side": (
        [killed("a", 0, **EDITS_A), killed("b", 0.25, **EDITS_A)], DIRTY, "*b1 a1",
    ),
    "a commit of its file": (
        [killed("a", 0, **EDITS_A), killed("b", 1, **COMMITS)], committed(1.25), "*b2",
    ),
    "a commit of another file": (
        [killed("a", 0, **EDITS_A), killed("b", 1, **COMMITS)], DIRTY, "*b1 a1",
    ),
    "its file, committed since": (
        [killed("a", 0, **EDITS_A), killed("b", 1, **EDITS_A)], committed(0.75, ["a.py"]), "*b1 a1",
    ),
    "its file, by a program": (
        [killed("a", 0, **EDITS_A), killed("p", 1, is_headless=True, **EDITS_A)], DIRTY, "*a1 p1",
    ),
}  # fmt: skip
LEADING = {
    "none, if all are settled": ([ended("a", 0), ended("b", 1)], CLEAN, "b1 a1"),
    "nor a later question": ([ended("a", 0), question("q", 1)], CLEAN, "a1 q1"),
    "a person's, before a later program's": (
        [killed("a", 0), killed("p", 1, is_headless=True)], CLEAN, "*a1 p1",
    ),
    "not a program's that ended well": ([ended("a", 0, is_headless=True)], DIRTY, "a1"),
    "unless it was taken up again": (
        [ended("a", 0, is_headless=True, said=[Said("Do a"), Said("Go on")])], DIRTY, "*a1",
    ),
    "a killed task, before a later settled one": ([killed("a", 0), ended("b", 1)], CLEAN, "*a1 b1"),
    "uncommitted work, likewise": ([ended("a", 0), ended("b", 1)], DIRTY, "*a1 b1"),
    "the later of two open ones": ([killed("a", 0), ended("b", 1, question="?")], CLEAN, "*b1 a1"),
    "this branch's": ([killed("a", 0), killed("b", 1, **ON_FEATURE)], CLEAN, "*a1 b1"),
    "not another branch's": ([killed("a", 0, **ON_FEATURE)], CLEAN, "a1"),
    "unless its files have come along": ([killed("a", 0, **ON_FEATURE, **EDITS_A)], DIRTY, "*a1"),
    "this folder's": ([killed("a", 0), killed("b", 1, folder="web")], CLEAN, "*a1 b1"),
    "not one that an agent holds": (
        [killed("a", 0), killed("b", 1, process="running")], CLEAN, "*a1 b1",
    ),
    "unless its limit has stopped that": (
        [killed("a", 0), killed("b", 1, process="running", ending="api-error", is_limited=True)],
        CLEAN, "*b1 a1",
    ),
    "one that is running or killed": (
        [killed("a", 0), killed("b", 9.49, process="unknown")], CLEAN, "*b1 a1",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("sessions", "files", "expected"), JOINING.values(), ids=JOINING)
def test_which_sessions_make_one_task(sessions, files, expected):
    assert lined_up(sessions, files) == expected


@pytest.mark.parametrize(("sessions", "files", "expected"), LEADING.values(), ids=LEADING)
def test_which_task_leads(sessions, files, expected):
    assert lined_up(sessions, files) == expected


def test_in_a_folder_the_task_that_works_there_leads():
    from_the_root = killed("c", 1, edits={"web/app.ts": False})
    sessions = [killed("a", 0, folder="api"), from_the_root, killed("b", 2)]
    leads = (lined_up(sessions, standpoint=Standpoint("main", f)) for f in ("api", "web", "docs"))
    assert [line.split()[0] for line in leads] == ["*a1", "*c1", "*b1"]


@pytest.mark.parametrize(
    ("own", "has_past", "expected"),
    [
        (killed("a", 0), True, "*a1 b1"),
        (ended("a", 0), True, "*a1 b1"),
        (killed("a", 0, **EDITS_A), False, "*a1 b1"),
        (killed("a", 2), False, "*b1"),
        (killed("a", 2, "continue"), False, "*b1"),
    ],
)
def test_the_askers_own_task_leads_unless_it_has_only_just_begun(own, has_past, expected):
    assert lined_up([own, killed("b", 1)], asker=Asker("a", has_past)) == expected


LIMITED = {"ending": "api-error", "is_limited": True}


@pytest.mark.parametrize(
    ("facts", "files", "state"),
    [
        ({}, CLEAN, "settled"),
        ({"todos": {"Ship": "completed"}}, CLEAN, "settled"),
        ({}, committed(1, ["a.py"]), "settled"),
        ({}, DIRTY, "open"),
        ({}, FileFacts(), "open"),
        ({"todos": {"Ship": "pending"}}, CLEAN, "open"),
        ({"failures": [FAILS]}, CLEAN, "open"),
        ({"process": "unknown"}, CLEAN, "open"),
        ({"ending": "stopped"}, CLEAN, "open"),
        ({"question": "Which?"}, CLEAN, "waiting"),
        ({"proposal": "1. Build"}, CLEAN, "waiting"),
        ({"ending": "unfinished", "process": "running"}, CLEAN, "running"),
        ({"ending": "unfinished", "process": "gone"}, CLEAN, "died"),
        ({"ending": "api-error"}, CLEAN, "died"),
        (LIMITED, CLEAN, "limited"),
        (LIMITED | {"limit_resets": at(11)}, CLEAN, "limited"),
        (LIMITED | {"limit_resets": at(9)}, CLEAN, "open"),
    ],
)
def test_the_state_of_a_task(facts, files, state):
    assert [task.state for task in tasks([ended("a", 0, **facts)], files)] == [state]


@pytest.mark.parametrize(
    ("facts", "state"), [({"process": "unknown"}, "settled"), (LIMITED, "open")]
)
def test_what_a_day_of_silence_changes(facts, state):
    assert [task.state for task in tasks([ended("a", 0, **facts)], hour=25)] == [state]


@pytest.mark.parametrize(("files", "state"), [(CLEAN, "settled"), (DIRTY, "waiting")])
def test_a_closing_question_alone_does_not_keep_a_task_for_ever(files, state):
    assert tasks([ended("a", 0, question="Tag it?")], files, hour=80)[0].state == state


@pytest.mark.parametrize(
    ("files", "undone"),
    [(CLEAN, ["a.py"]), (committed(-1), ["a.py"]), (committed(0.25), []), (committed(5), [])],
)
def test_an_edit_is_undone_if_it_is_neither_on_disk_nor_committed(files, undone):
    assert tasks([ended("a", 0)], files)[0].undone == undone


@pytest.mark.parametrize(
    ("later", "failing", "in_flight"),
    [
        ({}, [FAILS], [MIGRATING]),
        (EDITS_A, [FAILS._replace(is_edited_since=True)], []),
        ({"passed": ["pytest -q"]}, [], []),
        ({"passed": ["ruff check"]}, [FAILS], []),
        (COMMITS, [FAILS], []),
        (
            {"failures": [Failure("pytest", "1 failed")]},
            [Failure("pytest", "1 failed")],
            [MIGRATING],
        ),
    ],
)
def test_what_a_later_session_leaves_of_failures_and_calls(later, failing, in_flight):
    first = killed("a", 0, failures=[FAILS], in_flight=[MIGRATING])
    (task,) = tasks([first, killed("b", 1, "continue", **later)])
    assert (task.facts.failures, task.facts.in_flight) == (failing, in_flight)
    assert [said.text for said in task.facts.said] == ["Do a", "continue"]


@pytest.mark.parametrize(
    ("hour", "branch", "state"), [(1, "main", "settled"), (-1, "main", "open"), (1, "old", "open")]
)
def test_a_check_that_another_task_passes_later_on_the_branch_counts(hour, branch, state):
    other = ended("b", hour, branch=branch, passed=["pytest"], passed_at={"pytest": at(hour)})
    states = {task.facts.id: task.state for task in tasks([ended("a", 0, failures=[FAILS]), other])}
    assert states == {"a": state, "b": "settled"}


def test_a_new_task_leaves_what_came_before_it_open_and_behind():
    said = [Said("Old", line=1, time=at(1)), Said("Begin anew", line=9, time=at(1.1))]
    spanning = killed("b", 1, said=said, failures=[FAILS._replace(line=5)])
    found = tasks([killed("a", 0), spanning], new_task_at=at(1.2))
    lead, _, second, (old,) = choose(found, Standpoint("main", new_task_at=at(1.2)))
    assert (lead.facts.request, lead.facts.failures, second) == ("Begin anew", [], None)
    assert (old.facts.id, old.state) == ("a", "died")


@pytest.mark.parametrize(
    ("commit", "stashed", "is_its_own"),
    [(-1, -0.5, False), (-1, 2, True), (0.1, 0.2, True), (0.2, 0.1, False), (0.1, 2, False)],
)
def test_whose_edits_are_in_the_stash(commit, stashed, is_its_own):
    session = Session(client="claude", began=at(0), active=at(1), edits={"a.py": False})
    files = committed(commit)
    files.stashings = {"a.py": int(at(stashed).timestamp())}
    assert bool(files.stashed(session)) == is_its_own


def test_a_file_counts_as_edited_through_the_shell_once_git_has_seen_it_change():
    written = {"a.py": at(0.1), "out.log": at(0.1)}
    session = killed("a", 0, written=written, scripts=[Span(at(0.2), at(0.3))])
    modified = {"generated.py": at(0.25).timestamp(), "users_own.py": at(0.4).timestamp()}
    files = FileFacts({"a.py", *modified}, modified=modified)
    assert set(files.with_shell_edits([session])[0].edits) == {"a.py", "generated.py"}


def test_a_plan_is_a_task_with_no_session():
    (task,) = tasks([], plans=[ledger(0, "Ship", "Tag it")])
    assert (task.title, task.state, task.next_action) == ("Ship", "open", "Tag it")


def test_the_ledgers_steps_lead_only_with_the_task_that_wrote_it():
    sessions = [ended("a", 0, **saved(0.4, "Ship", "Tag it")), killed("b", 1)]
    choice = choose(tasks(sessions, plans=[ledger(0.4, "Ship", "Tag it")]), ON_MAIN)
    assert (choice.lead.next_action, choice.second.next_action) == ("Do b", "Tag it")


def test_two_agents_that_share_a_ledger_each_keep_their_own_steps():
    first = killed("a", 0, **saved(0.2, "", "Tag it"))
    second = killed("b", 0.1, **saved(0.3, "", "Draw it"))
    found = tasks([first, second], plans=[ledger(0.3, "", "Tag it", "Draw it")])
    assert {task.facts.id: task.steps for task in found} == {"a": ["Tag it"], "b": ["Draw it"]}


@pytest.mark.parametrize(
    ("fate", "files", "settled_by"),
    [
        (BranchFate(), committed(0.5), None),
        (BranchFate(is_deleted=True), committed(0.5), "deleted"),
        (BranchFate(is_deleted=True), DIRTY, None),
        (BranchFate(is_deleted=True), CLEAN, None),  # its edit is lost
        (BranchFate(recreated=at(2)), committed(0.5), "deleted"),
        (BranchFate(recreated=at(-1)), committed(0.5), None),
        (BranchFate(committed=at(0.5), merged=at(2)), committed(0.5), "merged"),
        (BranchFate(committed=at(-2), merged=at(-1)), committed(0.5), None),
    ],
)
def test_what_the_fate_of_its_branch_settles(fate, files, settled_by):
    (task,) = tasks([killed("a", 0, **ON_FEATURE, **EDITS_A)], files)
    assert settled_by_branch(task, fate).settled_by == settled_by


@pytest.mark.parametrize(
    ("marks", "whose", "is_closed"),
    [
        ([Closing(at(1), True)], "", True),
        ([Closing(at(1), True), Closing(at(2), False)], "", False),
        ([Closing(at(-1), True)], "", False),  # the user has spoken in it since
        ([Closing(at(1), True)], "Ana", True),
        ([Closing(at(1), True, "Ana")], "Ana", True),
        ([Closing(at(1), True, "Ana")], "", False),
        ([Closing(at(1), True, "Ben")], "Ana", False),
    ],
)
def test_whose_closing_counts(marks, whose, is_closed):
    elsewhere = {"a": Elsewhere("laptop", whose, clone="c1")}
    (task,) = tasks([killed("a", 0)], closings={id_of_session("a"): marks}, elsewhere=elsewhere)
    assert (task.settled_by == "closed") == is_closed


def test_continue_does_not_mean_a_closed_task():
    sessions = [killed("a", 0), killed("c", 1), killed("b", 2, "go on")]
    found = tasks(sessions, closings={id_of_session("c"): [Closing(at(1.75), True)]})
    assert sorted([each.id for each in task.sessions] for task in found) == [["a", "b"], ["c"]]


def test_a_task_is_named_by_any_of_its_ids_by_the_start_of_one_or_by_its_branch():
    found = tasks([killed("a", 0, **ON_FEATURE), killed("b", 1, parent="a", **ON_FEATURE)])
    found += tasks([killed("c", 2), killed("d", 3), ended("e", 4)])
    first, second = id_of_session("a"), id_of_session("b")
    assert found[0].id == first
    for name in first, second, first.upper(), second[:4], "feature":
        assert matching(name, found, {}) == found[:1]
    assert [task.facts.id for task in matching("main", found, {})] == ["c", "d"]
    assert matching("", found, {}) == matching("?", found, {}) == []
