import { spawn } from "node:child_process"
import { setTimeout as pause } from "node:timers/promises"

const HOOKS = {}
const WRITING_TOOLS = ["bash", "shell", "write", "edit", "apply_patch", "patch"]
// Version 2 runs in a service that outlives its clients. A session that is idle so long has ended.
const IDLE_MINUTES = 5
const BLIND = "continuity: this client's CONTINUITY_OFF cannot be seen, so it may be recorded."

// opencode has no timeout for plugins, and ends the turn if one throws. Any failure gives {},
// as does an event that is not in HOOKS.
const ask = (cwd, env, payload) => new Promise((resolve) => {
  const { command, timeout } = HOOKS[payload.hook_event_name]
  const input = JSON.stringify({ cwd, ...payload })
  const stdio = ["pipe", "pipe", "ignore"]
  const child = spawn("/bin/sh", ["-c", command], { cwd, env, stdio, detached: true })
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

const guarded = (hook) => async (...args) => { try { await hook(...args) } catch {} }

// One session, in either version. `show` puts a line before the person.
class Session {
  env = process.env
  advice = new Map() // after calls that failed outright, for the next request

  constructor(id, directory, show) {
    Object.assign(this, { id, directory, show: guarded(show) })
  }

  async tell(event, more) {
    const { id, isSubagent, turn, tokens, window } = this
    const reply = await ask(this.directory, this.env, {
      hook_event_name: event, session_id: id, agent_id: isSubagent ? id : "", turn_id: turn,
      tokens, window, ...more,
    })
    // Without a terminal UI nobody may answer, so this is not waited for.
    if (reply?.systemMessage) this.show(reply.systemMessage)
    return reply?.hookSpecificOutput?.additionalContext ?? ""
  }

  async start() {
    if (!this.isSubagent) await (this.briefing ??= this.tell("SessionStart"))
  }

  async prompt(turn) {
    this.turn = turn
    await this.stopping
    await this.start()
    if (!this.isSubagent) await this.tell("UserPromptSubmit")
  }

  async beforeTool(tool_name, tool_input) {
    if (WRITING_TOOLS.includes(tool_name)) await this.tell("PreToolUse", { tool_name, tool_input })
  }

  afterTool(tool_name, tool_use_id, tool_input, tool_response) {
    return this.tell("PostToolUse", { tool_name, tool_use_id, tool_input, tool_response })
  }

  afterError(tool, id, input, error) {
    if (!this.advice.has(id)) this.advice.set(id, this.afterTool(tool, id, input, { error }))
  }

  async beforeCompaction() {
    if (!this.isSubagent) await this.tell("PreCompact")
  }

  // What is added to the system prompt lasts for one request, so the briefing is added to each.
  // It never gets a message of its own: Qwen's chat template refuses a second one.
  async addedTo(system) {
    if (this.isCompacted && !this.isSubagent) {
      Object.assign(this, { isCompacted: false, tokens: 0 })
      this.briefing = this.tell("SessionStart", { source: "compact" })
    }
    const texts = [system, this.briefing, ...this.advice.values()]
    this.advice.clear()
    return (await Promise.all(texts)).filter(Boolean).join("\n\n")
  }

  stop() {
    if (!this.isSubagent) this.stopping = this.tell("Stop")
  }

  async end() {
    if (!this.briefing) return
    this.briefing = undefined
    await (this.stopping = Promise.resolve(this.stopping).then(() => this.tell("SessionEnd")))
  }
}

// Version 1.
export const Continuity = async ({ directory, client }) => {
  const sessions = new Map()
  const show = (message) =>
    client.tui.showToast({ body: { message, variant: "info", duration: 10000 } })
  const session = (id) =>
    sessions.get(id) ?? sessions.set(id, new Session(id, directory, show)).get(id)

  const hooks = {
    event: ({ event: { type, properties: { info, part, sessionID } } }) => {
      if (type === "session.idle") session(sessionID).stop()
      if (type.startsWith("session.") && info?.parentID) session(info.id).isSubagent = true
      if (type === "session.compacted") session(sessionID).isCompacted = true
      if (type === "message.updated" && info.tokens?.total && !info.summary) {
        session(info.sessionID).tokens = info.tokens.total
      }
      if (type === "message.part.updated" && part.state?.status === "error") {
        const { tool, callID, state: { input, error } } = part
        session(part.sessionID).afterError(tool, callID, input, error)
      }
    },
    "chat.message": ({ sessionID }, { message }) => session(sessionID).prompt(message.id),
    "experimental.chat.system.transform": async ({ sessionID, model }, { system }) => {
      session(sessionID).window = model?.limit?.context
      const text = await session(sessionID).addedTo(system[0])
      if (text) system[0] = text
    },
    "shell.env": ({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID
    },
    "tool.execute.before": ({ tool, sessionID }, { args }) =>
      session(sessionID).beforeTool(tool, args),
    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      const output = result.output ?? result.content, metadata = { exit: result.metadata?.exit }
      const text = await session(sessionID).afterTool(tool, callID, args, { output, metadata })
      if (text && typeof result.output === "string") result.output += `\n\n${text}`
      else if (text) result.content.push({ type: "text", text })
    },
    "experimental.session.compacting": ({ sessionID }) => session(sessionID).beforeCompaction(),
    dispose: () => Promise.all([...sessions.values()].map((own) => own.end())),
  }
  return Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, guarded(hook)]))
}

