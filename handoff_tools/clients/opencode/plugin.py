"""The plugin that stands in for command hooks. The whole file is ours."""

import json
import re
from collections.abc import Sequence

from handoff_tools.clients.base import generated
from handoff_tools.clients.base.hook_settings import HookFile
from handoff_tools.system.errors import ContinuityError

_COMMENT = "// {}\n"
_CODE = r"""
// opencode has no timeout for plugins, and ends the turn if one throws. Any failure gives {},
// as does an event that is not in HOOKS.
const ask = (cwd, payload) => new Promise((resolve) => {
  const { command, timeout } = HOOKS[payload.hook_event_name]
  const input = JSON.stringify({ cwd, ...payload })
  const stdio = ["pipe", "pipe", "ignore"]
  const child = spawn("/bin/sh", ["-c", command], { cwd, stdio, detached: true })
  let output = ""
  const timer = setTimeout(() => {
    try { process.kill(-child.pid, "SIGKILL") } catch {}
    resolve("")
  }, timeout * 1000)
  const finish = () => { clearTimeout(timer); resolve(output) }
  child.on("error", finish).on("close", finish)
  child.stdout.setEncoding("utf8").on("data", (chunk) => { output += chunk })
  child.stdin.on("error", () => {}).end(input)
}).then((output) => JSON.parse(output)).catch(() => ({}))

export const Continuity = async ({ directory, client }) => {
  const sessions = new Map()
  const session = (id) => sessions.get(id) ?? sessions.set(id, { id, failed: new Map() }).get(id)
  // Without its terminal UI, nobody answers for a toast, so it is not waited for.
  const show = async (message) =>
    client.tui.showToast({ body: { message, variant: "info", duration: 10000 } })
  const tell = async (event, { id, isSubagent, turn, tokens, window }, more) => {
    const reply = await ask(directory, {
      hook_event_name: event, session_id: id, agent_id: isSubagent ? id : "", turn_id: turn,
      tokens, window, ...more,
    })
    if (reply?.systemMessage) show(reply.systemMessage).catch(() => {})
    return reply?.hookSpecificOutput?.additionalContext ?? ""
  }
  const report = (id, tool_name, tool_use_id, tool_input, tool_response) =>
    tell("PostToolUse", session(id), { tool_name, tool_use_id, tool_input, tool_response })

  const hooks = {
    event: ({ event: { type, properties: { info, part, sessionID } } }) => {
      if (type === "session.idle" && !session(sessionID).isSubagent) {
        session(sessionID).stopping = tell("Stop", session(sessionID))
      }
      if (type.startsWith("session.") && info?.parentID) session(info.id).isSubagent = true
      if (type === "session.compacted") Object.assign(session(sessionID), { isCompacted: true })
      if (type === "message.updated" && info.tokens?.total && !info.summary) {
        session(info.sessionID).tokens = info.tokens.total
      }
      // No hook follows a call that fails outright, so its advice goes with the next request.
      if (type === "message.part.updated" && part.state?.status === "error") {
        const { sessionID: id, tool, callID, state: { input, error } } = part
        const { failed } = session(id)
        if (!failed.has(callID)) failed.set(callID, report(id, tool, callID, input, { error }))
      }
    },
    "chat.message": async ({ sessionID }, { message }) => {
      const own = session(sessionID), isFirst = !own.turn
      own.turn = message.id
      if (own.isSubagent) return
      if (isFirst) own.briefing = await tell("SessionStart", own)
      await own.stopping
      await tell("UserPromptSubmit", own)
    },
    // What is added here lasts for one request, so the briefing is added to each.
    "experimental.chat.system.transform": async ({ sessionID, model }, { system }) => {
      const own = session(sessionID)
      own.window = model?.limit?.context
      if (own.isCompacted && !own.isSubagent) {
        Object.assign(own, { isCompacted: false, tokens: 0 })
        own.briefing = await tell("SessionStart", own, { source: "compact" })
      }
      const advice = [...own.failed.values()]
      own.failed.clear()
      const texts = [own.briefing, ...await Promise.all(advice)].filter(Boolean)
      // Each item becomes a message of its own, and Qwen's chat template refuses a second one.
      if (texts.length) system[0] = [system[0], ...texts].filter(Boolean).join("\n\n")
    },
    "shell.env": ({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (!["bash", "write", "edit", "apply_patch"].includes(tool)) return
      await tell("PreToolUse", session(sessionID), { tool_name: tool, tool_input: args })
    },
    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      const output = result.output ?? result.content, metadata = { exit: result.metadata?.exit }
      const text = await report(sessionID, tool, callID, args, { output, metadata })
      if (text && typeof result.output === "string") result.output += `\n\n${text}`
      else if (text) result.content.push({ type: "text", text })
    },
    "experimental.session.compacting": async ({ sessionID }) => {
      if (!session(sessionID).isSubagent) await tell("PreCompact", session(sessionID))
    },
    dispose: () => Promise.all([...sessions.values()]
      .filter((own) => own.turn && !own.isSubagent)
      .map(async (own) => { await own.stopping; await tell("SessionEnd", own) })),
  }
  const guarded = (hook) => async (...args) => { try { await hook(...args) } catch {} }
  return Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, guarded(hook)]))
}
"""


class Plugin(HookFile):
    """One line of it is JSON, and says what to run at each event."""

    is_shared = False

    def commands(self, text: str) -> dict[str, str]:
        line = re.search(r"(?m)^const HOOKS = (\{.*\})\s*$", text)
        hooks = json.loads(line[1]) if line else {}
        return {e: str(hook.get("command")) for e, hook in hooks.items() if isinstance(hook, dict)}

    def containers(self, text: str) -> list[str]:
        return []

    def with_hooks(self, text: str, command: str, had: Sequence[str] = ()) -> str:
        self.without_hooks(text)
        hooks = {e: {"command": command, "timeout": limit} for e, limit in self._timeouts.items()}
        code = 'import { spawn } from "node:child_process"\n\n'
        code += f"const HOOKS = {json.dumps(hooks)}\n{_CODE}"
        return generated.notice_for(code, _COMMENT) + code

    def without_hooks(self, text: str, had: Sequence[str] = ()) -> str:
        if text and not generated.is_unedited(text.replace("\r\n", "\n"), _COMMENT):
            raise ContinuityError(
                "opencode's plugins/continuity.js has been edited, or is not ours, so it was not "
                "changed. Move it away, then run again."
            )
        return ""
