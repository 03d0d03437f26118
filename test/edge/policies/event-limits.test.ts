// What one event may spend, with a scripted host. The model costs $1 a million tokens.
import { expect, test } from "vitest";
import { api } from "../../../core/api/index.ts";
import { DAY_MS, MINUTE_MS } from "../../../core/time.ts";
import { startFamily } from "../family.ts";
import { BASIC, until } from "../support.ts";

/** Its worst case is $0.40. */
const demand = {
  api: "openai-chat",
  requestBytes: 0,
  input: "inline",
  maxOutputTokens: 399_000,
  answers: 1,
};

async function start(scout: object = {}) {
  const family = await startFamily({ agents: [{ id: "scout", ...scout }], hooks: BASIC.hooks });
  const { edge, host } = family;
  await edge.advance(DAY_MS - (Date.now() % DAY_MS));
  const reserve = ({ turnId }, reservationId = crypto.randomUUID()) =>
    host.call("spend.reserve", { reservationId, process: "p", turnId, modelId: "mock", demand });
  const settle = (reservationId: string, usd: number) => {
    const usage = { prompt_tokens: 0, completion_tokens: Math.round(usd * 1e6) };
    const reading = { usage, finished: true, outputChars: 0, searches: 0 };
    return host.report({ kind: "spend.settled", reservationId, reading });
  };
  return {
    ...family,
    reserve,
    settle,
    async spend(turn, usd: number) {
      const reservationId = crypto.randomUUID();
      expect(await reserve(turn, reservationId)).toEqual({ admitted: true });
      await settle(reservationId, usd);
    },
    /** Resolves to the reason, once the turn has been stopped. */
    async refused(turn) {
      const { code, reason } = await reserve(turn);
      expect(code).toBe("cap_reached");
      await until(() =>
        host.calls.some(({ method, params }) => method === "turn.stop" && params.turnId === turn.turnId),
      );
      return reason;
    },
    states: async () => (await family.events("scout")).map(({ state }) => state).reverse(),
  };
}

test("promise 12: with no keys, a public event ends at a quarter of $10, and the next is answered", async () => {
  const { edge, turnOf, spend, refused, states } = await start();
  await edge.hook("deploys", "loop");
  const looping = await turnOf("scout");
  await spend(looping, 2.4);
  await spend(looping, 0.1);
  expect(await refused(looping)).toContain("has spent $2.50, and one event may spend $2.50");
  await edge.hook("deploys", "ordinary");
  const next = await turnOf("scout");
  await spend(next, 0.1);
  await next.answer();
  expect(await states()).toEqual(["dead", "answered"]);
  expect(await edge.call(api.getSpend, { agent: "scout" })).toMatchObject({ limitUsd: 10, todayUsd: 2.6 });
});

test("an event that uses up the whole day does not come back at midnight, but one that it held up does", async () => {
  const { edge, wake, turnOf, spend, refused, states } = await start({ limitUsd: 1 });
  const looping = await wake("scout", "loop");
  await spend(looping, 1);
  await edge.call(api.wake, { agent: "scout", text: "ordinary" });
  await refused(looping);
  expect(await states()).toEqual(["dead", "queued"]);
  await edge.advance(DAY_MS);
  expect((await turnOf("scout")).prompt).not.toContain("loop");
});

test("it counts across days, retries and restarts, until an operator retries the dead letter", async () => {
  const { edge, wake, turnOf, spend, refused, states } = await start({ limitUsd: 1, eventLimitUsd: 1.5 });
  const first = await wake("scout");
  await spend(first, 1);
  expect(await refused(first)).toContain("daily cap");
  await edge.advance(DAY_MS);
  const second = await turnOf("scout");
  await spend(second, 0.3);
  await second.end({ kind: "failed", reason: "it crashed" });
  await edge.evict();
  await edge.advance(MINUTE_MS);
  const third = await turnOf("scout");
  await spend(third, 0.2);
  expect(await refused(third)).toContain("eventLimitUsd");
  expect(await states()).toEqual(["dead"]);
  await edge.call(api.retryDeadLetters, {});
  await spend(await turnOf("scout"), 0.1);
});

test("children spend their event's limit, and their open requests together cannot pass it twice", async () => {
  const { wake, turnOf, spend, reserve, settle, refused } = await start({ limitUsd: "none", eventLimitUsd: 1 });
  const lead = await wake("scout");
  await spend(lead, 0.7);
  const child = await turnOf(await lead.start("kid"));
  expect(await reserve(child, "open")).toEqual({ admitted: true });
  const waiting = refused(lead);
  await settle("open", 0.3);
  expect(await waiting).toContain("has spent $1.00");
  await refused(child);
});

test("a request that is lost with its host-agent takes half of its event's limit, until its figures arrive", async () => {
  const { host, wake, spend, reserve, settle, refused } = await start({ eventLimitUsd: 0.3 });
  const turn = await wake("scout");
  for (const id of ["found", "lost"]) {
    await reserve(turn, id);
    await host.report({ kind: "spend.restarted", process: "next" });
    if (id === "found") await settle(id, 0.05);
  }
  await spend(turn, 0.1);
  expect(await refused(turn)).toContain("has spent $0.30");
});

test("promise 8: a cut request costs the day its worst case, and only a second one ends its event", async () => {
  const { edge, host, wake, turnOf, reserve, refused } = await start({ eventLimitUsd: 0.3 });
  async function cut(turn, reservationId: string) {
    expect(await reserve(turn, reservationId)).toEqual({ admitted: true });
    await host.report({
      kind: "spend.settled",
      reservationId,
      reading: { finished: false, outputChars: 3, searches: 0 },
    });
  }
  const first = await wake("scout");
  await cut(first, "a");
  await first.end({ kind: "failed", reason: "the stream broke" });
  await edge.advance(MINUTE_MS);
  const second = await turnOf("scout");
  await cut(second, "b");
  expect(await refused(second)).toContain("has spent $0.30");
  expect(await edge.call(api.getSpend, { agent: "scout" })).toMatchObject({ todayUsd: 0.8, reservedUsd: 0 });
});

test("events that shared a turn run alone, and only the one that loops ends", async () => {
  const { edge, wake, turnOf, spend, refused, states } = await start({ eventLimitUsd: 1 });
  const earlier = await wake("scout");
  for (const text of ["looping", "ordinary"]) await edge.call(api.wake, { agent: "scout", text });
  await earlier.answer();
  const both = await turnOf("scout");
  await spend(both, 1);
  expect(await refused(both)).toContain("2 events together");
  await edge.advance(MINUTE_MS);
  for (const _ of ["one", "other"]) {
    const alone = await turnOf("scout");
    const loops = alone.prompt.includes("looping");
    await spend(alone, loops ? 0.5 : 0.1);
    await (loops ? refused(alone) : alone.answer());
  }
  expect(await states()).toEqual(["answered", "dead", "answered"]);
});

test.each([
  ["a stranger's wake-up spends what is left", "public", false],
  ["the operator's wake-up counts afresh", "operator", true],
])("%s", async (_name, trust, admitted) => {
  const { edge, turnOf, spend, reserve } = await start({ eventLimitUsd: 1 });
  await (trust === "public" ? edge.hook("deploys", "go") : edge.call(api.wake, { agent: "scout", text: "go" }));
  const first = await turnOf("scout");
  await first.must("schedule_wakeup", { seconds: 300, note: "again" });
  await spend(first, 1);
  await first.answer();
  await edge.advance(6 * MINUTE_MS);
  expect(await reserve(await turnOf("scout"))).toMatchObject({ admitted });
});