// The service has the environment of whichever client started it, but CONTINUITY_OFF must count
// for just the session of the client that has it. Only a session's shells get that client's
// environment, so we ask for a shell and refuse it as it is about to start. Nothing runs.
// The reader gives nothing if that fails.
const environmentReader = async (ctx) => {
  const seen = new Map()
  await ctx.shell.hook("create.before", ({ command, env }) => {
    if (!seen.has(command)) return
    seen.set(command, { ...env })
    throw new Error("continuity needed only the environment")
  })
  return async (sessionID, messageID) => {
    const command = `: continuity ${sessionID}`
    seen.set(command, undefined)
    await guarded(async () => {
      const shell = (await ctx.tool.list()).find(({ id }) => id === "shell")
      const signal = AbortSignal.timeout(3000)
      const call = { sessionID, messageID, agent: "build", id: command, signal, progress() {} }
      await Promise.race([shell.execute({ command }, call), pause(3000)])
    })()
    const env = seen.get(command)
    seen.delete(command)
    return env && withOurVariablesOf(env)
  }
}

const withOurVariablesOf = (env) => {
  const isOurs = ([name]) => name.startsWith("CONTINUITY_")
  const services = Object.entries(process.env).filter((variable) => !isOurs(variable))
  return Object.fromEntries([...services, ...Object.entries(env).filter(isOurs)])
}

// Version 2.
const setup = async (ctx) => {
  const sessions = new Map()
  const environmentOf = await environmentReader(ctx)
  const open = async (sessionID) => {
    const own = new Session(sessionID, ctx.location.directory, (line) => own.lines.add(line))
    // A session that is off was noted so at its first prompt, before any that the service resumes.
    Object.assign(own, { env: withOurVariablesOf({}), lines: new Set(), subagents: [] })
    const { parentID } = await ctx.session.get({ sessionID })
    if (parentID) {
      const parent = await session(parentID)
      parent.subagents.push(Object.assign(own, { isSubagent: true, env: parent.env }))
    }
    return own
  }
  const session = (id) => sessions.get(id) ?? sessions.set(id, open(id)).get(id)
  const on = (source, name, hook) => source.hook(name, guarded(async (event) => {
    const own = await session(event.sessionID), wasIdle = !own.isBusy
    own.isBusy = true
    await hook(own, event, wasIdle)
  }))
  const endIfIdle = (own) => [own, ...own.subagents].some(({ isBusy }) => isBusy) || own.end()
  // A row with no text is shown to the person, and not sent to the model. In mid-turn it would
  // make the model take another step, so lines wait until a prompt begins a turn.
  const showLines = async ({ id: sessionID, lines }) => {
    const description = [...lines].join(" "), metadata = { source: "continuity" }
    lines.clear()
    if (!description) return
    await ctx.session.synthetic({ sessionID, text: "", description, resume: false, metadata })
  }

  await on(ctx.session, "prompt", async (own, { messageID }, wasIdle) => {
    if (own.isSubagent) return own.prompt(messageID)
    const env = await environmentOf(own.id, messageID)
    if (!env) own.lines.add(BLIND)
    own.env = env ?? process.env
    await own.prompt(messageID)
    if (wasIdle) await Promise.race([showLines(own), pause(3000)])
  })
  await on(ctx.session, "context", async (own, { model, system }) => {
    // The news of a compaction may come a moment after the next request has begun.
    if (own.compaction) await Promise.race([own.compaction.promise, pause(1000)])
    own.compaction = undefined
    await own.start() // after a crash, the service takes a turn up again with no prompt
    system[0].text = await own.addedTo(system[0].text)
    const isInUse = ({ id, providerID }) => id === model.id && providerID === model.providerID
    own.window = (await ctx.model.list()).data.find(isInUse).limit.context
  })
  await on(ctx.session, "compaction", (own) => {
    own.compaction = Promise.withResolvers()
    return own.beforeCompaction()
  })
  await on(ctx.tool, "execute.before", (own, { tool, input }) => own.beforeTool(tool, input))
  await on(ctx.tool, "execute.after", async (own, { tool, id, input, result, error }) => {
    if (!result) return own.afterError(tool, id, input, error.message)
    const { exit, timeout, status } = result.metadata ?? {}
    const response = { output: result.content, metadata: { exit, timeout, status } }
    const text = await own.afterTool(tool, id, input, response)
    if (text) result.content.push({ type: "text", text })
  })

  const see = guarded(async ({ type, data: { sessionID, tokens } }) => {
    const own = await sessions.get(sessionID) // the events of every project come here
    if (!own) return
    if (type === "session.compaction.ended") {
      own.isCompacted = true
      own.compaction?.resolve()
    }
    if (type === "session.step.ended") {
      own.tokens = tokens.input + tokens.output + tokens.cache.read + tokens.cache.write
    }
    if (/^session\.execution\.(succeeded|failed|interrupted)$/.test(type)) {
      own.isBusy = false
      own.stop()
      clearTimeout(own.idling)
      own.idling = setTimeout(endIfIdle, IDLE_MINUTES * 60_000, own).unref()
    }
  })
  guarded(async () => { for await (const event of ctx.event.subscribe()) await see(event) })()
  return () => Promise.all([...sessions.values()].map(guarded(async (own) => (await own).end())))
}

// Version 2 takes only an object. Early versions of 1 call every export, and crash on an object.
const isVersion1 = process.execArgv.some((flag) => flag.startsWith("--user-agent=opencode/1."))
export default isVersion1 ? Continuity : { id: "continuity", server: Continuity, setup }
