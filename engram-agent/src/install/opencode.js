// Written by `engram install`, which replaces or removes this file. Delete this line to keep your edits.
//
// OpenCode has no command hooks, so this plugin calls `engram hook` at the same moments.

import { execFile } from "node:child_process";

/** @type {Record<string, string[]>} The command line of each hook. */
const COMMANDS = {};
const TIMEOUT_MILLISECONDS = 10000;

/** @typedef {{ additionalContext?: string, reason?: string }} Answer */
/** @typedef {{ type: string, text?: string, synthetic?: boolean }} Part */
/** @typedef {{ prompt(request: object): Promise<unknown>, get(request: object): Promise<{ data?: { parentID?: string } }> }} Sessions */

/**
 * Runs a hook. A failure gives an empty answer, since an error would stop the agent.
 * @param {string} hook
 * @param {object} payload
 * @returns {Promise<Answer>}
 */
function call(hook, payload) {
  const [program, ...options] = COMMANDS[hook];
  return new Promise((resolve) => {
    const child = execFile(program, options, { timeout: TIMEOUT_MILLISECONDS }, (_, output) => resolve(output));
    child.stdin?.on("error", () => resolve(""));
    child.stdin?.end(JSON.stringify(payload));
  })
    .then(JSON.parse)
    .catch(() => ({}));
}

/** @param {{ directory: string, client: { session: Sessions } }} context */
export const Engram = async ({ directory, client }) => {
  /** @type {Map<string, Promise<Answer>>} */
  const briefings = new Map();
  /** @type {Set<string>} The sessions whose turn must be let end, since it was prolonged or cut off. */
  const prolonged = new Set();
  /** @type {Promise<void> | undefined} */
  let stopping;

  /** @type {(hook: string, session: string, fields: object) => Promise<Answer>} */
  const ask = (hook, session, fields) => call(hook, { session_id: session, cwd: directory, ...fields });

  /** @param {string} session */
  function brief(session) {
    const briefing = briefings.get(session) ?? ask("start", session, { source: "startup" });
    briefings.set(session, briefing);
    return briefing;
  }

  /** @param {string} session */
  async function stop(session) {
    const path = { id: session };
    const isSubagent = (await client.session.get({ path })).data?.parentID !== undefined;
    const { reason } = await ask("stop", session, { stop_hook_active: prolonged.has(session) || isSubagent });
    if (reason) {
      prolonged.add(session);
      await client.session.prompt({ path, body: { parts: [{ type: "text", text: reason, synthetic: true }] } });
    }
  }

  return {
    // `opencode run` ends as soon as the session is idle, which would cut the stop hook off.
    dispose: async () => stopping,

    /** @type {(input: { sessionID?: string }, output: { system: string[] }) => Promise<void>} */
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      const briefing = sessionID && (await brief(sessionID)).additionalContext;
      if (briefing) {
        output.system.push(briefing);
      }
    },

    /** @type {(input: { sessionID: string }, output: { parts: (Part & { id: string })[] }) => Promise<void>} */
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.find((part) => part.type === "text" && !part.synthetic);
      if (!typed) {
        return;
      }
      prolonged.delete(sessionID);
      await brief(sessionID);
      const { additionalContext } = await ask("prompt", sessionID, { prompt: typed.text });
      if (additionalContext) {
        parts.push({ ...typed, id: `${typed.id}engram`, text: additionalContext, synthetic: true });
      }
    },

    /** @type {(input: { tool: string, sessionID: string, args: object }, output: { output?: string, metadata?: { exit?: number } }) => Promise<void>} */
    "tool.execute.after": async ({ tool, sessionID, args }, output) => {
      const error = output?.metadata?.exit ? output.output : undefined;
      const { additionalContext } = await ask("tool", sessionID, { tool_name: tool, tool_input: args, error });
      if (additionalContext) {
        output.output += `\n\n${additionalContext}`;
      }
    },

    /** @type {(input: { event: { type: string, properties: { sessionID: string } } }) => Promise<void>} */
    event: async ({ event }) => {
      const session = event.properties?.sessionID;
      if (event.type === "session.compacted") {
        briefings.set(session, ask("start", session, { source: "compact" }));
      } else if (event.type === "session.error") {
        prolonged.add(session);
      } else if (event.type === "session.idle") {
        stopping = stop(session).catch(() => undefined);
      }
    },
  };
};
