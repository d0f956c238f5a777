/** What pi and opencode share: hosts that keep the original messages and let a plugin edit each request. */

import { messageOf } from "./errors.js";
import { applyEdits, recall, textOf, warnOnce, withText } from "./glue.js";

/**
 * @import { DcpClient } from "./client.js"
 * @import { Block } from "./glue.js"
 * @import { HostAction, ToolCall } from "./protocol.js"
 *
 * @typedef {Record<string, any>} Message
 * @typedef {(text: string, level: "info" | "warning" | "error") => void} Tell Shows the user a text.
 *
 * @typedef {object} Controls What `/dcp` needs from the host.
 * @property {() => Message[] | undefined} messages The originals, if they are known.
 * @property {() => Promise<{contextWindow: number, retainTokens: number}>} limits
 * @property {() => Promise<unknown>} compact Runs the host's compaction, which asks for the checkpoint.
 */

const CARRIES_ON = "The conversation goes on without it.";

/** No method but `recall` throws: the user is told why, and the host goes on as it would without us. */
export class HostedConversation {
  /** @type {string | number | undefined} Names the user's turn, for the loop guard. */
  turnId;
  #client;
  #scope;
  #tell;
  #warn;
  /** @type {Map<ToolCall["id"], string>} */
  #reminders = new Map();

  /**
   * @param {DcpClient} client
   * @param {"pi" | "opencode"} dialect
   * @param {string} conversationId
   * @param {Tell} tell
   */
  constructor(client, dialect, conversationId, tell) {
    this.#client = client;
    this.#scope = { dialect, conversationId };
    this.#tell = tell;
    this.#warn = warnOnce((text) => tell(text, "warning"));
  }

  get id() {
    return this.#scope.conversationId;
  }

  /**
   * The messages to send in place of the originals, if any differ.
   *
   * @param {Message[]} messages
   * @param {AbortSignal} [signal]
   */
  pruned(messages, signal) {
    return this.#attempt(CARRIES_ON, signal, async () => {
      const { edits } = await this.#client.request("compaction/prune", { ...this.#scope, messages }, { signal });
      return edits.length ? applyEdits(messages, edits) : undefined;
    });
  }

  /**
   * @param {Message[]} messages The span, with the previous summary.
   * @param {Message[]} retained
   * @param {AbortSignal} [signal]
   */
  checkpoint(messages, retained, signal) {
    return this.#attempt("The host's own compaction runs instead.", signal, async () => {
      const params = { ...this.#scope, messages, retained };
      const { summary, report } = await this.#client.request("compaction/summarize", params, { signal });
      this.#tell([report.text.split("\n")[0], ...(report.warnings ?? [])].join("\n"), "info");
      return textOf(summary);
    });
  }

  /**
   * Why the call must not run, if so. A reminder waits for the call's result.
   *
   * @param {ToolCall} call
   */
  denial(call) {
    return this.#attempt(CARRIES_ON, undefined, async () => {
      const params = { conversationId: this.id, call, turnId: this.turnId };
      const { action, text } = await this.#client.request("dcp/guard", params);
      if (action === "remind" && text) this.#reminders.set(call.id, text);
      return action === "deny" ? text : undefined;
    });
  }

  /**
   * The content that replaces a fresh result's, if it was trimmed or has a reminder.
   *
   * @param {ToolCall} call
   * @param {{content: readonly Block[], isError: boolean}} result
   * @param {boolean} canRecall A model without the recall tool could never see what was trimmed.
   * @returns {Promise<Block[] | undefined>}
   */
  async observed(call, { content, isError }, canRecall) {
    const params = {
      conversationId: this.id,
      call,
      result: { text: textOf(content), isError },
      settings: canRecall ? undefined : { enablePruning: false },
    };
    const observation = await this.#attempt(CARRIES_ON, undefined, () =>
      this.#client.request("compaction/observe", params),
    );
    const trimmed = observation?.text;
    const reminder = this.#reminders.get(call.id);
    this.#reminders.delete(call.id);
    if (!trimmed && !reminder) return undefined;
    const kept = trimmed ? withText(content, trimmed) : content;
    return reminder ? [...kept, { type: "text", text: reminder }] : [...kept];
  }

  /** @param {Parameters<typeof recall>[2]} args */
  recall(args) {
    return recall(this.#client, this.id, args);
  }

  forget() {
    return this.#attempt(
      `To delete what it archived, run: dcp-server forget --conversation ${this.id}`,
      undefined,
      () => this.#client.request("dcp/forget", { conversationId: this.id }),
    );
  }

  /**
   * Runs `/dcp TEXT` and shows the answer.
   *
   * @param {string} text
   * @param {Controls} host
   */
  async command(text, host) {
    try {
      const answer = await this.#client.command(text, this.id);
      if (answer.action?.kind === "compact") await host.compact();
      else {
        const outcome = answer.action && (await this.#carryOut(answer.action, host));
        this.#tell(outcome ?? answer.text, answer.isError ? "error" : "info");
      }
    } catch (error) {
      this.#tell(messageOf(error), "error");
    }
  }

  /**
   * The server remembers its edits, so the next request gets them without their being applied here.
   *
   * @param {HostAction} action
   * @param {Controls} host
   */
  async #carryOut({ kind, params }, host) {
    const messages = host.messages();
    if (!messages) throw new Error("The host has not shown this conversation yet. Send a message first.");
    const history = { ...this.#scope, messages };
    switch (kind) {
      case "prune":
        return (await this.#client.request("compaction/prune", { ...history, ...params })).report.text;
      case "preview": {
        const { contextWindow, retainTokens } = await host.limits();
        const preview = { ...history, ...params, contextWindow, settings: { retainTokens } };
        return (await this.#client.request("compaction/compact", preview)).report.text;
      }
      case "restore": {
        // Only the pruned messages are sent, since a plugin cannot put anything back into the host's log.
        const { edits } = await this.#client.request("compaction/prune", history);
        const stubs = edits.flatMap((edit) => edit.messages);
        const { report } = await this.#client.request("compaction/restore", { ...history, ...params, messages: stubs });
        return `${report.text}\nCheckpoints and trimmed results stay in the host's log. /dcp recall opens them.`;
      }
    }
  }

  /**
   * @template T
   * @param {string} consequence
   * @param {AbortSignal | undefined} signal
   * @param {() => Promise<T>} work
   */
  async #attempt(consequence, signal, work) {
    try {
      return await work();
    } catch (error) {
      if (!signal?.aborted) this.#warn(error, consequence);
      return undefined;
    }
  }
}
