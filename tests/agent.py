"""An agent that really changes a work tree, with Claude Code's hooks around all that it does."""

import os
from contextlib import contextmanager
from itertools import count

WIPE = "git reset -q --hard && git clean -fdq -e conductor"
_NUMBERS = count(1)


class Agent:
    """With `has_turn_hooks` off, it has only the hooks that format 2 installed."""

    def __init__(self, box, has_turn_hooks=True):
        self.box, self.has_turn_hooks = box, has_turn_hooks
        self.id, self.prompt_id = f"agent-{next(_NUMBERS)}", ""

    def hook(self, event, **more):
        payload = {"hook_event_name": event, "session_id": self.id, "prompt_id": self.prompt_id}
        return self.box.hook_lines("claude", payload | more)

    def start(self):
        self.hook("SessionStart", source="startup")
        return self

    def prompt(self):
        self.prompt_id = f"prompt-{next(_NUMBERS)}"
        if self.has_turn_hooks:
            assert not self.hook("UserPromptSubmit")
        return self

    def stop(self):
        if self.has_turn_hooks:
            assert not self.hook("Stop")
        return self

    @contextmanager
    def turn(self):
        yield self.prompt()
        self.stop()

    @contextmanager
    def _call(self, tool, **arguments):
        assert not self.hook("PreToolUse", tool_name=tool, tool_input=arguments)
        yield
        self.hook("PostToolUse", tool_name=tool, tool_input=arguments, tool_response={})

    def write(self, path, text):
        with self._call("Write", file_path=str(self.box.root / path)):
            self.box.write(path, text)
        return self

    def run(self, command):
        with self._call("Bash", command=command):
            self.box.shell("bash", "-c", command, code=None)
        return self

    def run_script(self, commands):
        """The hook sees only the script's name."""
        script = self.box.write(self.box.root.parent / "script", commands)
        return self.run(f"bash {script}")


def keeping(box):
    """A project that keeps work, with nothing uncommitted."""
    box.run("init", "--keep-work", "--share", "none")
    box.git("add", "-A")
    box.git("commit", "-qm", "settings")
    return box


def tree_of(box):
    """The user's files: a symlink's target, or a file's content and permissions."""
    paths = (p for p in box.root.rglob("*") if not {".git", "conductor"} & {*p.parts})
    return {
        str(path.relative_to(box.root)): (
            os.readlink(path) if path.is_symlink() else (path.read_bytes(), path.stat().st_mode)
        )
        for path in paths
        if path.is_symlink() or path.is_file()
    }


def texts_of(box):
    return {path: file[0].decode() for path, file in tree_of(box).items()}


def causes(box):
    """Why each copy was made, the oldest first."""
    return [copy["cause"] for copy in reversed(box.json("work", "list"))]
