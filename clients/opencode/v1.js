/** opencode 1: pruning, recall and the loop guard. Its plugins cannot supply a summary. */

import { textOf } from "../node/glue.js";
import { RECALL_TOOL } from "../node/index.js";
import { Sessions } from "./sessions.js";

/**
 * @param {import("./host.js").V1} host
 * @param {import("../node/index.js").DcpClient} client
 * @returns {import("./host.js").V1Hooks}
 */
export function hooksOf(host, client) {
  const sessions = new Sessions(client, () => (message, variant) => {
    host.client.tui.showToast({ body: { message, variant } }).catch(() => console.error(message));
  });
  return {
    dispose: () => client.close(),

    async event({ event }) {
      if (event.type === "session.deleted") await sessions.delete(event.properties.info.id);
    },

    async "experimental.chat.messages.transform"(_, { messages }) {
      if (!messages[0]) return;
      const conversation = sessions.get(messages[0].info.sessionID);
      conversation.turnId = messages.findLast(({ info }) => info.role === "user")?.info.id;
      const pruned = await conversation.pruned(messages);
      if (pruned) messages.splice(0, messages.length, ...pruned);
    },

    async "tool.execute.before"({ sessionID, callID, tool }, { args }) {
      const denial = await sessions.get(sessionID).denial({ id: callID, name: tool, arguments: args });
      if (denial) throw new Error(denial);
    },

    // Nothing is trimmed, since no hook says whether this agent has the recall tool.
    async "tool.execute.after"({ sessionID, callID, tool, args }, result) {
      if (typeof result?.output !== "string") return; // an MCP tool's, or a failed subtask's
      const fresh = { content: [{ type: "text", text: result.output }], isError: false };
      const content = await sessions.get(sessionID).observed({ id: callID, name: tool, arguments: args }, fresh, false);
      if (content) result.output = textOf(content);
    },

    tool: {
      [RECALL_TOOL.name]: {
        description: RECALL_TOOL.description,
        args: RECALL_TOOL.parameters.properties,
        execute: (args, { sessionID }) => sessions.get(sessionID).recall(args),
      },
    },

    // Left alone, opencode marks every argument as required.
    async "tool.definition"({ toolID }, definition) {
      if (toolID === RECALL_TOOL.name) definition.jsonSchema = RECALL_TOOL.parameters;
    },
  };
}
