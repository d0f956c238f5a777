import { DcpError } from "../node/index.js";
import { eventsSince } from "./log.js";
import { isRunning } from "./running.js";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The optional triggers that compact a conversation between turns. */
export class IdleTriggers {
  #ctx;
  #service;
  #compactor;
  #user;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;

  /**
   * @param {Dsh.Context} ctx
   * @param {import("./service.js").Service} service
   * @param {import("./compactor.js").Compactor} compactor
   * @param {import("./user.js").User} user
   */
  constructor(ctx, service, compactor, user) {
    this.#ctx = ctx;
    this.#service = service;
    this.#compactor = compactor;
    this.#user = user;
    ctx.on("agent/status", ({ agent, status }) => {
      // A headless run or a subagent ends at this moment, and is mostly gone by the time that this fires.
      if (status === "idle") setTimeout(() => this.#check(agent, false), 0).unref();
    });
    ctx.effect(() => () => clearInterval(this.#timer));
  }

  /** @param {number | null | undefined} seconds `compressInterval`. */
  checkEvery(seconds) {
    clearInterval(this.#timer);
    if (!seconds) return;
    const checkAll = () => Promise.all(this.#ctx.agents.list().map((agent) => this.#check(agent, true)));
    this.#timer = setInterval(checkAll, Math.min(seconds * 1000, LONGEST_TIMER_MS)).unref();
  }

  /**
   * @param {Dsh.Agent} agent
   * @param {boolean} isPeriodic
   */
  async #check(agent, isPeriodic) {
    try {
      if (!(await this.#isDue(agent, isPeriodic)) || !this.#isIdle(agent)) return;
      await this.#service.compact(agent, { keep: this.#service.client.settings?.retainRecentRounds });
    } catch (error) {
      const isTooSmall = error instanceof DcpError && error.reason === "too-small";
      const isInterrupted = ["busy", "cancelled"].includes(Object(error).code) || !this.#isIdle(agent);
      if (!isTooSmall && !isInterrupted) this.#user.warn(agent, error, "An idle conversation was not compacted.");
    }
  }

  /** @param {Dsh.Agent} agent */
  #isIdle(agent) {
    return isRunning(this.#ctx) && agent.status === "idle" && this.#ctx.agents.list().includes(agent);
  }

  /**
   * @param {Dsh.Agent} agent
   * @param {boolean} isPeriodic
   */
  async #isDue(agent, isPeriodic) {
    const { auto, thresholdTokens, roundInterval } = this.#service.client.settings ?? {};
    if (!auto || !(thresholdTokens || roundInterval || isPeriodic) || !this.#isIdle(agent)) return false;
    const { session } = agent;
    const since = eventsSince(session, (event) => event.type === "compaction/start");
    const replies = since.filter((event) => event.type === "assistant/message").length;
    if (replies === 0) return false;
    const { meter } = this.#compactor;
    await meter.update(session);
    if (roundInterval && replies >= roundInterval) return true;
    if (thresholdTokens && meter.measure(session).totalTokens >= thresholdTokens) return true;
    return isPeriodic && this.#compactor.isDue(agent);
  }
}
