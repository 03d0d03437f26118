import { env } from "cloudflare:workers";
import { expect, onTestFinished, test, vi } from "vitest";
import { api } from "../../../core/api/index.ts";
import { MIB, withHook } from "../channels/hooks/support.ts";
import { ORIGIN, TOKEN } from "../support.ts";

/** Fails calls to homes as Cloudflare does: `before` or `after` the call took effect. A stub that has failed stays broken. */
function breakCalls() {
  const homes = env.ROOST_HOMES;
  const plan: ("before" | "after" | "overloaded")[] = [];
  const failure = (overloaded = false) =>
    Object.assign(new Error("Durable Object reset because its code was updated."), { retryable: true, overloaded });

  function getByName(name: string) {
    let broken = false;
    const wrap =
      (method: string) =>
      async (...args: unknown[]) => {
        if (broken) throw failure();
        const when = plan.shift();
        broken = when !== undefined;
        const result = when === undefined || when === "after" ? await homes.getByName(name)[method](...args) : 0;
        if (broken) throw failure(when === "overloaded");
        return result;
      };
    return { callChannel: wrap("callChannel"), fetch: wrap("fetch") };
  }
  env.ROOST_HOMES = { getByName };
  const pauses = vi.spyOn(scheduler, "wait").mockResolvedValue();
  onTestFinished(() => {
    env.ROOST_HOMES = homes;
    pauses.mockRestore();
  });
  return plan;
}

test("6: a call to a home that fails as retryable is made again, so the sender sees no error and its event is stored once", async () => {
  const { edge, send, events } = await withHook();
  const plan = breakCalls();
  const codes = [];
  for (const pad of ["", "x".repeat(MIB)]) {
    for (const failures of [["before", "before"], ["after"], ["before", "after", "after"]]) {
      plan.push(...failures);
      codes.push((await send({ failures, pad })).code);
      expect(plan).toEqual([]);
    }
  }
  expect(codes).toEqual([202, 200, 200, 202, 200, 200]);
  plan.push("after");
  const stored = await events();
  expect(stored.map(({ files }) => (files?.[0]?.bytes ?? 0) > MIB)).toEqual([false, false, false, true, true, true]);

  // A write is made again only under its Idempotency-Key, which the client sends.
  plan.push("after");
  await edge.call(api.wake, { agent: "scout", text: "once" });
  plan.push("after");
  const bare = { method: "POST", headers: { authorization: `Bearer ${TOKEN}` }, body: '{"text":"once"}' };
  const response = await fetch(`${ORIGIN}/api/v1/homes/default/agents/scout/events`, bare);
  expect((await response.json()).error).toContain("may have taken effect");
  expect(await events()).toHaveLength(8);

  plan.push("overloaded", "before");
  expect([(await send("too much")).code, plan]).toEqual([500, ["before"]]);
});
