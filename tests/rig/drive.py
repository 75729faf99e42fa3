"""Run the real agent clients against the fake model, with no network and a throw-away HOME."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fake_model import URL, Json, Turn

HERE = Path(__file__).resolve().parent
PROBE = shlex.join([sys.executable, str(HERE / "probe_hook.py")])
DUMMY_KEY = "dummy-key-for-the-fake-model"
Step = tuple[str, Any]  # ("expect" | "type" | "keys" | "file" | "sleep" | "signal", value)

# Have the model run SLOW_COMMAND and pass steps=KILL_MID_TOOL to get a kill -9 during a tool call.
SLOW_COMMAND = "touch tool-started && sleep 60"
KILL_MID_TOOL: list[Step] = [("file", "tool-started"), ("sleep", 1), ("signal", "KILL")]

EVENTS = {
    "claude": "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure "
    "PostToolBatch Stop StopFailure SubagentStart SubagentStop TaskCreated "
    "TaskCompleted Interrupt PreCompact PostCompact SessionEnd",
    "codex": "SessionStart UserPromptSubmit PreToolUse PostToolUse Stop Interrupt "
    "SubagentStart SubagentStop PreCompact PostCompact SessionEnd",
    "gemini": "SessionStart BeforeAgent BeforeTool AfterTool AfterAgent PreCompress SessionEnd",
    "copilot": "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure Stop "
    "SubagentStop ErrorOccurred PreCompact SessionEnd",
}
HOOK_FILE = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "copilot": ".github/hooks/probe.json",
    "opencode": ".opencode/plugins/probe.js",
}
PLUGINS = {"opencode": "probe_plugin.js"}
TRANSCRIPTS = {
    "claude": ".claude/projects/**/*.jsonl",
    "codex": ".codex/sessions/**/*.jsonl",
    "gemini": ".gemini/tmp/*/chats/**/*.jsonl",
    "copilot": ".copilot/session-state/*/events.jsonl",
    "opencode": ".local/share/opencode/opencode.db",
    "opencode2": ".local/share/opencode/opencode.db",
}


def read_jsonl(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def merge_json(path: Path, values: Json) -> None:
    """Set top-level keys in a JSON file, keeping the others."""
    path.parent.mkdir(parents=True, exist_ok=True)
    old = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(old | values, indent=2) + "\n")


@dataclass
class Run:
    returncode: int | None
    output: str  # stdout and stderr, without terminal escapes
    problem: str  # the step that timed out, or ""
    seconds: float
    requests: list[Json]  # model requests of this run: {"path", "side", "body"}
    hooks: list[Json]  # what probe_hook.py logged during this run

    def model_saw(self, text: str) -> bool:
        """Whether `text` is in the last main request to the model."""
        main = [request["body"] for request in self.requests if not request["side"]]
        return bool(main) and json.dumps(text)[1:-1] in json.dumps(main[-1])


class Rig:
    """One project and one fake HOME (under `state`), shared by successive runs.

    Each client method takes a prompt (None starts the interactive UI, to be driven by `steps`),
    the model's turns, extra client `args`, and the keyword options of `run`.
    """

    def __init__(self, clients: Path, project: Path, state: Path) -> None:
        self.bin = clients.resolve() / "node_modules" / ".bin"
        self.opencode2_bin = clients.resolve() / "opencode2" / "node_modules" / ".bin"
        self.project, self.state = project.resolve(), state.resolve()
        self.home = self.state / "home"
        for folder in self.project, self.home, self.state / "tmp":
            folder.mkdir(parents=True, exist_ok=True)
        (self.home / ".gitconfig").write_text("[user]\nname = User\nemail = user@example.com\n")

    def transcripts(self, client: str) -> list[Path]:
        """The client's transcript files, oldest change first."""
        return sorted(self.home.glob(TRANSCRIPTS[client]), key=lambda path: path.stat().st_mtime)

    def probe(self, client: str, replies: Json | None = None, **handler: Any) -> None:
        """Register probe_hook.py for every event, replacing the project's hooks."""
        command = f"{PROBE} {shlex.quote(str(self.state))}"
        file, entry = self.project / HOOK_FILE[client], {"type": "command", "command": command}
        if client in PLUGINS:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(
                (HERE / PLUGINS[client])
                .read_text()
                .replace("COMMAND = []", f"COMMAND = {json.dumps(shlex.split(command))}")
            )
        elif client == "copilot":
            hooks = {key: [entry | handler] for key in EVENTS[client].split()}
            merge_json(file, {"version": 1, "hooks": hooks})
        else:
            group = [{"hooks": [entry | handler]}]
            merge_json(file, {"hooks": dict.fromkeys(EVENTS[client].split(), group)})
        (self.state / "replies.json").write_text(json.dumps(replies or {}))

    def run(
        self,
        argv: Sequence[str],
        turns: Sequence[Turn] = (),
        *,
        tty: bool = False,
        steps: Sequence[Step] = (),
        env: dict[str, str] | None = None,
        cwd: str = ".",
        path: Sequence[Path] = (),
        timeout: float = 60,
        linger: float = 0,
        launcher: Sequence[str] = (),
    ) -> Run:
        """Run any command isolated, with the fake model listening at URL.

        `path` adds folders to PATH; `linger` keeps detached children alive that many seconds.
        A `launcher` is run in the place of the program, with the program's arguments.
        """
        log, hook_log = self.state / "requests.jsonl", self.state / "hooks.jsonl"
        old_requests, old_hooks = len(read_jsonl(log)), len(read_jsonl(hook_log))
        tools = [Path(found).parent for name in ("node", "git") if (found := shutil.which(name))]
        base = {
            "HOME": str(self.home),
            "TMPDIR": str(self.state / "tmp"),
            "LANG": "C.UTF-8",
            "PATH": os.pathsep.join(map(str, [*path, self.bin, *tools, os.defpath])),
            "SHELL": shutil.which("bash") or "sh",
            "TERM": "xterm-256color",
        }
        spec = {
            "argv": [*launcher, *argv[1:]] if launcher else argv,
            "env": base | (env or {}),
            "cwd": str(self.project / cwd),
            "turns": [asdict(turn) for turn in turns],
            "steps": steps,
            "tty": tty,
            "log": str(log),
            "timeout": timeout,
            "linger": linger,
        }
        user = [] if os.geteuid() == 0 else ["--map-root-user"]
        done = subprocess.run(
            [
                "unshare",
                *user,
                "--net",
                "--pid",
                "--mount-proc",
                "--kill-child",
                sys.executable,
                "-B",
                str(HERE / "isolated.py"),
            ],
            input=json.dumps(spec),
            stdout=subprocess.PIPE,
            text=True,
            check=True,
            env={"PATH": base["PATH"]},
            timeout=timeout + linger + 30,
        )
        return Run(
            **json.loads(done.stdout),
            requests=read_jsonl(log)[old_requests:],
            hooks=read_jsonl(hook_log)[old_hooks:],
        )

    def claude(
        self,
        prompt: str | None,
        turns: Sequence[Turn] = (),
        *,
        resume: str = "",
        args: Sequence[str] = (),
        trust: bool = True,
        **options: Any,
    ) -> Run:
        """Claude Code. `resume` is a session id or "last"; the prompt "/compact" compacts."""
        config = self.home / ".claude.json"
        merge_json(
            config,
            {
                "hasCompletedOnboarding": True,
                "theme": "dark",
                "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]]},
            },
        )
        if trust:
            merge_json(config, {"projects": {str(self.project): {"hasTrustDialogAccepted": True}}})
        argv = ["claude", "--allowedTools", "Bash", "--permission-mode", "acceptEdits", *args]
        if resume:
            argv += ["--continue"] if resume == "last" else ["--resume", resume]
        options["env"] = {
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "CLAUDE_CODE_MAX_RETRIES": "1",
            **options.get("env", {}),
        }
        return self.run(
            argv + ([] if prompt is None else ["-p", prompt]), turns, tty=prompt is None, **options
        )

    def codex(
        self,
        prompt: str | None,
        turns: Sequence[Turn] = (),
        *,
        resume: str = "",
        args: Sequence[str] = (),
        trust: bool = True,
        trust_hooks: bool = True,
        sandbox: str = "danger-full-access",
        daemon: bool = False,
        **options: Any,
    ) -> Run:
        """Codex CLI. `trust_hooks=False` leaves hooks to Codex's own review step."""
        config = self.home / ".codex" / "config.toml"
        if not config.exists():
            config.parent.mkdir(exist_ok=True)
            config.write_text(CODEX_CONFIG)
        entry = f'[projects.{json.dumps(str(self.project))}]\ntrust_level = "trusted"\n'
        if trust and entry not in config.read_text():
            config.write_text(f"{config.read_text()}\n{entry}")
        ui = ["--no-alt-screen"] if daemon else ["--no-alt-screen", "--no-daemon"]
        argv = ["codex", *(ui if prompt is None else ["exec"]), "--sandbox", sandbox, *args]
        if trust_hooks:
            argv.append("--dangerously-bypass-hook-trust")
        if resume:
            argv += ["resume", "--last" if resume == "last" else resume]
        options["env"] = {"FAKE_API_KEY": DUMMY_KEY, **options.get("env", {})}
        return self.run(
            argv + ([] if prompt is None else [prompt]), turns, tty=prompt is None, **options
        )

    def gemini(
        self,
        prompt: str | None,
        turns: Sequence[Turn] = (),
        *,
        resume: str = "",
        args: Sequence[str] = (),
        trust: bool = True,
        model: str = "gemini-2.5-pro",
        **options: Any,
    ) -> Run:
        """Gemini CLI. Naming a model keeps its router from sending extra requests."""
        merge_json(self.home / ".gemini" / "settings.json", GEMINI_SETTINGS)
        if trust:
            merge_json(
                self.home / ".gemini" / "trustedFolders.json", {str(self.project): "TRUST_FOLDER"}
            )
        argv = ["gemini", "--model", model, "--approval-mode", "yolo", *args]
        if resume:
            argv += ["--resume", "latest" if resume == "last" else resume]
        options["env"] = {
            "GOOGLE_GEMINI_BASE_URL": URL,
            "GEMINI_API_KEY": DUMMY_KEY,
            **options.get("env", {}),
        }
        return self.run(
            argv + ([] if prompt is None else ["-p", prompt]), turns, tty=prompt is None, **options
        )

    def opencode(
        self,
        prompt: str | None,
        turns: Sequence[Turn] = (),
        *,
        resume: str = "",
        args: Sequence[str] = (),
        model: str = "claude-sonnet-4-5",
        **options: Any,
    ) -> Run:
        """opencode. A model named gpt-… gets `apply_patch` in place of `write` and `edit`."""
        settings = OPENCODE_SETTINGS | {"model": f"fake/{model}"}
        merge_json(self.home / ".config" / "opencode" / "opencode.json", settings)
        argv = ["opencode", *([] if prompt is None else ["run"]), *args]
        if resume:
            argv += ["--continue"] if resume == "last" else ["--session", resume]
        options["env"] = {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "npm_config_offline": "true",  # or it tries to install its plugin types at each start
            **options.get("env", {}),
        }
        return self.run(
            argv + ([] if prompt is None else [prompt]), turns, tty=prompt is None, **options
        )

    def opencode2(
        self,
        prompt: str | None,
        turns: Sequence[Turn] = (),
        *,
        args: Sequence[str] = (),
        service: bool = False,
        **options: Any,
    ) -> Run:
        """opencode 2. Users get a `service`, which works on after the client has gone."""
        options["path"] = [*options.get("path", []), self.opencode2_bin]
        mode = [] if service else ["--standalone"]
        return self.opencode(prompt, turns, args=[*mode, *args], **options)

    def copilot(
        self,
        prompt: str | None,
        turns: Sequence[Turn] = (),
        *,
        resume: str = "",
        args: Sequence[str] = (),
        trust: bool = True,
        model: str = "claude-sonnet-4.5",
        **options: Any,
    ) -> Run:
        """GitHub Copilot CLI in its offline mode with your own provider, which needs no account."""
        if trust:
            config = self.home / ".copilot" / "config.json"
            if not config.exists():  # Copilot rewrites it with comments
                merge_json(config, {"trustedFolders": [str(self.project)]})
        argv = ["copilot", "--no-auto-update", "--allow-all-tools", *args]
        if resume:
            argv.append("--continue" if resume == "last" else f"--resume={resume}")
        options["env"] = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": model,
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": URL,
            "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
            **options.get("env", {}),
        }
        return self.run(
            argv + ([] if prompt is None else ["-p", prompt]), turns, tty=prompt is None, **options
        )


CODEX_CONFIG = f"""\
model_provider = "fake"
approval_policy = "never"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
features.daemon_updates = false

[model_providers.fake]
name = "fake"
base_url = "{URL}/v1"
env_key = "FAKE_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""

GEMINI_SETTINGS: Json = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "tools": {"useRipgrep": False},
}

OPENCODE_SETTINGS: Json = {
    "autoupdate": False,
    "share": "disabled",
    "enabled_providers": ["fake"],
    "provider": {
        "fake": {
            "npm": "@ai-sdk/anthropic",
            "options": {"baseURL": f"{URL}/v1", "apiKey": DUMMY_KEY},
            "models": {
                key: {"limit": {"context": 200000, "output": 32000}}
                for key in ["claude-sonnet-4-5", "gpt-5.5"]
            },
        }
    },
}
