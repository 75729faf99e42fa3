import plistlib
import re
import sys
import tomllib

import manual
import pytest
from sandbox import REF, ROOT, ago, files_in

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def code_in(page, heading, language="sh"):
    """The code blocks between a heading and the next."""
    text = (ROOT / page).read_text().split(f"# {heading}\n")[1].split("\n##")[0]
    return "".join(re.findall(rf"(?s)```{language}\n(.*?)```", text))


def follow(box, recipe, **env):
    box.shell("sh", "-ec", code_in("docs/handoffs.md", recipe), env=env)


@pytest.fixture
def clone(origin, place):
    return origin.clone(place / "clone")


def test_the_commands_page_is_current(box):
    assert (ROOT / "docs/commands.md").read_text() == manual.commands_page(box)


def test_the_example_handoff_is_that_of_the_example_ledger(box):
    texts = (ROOT / "conductor/example-handoff.md").read_text(), manual.example_handoff(box)
    assert len({re.sub(r"(?m)^(commit|worktree): .*", "", text) for text in texts}) == 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in target.read_text().lower()


def timeless(text):
    """Without the dates, names and hashes that differ from run to run."""
    varying = r"\d{4}-\d\d-\d\d[\w-]*|(\w{3} )?\d\d:\d\d|\b[0-9a-f]{7,}\b|\d+ minutes?"
    varying += r"|(?<=Folder: )\S+"
    return re.sub(" +", " ", re.sub(varying, "…", text))


@pytest.mark.parametrize("page", manual.SCENES)
def test_the_examples_show_what_the_commands_print(box, page):
    assert timeless((ROOT / page).read_text()) == timeless(manual.replayed(page, box))


def test_no_example_is_left_unchecked():
    shown = {str(page.relative_to(ROOT)) for page in PAGES if "```console" in page.read_text()}
    assert shown == set(manual.SCENES)


def test_the_readmes_first_command_runs_the_main_job_and_leaves_no_trace(box, home, place):
    command = re.search(r"```\w+\n([^#\n]+)", (ROOT / "README.md").read_text())[1].strip()
    (scratch := place / "scratch").mkdir()
    before = files_in(home, box.root)
    env = {"CONTINUITY_VENV": sys.prefix, "TMPDIR": str(scratch), "GIT_DIR": f"{box.root}/.git"}
    shown = box.shell(ROOT / command, env=env).stdout
    in_order = [
        "$ continuity save",
        "Saved conductor/sessions/active/LEDGER.md",
        "$ continuity handoff",
        f"to {REF}",
        "$ continuity snapshot",
        "The ledger is stale",
        "$ continuity cleanup",
        "Removed 2 handoffs",
        "$ continuity load",
        "## Next action\n- Round to whole cents",
    ]
    assert re.search("(?s)" + ".*".join(map(re.escape, in_order)), shown), shown
    assert files_in(home, box.root) == before
    assert not any(scratch.iterdir())


def test_the_readmes_one_command_sets_a_project_up(box, home):
    (home / ".claude").mkdir(exist_ok=True)
    (command,) = re.findall("(?m)^continuity init .*", (ROOT / "README.md").read_text())
    box.shell("sh", "-ec", command)
    assert "snapshot" in (home / "crontab").read_text()
    assert "SessionStart" in box.out("hooks", "show")


def test_a_terminal_gets_a_rendered_briefing_with_the_users_text_intact(box):
    box.save(next=["Fix <b>, __init__ and [red]this[/red]"], deadlines=[("cert", "2020-01-01")])
    shown = manual.on_terminal(box, "continuity load")
    assert "\x1b[" in shown
    assert "## " not in shown
    assert "**" not in shown
    assert "Overdue" in shown
    assert "Fix <b>, __init__ and [red]this[/red]" in shown


@pytest.mark.parametrize("heading", ["Example: a circuit breaker", "diagnose and repair"])
def test_the_python_examples(box, heading):
    program = code_in("docs/reference.md", heading, "python")
    assert "assert" in program
    box.shell(sys.executable, "-c", program)


def test_the_launchd_recipe_is_a_property_list():
    job = plistlib.loads(code_in("docs/setup.md", "launchd", "xml").encode())
    assert job["ProgramArguments"][1] == "watch"


@pytest.mark.parametrize("name", manual.ALONE)
def test_the_scripts_declare_the_packages_dependencies(box, name):
    script = ROOT / f"scripts/{name}.py"
    header = re.sub(r"(?m)^# ?", "", script.read_text().split("///")[1].removeprefix(" script"))
    package = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert tomllib.loads(header)["dependencies"] == package["dependencies"]
    assert f"Usage: {name}" in box.shell(sys.executable, script, "--help").stdout


def test_setting_up_a_team_and_pruning_in_one_place(clone, origin, place):
    old = clone.hand_off(ago(days=40)).written[0]
    follow(clone, "Set up a team")
    follow(clone, "Prune in one place")
    mate = origin.clone(place / "mate")
    assert "Review the parser" in mate.briefing()
    assert len(mate.handoffs()) == 1
    assert not old.exists()
    assert old.name in clone.in_ref()


def test_backing_the_ref_up_and_restoring_it(clone, origin, place):
    clone.run("handoff", "--share", "none", "--done", "aardvark")
    follow(clone, "Back the ref up")
    follow(new := origin.clone(place / "new"), "Restore a backup")
    assert len(new.json("search", "aardvark")) == 1


def test_erasing_the_history_as_the_manual_says(box):
    box.run("handoff")
    (command,) = re.findall("git for-each-ref.*", (ROOT / "docs/setup.md").read_text())
    box.shell("sh", "-ec", command)
    assert REF not in box.git("show-ref")
    assert len(box.handoffs()) == 1


def test_making_a_package_a_project_of_its_own(box, home):
    (home / ".claude").mkdir()
    box.run("save", "--next", "Release everything")
    box.shell("sh", "-ec", code_in("docs/getting-started.md", "In a monorepo"))
    box.run(
        "save", "-C", box.write("packages/api/src/a.py", "").parent, "--next", "Page the orders"
    )
    assert box.json("show", "-C", "packages/api")["next"] == ["Page the orders"]
    assert box.json("show", "-C", "packages")["next"] == ["Release everything"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_page_is_in_the_readmes_table(page):
    assert page.name == "README.md" or f"(docs/{page.name})" in (ROOT / "README.md").read_text()
