"""The rules of docs/architecture.md that import-linter cannot state, and that it can fail."""

import ast
import re
import shutil
import tomllib

import pytest
from sandbox import BIN, ROOT, Sandbox

PACKAGE = ROOT / "handoff_tools"
SUPPORT = {"bench", "ledgers", "released", "rig", "samples"}


def folders_in(parent):
    return {path.name for path in parent.iterdir() if path.is_dir() and path.name[0] not in "._"}


def runs_git(call):
    function = ast.unparse(call.func)
    if function.startswith("subprocess."):
        return "'git'" in ast.unparse(call)
    return bool(re.search(r"git\.(run|run_bytes|records|online|start)$", function))


def calls_in(path):
    return [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Call)]


def test_only_one_folder_spells_git_commands():
    spelling = {path.parent for path in PACKAGE.rglob("*.py") if any(map(runs_git, calls_in(path)))}
    assert spelling == {PACKAGE / "git"}


def test_the_tests_folders_mirror_the_packages():
    assert folders_in(ROOT / "tests") - SUPPORT == folders_in(PACKAGE)


def test_the_architecture_page_lists_the_layers_in_their_order():
    linter = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    layers = [layer.split(" | ") for layer in linter["contracts"][0]["layers"]]
    table = (ROOT / "docs/architecture.md").read_text().split("## Layers")[1].split("\n## ")[0]
    cells = re.findall(r"(?m)^\| (`.*?) \|", table)
    assert [re.findall(r"`(\w+)", cell) for cell in cells] == layers


def test_the_architecture_page_names_only_files_that_exist():
    page = (ROOT / "docs/architecture.md").read_text()
    for name in re.findall(r"`([\w/]+\.py)`", page):
        assert (PACKAGE / name).exists() or (ROOT / name).exists(), name


@pytest.mark.parametrize("late_module", ["briefing/render.py", "clients/codex/reader.py"])
def test_the_import_contract_sees_what_the_hook_loads_late(place, late_module):
    copy = Sandbox(place / "copy")
    shutil.copytree(PACKAGE, copy.root / PACKAGE.name, ignore=shutil.ignore_patterns("*.pyc"))
    shutil.copy(ROOT / "pyproject.toml", copy.root)
    with (copy.root / PACKAGE.name / late_module).open("a") as module:
        module.write("import rich\n")
    said = copy.shell(BIN / "lint-imports", "--no-cache", code=1).stdout
    assert "The hook needs neither typer nor rich BROKEN" in said
