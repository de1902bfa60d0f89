// parley's plugin for OpenCode, written by `parley init`. It hands OpenCode's
// events to `parley hook`, and listens on a private socket for wake-ups.
import { execFile } from "node:child_process"
import { mkdtempSync, realpathSync, rmSync } from "node:fs"
import { createServer } from "node:net"
import { tmpdir } from "node:os"
import { join, resolve as absolute } from "node:path"
import { createInterface } from "node:readline"

const program = "PARLEY_PROGRAM"
const secrets = "PARLEY_SECRETS" // the directory of the phone's token

const real = (path) => {
  try {
    return realpathSync(path)
  } catch {
    return path // It need not exist.
  }
}

// A rule in the settings would lose to any later one that allows more, so the plugin refuses these calls.
const reachesSecrets = (directory, { filePath, path, workdir, command }) => {
  const isInside = (named) => typeof named === "string" && (real(absolute(directory, named)) + "/").startsWith(real(secrets.dir) + "/")
  return [filePath, path, workdir].some(isInside) || String(command).includes(secrets.mention)
}

export const Parley = async ({ client, directory }) => {
  const subagents = new Map() // the session that each one works for
  const rootOf = (id) => subagents.get(id) ?? id
  const lastWords = new Map()
  const turns = new Map() // the first message of each running turn
  const failed = new Map() // the error of each session whose turn was refused or interrupted
  const retrying = new Set() // sessions that wait to repeat a request
  const unfinished = new Set() // messages that a model is writing; a fork's copies never are
  // A turn that parley starts keeps the agent and model of the one before, so
  // that it never takes a session out of plan mode.
  const settings = new Map()
  const prompt = (id, text) =>
    client.session.promptAsync({ path: { id }, body: { ...settings.get(id), parts: [{ type: "text", text }] } })

  const folder = mkdtempSync(join(tmpdir(), "parley-"))
  const channel = join(folder, "wake")
  const server = createServer((socket) => {
    socket.on("error", () => {})
    createInterface({ input: socket }).on("line", async (line) => {
      try {
        const { session, text } = JSON.parse(line)
        await prompt(session, text)
      } catch {} // The sender waits for the hook, and reports its silence.
    })
  })
  server.on("error", () => {}).listen(channel).unref()
  const dispose = () => rmSync(folder, { recursive: true, force: true })
  process.on("exit", dispose)

  // With a signal, the hook may wait beside a dialog until that signal ends it.
  const run = (event, payload, signal) => new Promise((resolve) => {
    const args = ["hook", "opencode", event, ...(signal ? ["--wait"] : [])]
    const child = execFile(program, args, signal ? { signal } : { timeout: 10000 }, (_, out) => resolve(JSON.parse(out || '""')))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify({ dir: directory, channel, ...payload }))
  })

  // One at a time, so that the hub hears of events in their order.
  let last = Promise.resolve()
  const hook = (event, session, text, details) => {
    const payload = { session, turn: turns.get(session), text, subagent: subagents.has(session), ...details }
    return (last = last.then(() => run(event, payload)).catch(() => ""))
  }

  // A dialog's hook waits outside that queue, and prints the reply if a person answers through parley.
  const inputs = new Map() // the arguments of each running call, by its session
  const dialogs = new Map() // what ends each waiting hook
  const aboutDialog = (id, request) => ({ session: rootOf(id), subagent: subagents.has(id), request })
  const ask = async ({ id, sessionID, permission, patterns, metadata, tool }) => {
    const waiting = new AbortController()
    dialogs.set(id, waiting)
    await last
    if (waiting.signal.aborted) return
    const request = { id, permission, patterns, metadata, input: inputs.get(sessionID)?.get(tool?.callID) }
    const response = await run("permission.asked", aboutDialog(sessionID, request), waiting.signal)
    if (response) await client.postSessionIdPermissionsPermissionId({ path: { id: sessionID, permissionID: id }, body: { response } })
  }
  const replied = ({ requestID: id, sessionID, reply }) => {
    dialogs.get(id)?.abort()
    dialogs.delete(id)
    return hook("permission.replied", rootOf(sessionID), undefined, aboutDialog(sessionID, { id, reply }))
  }

  // Counts have a queue of their own, so that no tool call waits for one.
  let counted = Promise.resolve()
  const count = ({ id, sessionID, time, tokens, cost }) => {
    if (!time.completed) return unfinished.add(id)
    if (!unfinished.delete(id)) return
    const payload = { session: rootOf(sessionID), message: { id, tokens, cost } }
    counted = counted.then(() => run("message.completed", payload)).catch(() => {})
  }

  return {
    dispose: async () => {
      dispose()
      await counted
    },
    "shell.env": async ({ sessionID }, output) => {
      if (sessionID) output.env.PARLEY_OPENCODE_SESSION = sessionID
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      failed.delete(sessionID)
      if (!turns.has(sessionID)) turns.set(sessionID, message.id)
      settings.set(sessionID, { agent: message.agent, model: message.model })
      const own = parts.findLast((part) => part.type === "text" && !part.synthetic)
      const said = await hook("chat.message", sessionID, own?.text)
      if (said) parts.push({ id: parts.at(-1).id + "p", sessionID, messageID: message.id, type: "text", text: said, synthetic: true })
    },
    "tool.execute.before": async ({ sessionID, callID }, { args }) => {
      if (reachesSecrets(directory, args ?? {})) throw new Error(secrets.denial)
      inputs.set(sessionID, (inputs.get(sessionID) ?? new Map()).set(callID, args))
    },
    "tool.execute.after": async ({ sessionID, callID }, output) => {
      inputs.get(sessionID)?.delete(callID)
      if (typeof output.output !== "string") return
      const said = await hook("tool.execute.after", sessionID)
      if (said) output.output += "\n\n" + said
    },
    "experimental.text.complete": async ({ sessionID }, { text }) => {
      failed.delete(sessionID)
      lastWords.set(sessionID, text)
    },
    event: async ({ event: { type, properties: p } }) => {
      if (type === "session.created" && p.info.parentID) subagents.set(p.info.id, rootOf(p.info.parentID))
      if (type === "message.updated" && p.info.role === "assistant") count(p.info)
      if (type === "session.status" && p.status.type === "retry") {
        retrying.add(p.sessionID)
        await hook("session.retry", rootOf(p.sessionID), undefined, { retry: p.status })
      }
      if (type === "message.part.updated" && p.part.type === "step-start" && retrying.delete(p.part.sessionID)) {
        await hook("session.recovered", rootOf(p.part.sessionID))
      }
      if (type === "permission.asked") await ask(p).catch(() => {})
      if (type === "permission.replied") await replied(p)
      if (type === "session.compacted") await hook(type, p.sessionID)
      if (type === "question.asked") await hook(type, p.sessionID, p.questions[0]?.question)
      if (type === "question.replied" || type === "question.rejected") await hook("question.replied", p.sessionID)
      if (type === "session.error") failed.set(p.sessionID, p.error)
      if (type === "session.idle") {
        const neverRecovered = retrying.delete(p.sessionID) // Escape between two tries raises no error.
        last = last.then(() => counted) // Whoever hears that the turn has ended finds its tokens.
        const event = failed.has(p.sessionID) || neverRecovered ? "session.error" : type
        const ended = hook(event, p.sessionID, lastWords.get(p.sessionID), { error: failed.get(p.sessionID) })
        const turn = turns.get(p.sessionID)
        turns.delete(p.sessionID)
        inputs.delete(p.sessionID)
        lastWords.delete(p.sessionID)
        const said = await ended
        if (said) {
          turns.set(p.sessionID, turn) // It was held back, and goes on.
          await prompt(p.sessionID, said)
        }
      }
    },
  }
}
