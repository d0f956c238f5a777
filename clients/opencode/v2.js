/** opencode 2. */

import { textOf } from "../node/glue.js";
import { RECALL_TOOL } from "../node/index.js";
import { Sessions } from "./sessions.js";

/**
 * @import { Message } from "../node/conversation.js"
 * @import { ModelRequest, ToolEvent, V2 } from "./host.js"
 */

const NOTICE = "(dcp-server showed the user a notice.)";
const SCRIPT_TOOL = "execute";
const REMEMBERED_REQUESTS = 32;

/**
 * @param {V2} host
 * @param {import("../node/index.js").DcpClient} client
 */
export async function setUp(host, client) {
  const sessions = new Sessions(client, (sessionID) => (text) => void show(host, sessionID, text));
  /** @type {Map<string, ModelRequest>} The latest request of the most recent sessions. */
  const requests = new Map();

  await host.session.hook("context", async (event) => {
    const { sessionID, model, tools } = event;
    const messages = withoutNotices(event.messages);
    requests.delete(sessionID);
    requests.set(sessionID, { sessionID, model, tools, messages });
    for (const old of [...requests.keys()].slice(0, -REMEMBERED_REQUESTS)) requests.delete(old);
    const conversation = sessions.get(sessionID);
    conversation.turnId = messages.findLast(({ role }) => role === "user")?.id;
    event.messages = (await conversation.pruned(messages)) ?? messages;
  });

  // opencode keeps its tail only as text, with each result cut short, so the tail is archived and read as well.
  await host.session.hook("compaction", async (event) => {
    const messages = await withAuthors(host, event.sessionID, event.messages);
    const summary = await sessions.get(event.sessionID).checkpoint(messages, []);
    if (summary) event.result = { summary };
    requests.delete(event.sessionID);
  });

  await watchTools(host, sessions, (sessionID) => RECALL_TOOL.name in (requests.get(sessionID)?.tools ?? {}));

  await host.tool.transform((tools) =>
    tools.add({
      name: RECALL_TOOL.name,
      description: RECALL_TOOL.description,
      input: RECALL_TOOL.parameters,
      options: { codemode: false },
      execute: async (args, { sessionID }) => ({ content: await sessions.get(sessionID).recall(args) }),
    }),
  );

  await host.command.transform((commands) =>
    commands.add({
      name: "dcp",
      description: "Context compaction: status, preview, compact, prune, restore, recall, set, help",
      execute: ({ sessionID, prompt }) =>
        sessions.get(sessionID).command(prompt.text, {
          messages: () => requests.get(sessionID)?.messages,
          limits: () => limitsOf(host, requests.get(sessionID)?.model),
          compact: () => host.session.compact({ sessionID }),
        }),
    }),
  );

  const stopped = new AbortController();
  (async () => {
    for await (const { type, data } of host.event.subscribe({ signal: stopped.signal })) {
      if (type !== "session.deleted") continue;
      requests.delete(data.sessionID);
      await sessions.delete(data.sessionID);
    }
  })().catch((error) => stopped.signal.aborted || console.error(error));

  return () => {
    stopped.abort();
    return client.close();
  };
}

/**
 * Guards and trims the model's own calls. A script's calls need their whole results, and may poll.
 *
 * @param {V2} host
 * @param {Sessions} sessions
 * @param {(sessionID: string) => boolean} canRecall
 */
async function watchTools(host, sessions, canRecall) {
  // Before `codemode` was added to the event, a script's calls could only be told by having the script's id.
  const scripts = new Set();
  const keyOf = (/** @type {ToolEvent} */ event) => `${event.messageID} ${event.id}`;
  const isScripted = (/** @type {ToolEvent} */ event) =>
    event.codemode ?? (event.tool !== SCRIPT_TOOL && scripts.has(keyOf(event)));
  const callOf = (/** @type {ToolEvent} */ { id, tool, input }) => ({ id, name: tool, arguments: input });

  await host.tool.hook("execute.before", async (event) => {
    if (isScripted(event)) return;
    const denial = await sessions.get(event.sessionID).denial(callOf(event));
    if (denial) throw new Error(denial);
    if (event.tool === SCRIPT_TOOL) scripts.add(keyOf(event));
  });

  await host.tool.hook("execute.after", async (event) => {
    if (isScripted(event)) return;
    scripts.delete(keyOf(event));
    const { sessionID, error, result } = event;
    const given = error?.message ?? result?.content ?? JSON.stringify(result?.output ?? null);
    const fresh = { content: typeof given === "string" ? [{ type: "text", text: given }] : given, isError: !!error };
    const content = await sessions.get(sessionID).observed(callOf(event), fresh, canRecall(sessionID));
    if (!content) return;
    if (error) error.message = textOf(content);
    else event.result = { ...result, content };
  });
}

/**
 * A plugin can show text only as a message. One that came in mid-turn would cost a model request, so it waits.
 *
 * @param {V2} host
 * @param {string} sessionID
 * @param {string} text
 */
async function show(host, sessionID, text) {
  try {
    await host.session.wait({ sessionID });
    await host.session.synthetic({ sessionID, text: NOTICE, description: text, resume: false });
  } catch {
    console.error(text);
  }
}

/** @param {Message[]} messages */
function withoutNotices(messages) {
  // A last one stays, since providers refuse a request that ends with the assistant.
  return messages.filter((message, at) => at === messages.length - 1 || !isNotice(message));
}

/** @param {Message} message */
function isNotice({ role, content }) {
  return role === "user" && content.length === 1 && content[0].text === NOTICE;
}

/**
 * Marks what stands in the user's role but was written by opencode or, in a subagent, by another agent.
 *
 * @param {V2} host
 * @param {string} sessionID
 * @param {Message[]} messages
 */
async function withAuthors(host, sessionID, messages) {
  const [session, stored] = await Promise.all([host.session.get({ sessionID }), host.session.context({ sessionID })]);
  const types = new Map(stored.map(({ id, type }) => [id, type]));
  return messages
    .filter((message) => !isNotice(message))
    .map((message) => {
      const type = types.get(message.id) ?? "";
      if (type === "user" && session.parentID) return { ...message, dcpDelegated: true };
      const isAdded = ["synthetic", "skill", "location-switched"].includes(type);
      return isAdded ? { ...message, metadata: { ...message.metadata, synthetic: true } } : message;
    });
}

/**
 * @param {V2} host
 * @param {ModelRequest["model"] | undefined} used
 */
async function limitsOf(host, used) {
  const { data } = await host.model.list();
  const model = data.find(({ providerID, id }) => providerID === used?.providerID && id === used.id);
  if (!model?.limit.context) throw new Error("opencode does not know this model's context window.");
  return { contextWindow: model.limit.context, retainTokens: 0 };
}
