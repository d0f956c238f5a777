/** A dsh plugin that ends a headless run at the worst moment for an idle trigger: between two of its steps. */

export const inject = ["dcp"];

export function apply(ctx, { after }) {
  const { client } = ctx.dcp;
  const { root } = ctx;
  const request = client.request.bind(client);
  let letRunEnd;
  ctx.on("agent/status", ({ status }) => {
    // The run ends as soon as its log is on the disk.
    if (status === "idle") ctx.once("session/flush", () => new Promise((resolve) => (letRunEnd = resolve)));
  });
  client.request = async (method, ...rest) => {
    const result = await request(method, ...rest);
    if (letRunEnd && method === after) {
      root.get("appExit")(0);
      letRunEnd();
      for (let tick = 0; tick < 10_000 && root.get("compaction"); tick++) await undefined;
      process.stderr.write(`quitter: engine ${root.get("compaction") ? "stayed" : "gone"}\n`);
    }
    return result;
  };
}
