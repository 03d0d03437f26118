// The home's side of promise 8, with a scripted host. The model costs $1 a million tokens, in and out.
import { expect, test } from "vitest";
import { api } from "../../../core/api/index.ts";
import { DAY_MS } from "../../../core/time.ts";
import { BASIC, startEdge, until } from "../support.ts";

/** Its worst case is $0.40. */
const demand = {
  api: "openai-chat",
  requestBytes: 0,
  input: "inline",
  maxOutputTokens: 399_000,
  answers: 1,
};
const CONFIG = {
  ...BASIC,
  agents: [{ id: "scout", limitUsd: 1, eventLimitUsd: 100 }],
  notify: [{ urlEnv: "NOTIFY_URL" }],
};

async function withTurn(config: object = CONFIG) {
  const edge = await startEdge(config, { NOTIFY_URL: "https://notify.test/" });
  const notices: string[] = [];
  edge.servers.set("https://notify.test", async (request) => {
    notices.push(await request.text());
    return new Response();
  });
  // To the start of a day, so that no test runs across midnight.
  await edge.advance(DAY_MS - (Date.now() % DAY_MS));
  const host = await edge.host();
  const { eventId } = await edge.call(api.wake, { agent: "scout", text: "hello" });
  const turn = await host.nextTurn();
  const reserve = (reservationId: string, more = {}) =>
    host.call("spend.reserve", { reservationId, process: "p1", turnId: turn.turnId, modelId: "mock", demand, ...more });
  const settle = (reservationId: string, usd: number) => {
    const usage = { prompt_tokens: 0, completion_tokens: Math.round(usd * 1e6) };
    return host.report({
      kind: "spend.settled",
      reservationId,
      reading: { usage, finished: true, outputChars: 0, searches: 0 },
    });
  };
  return {
    edge,
    host,
    turn,
    reserve,
    settle,
    notices,
    async spend(reservationId: string, usd: number, more = {}) {
      expect(await reserve(reservationId, more)).toEqual({ admitted: true });
      await settle(reservationId, usd);
    },
    today: (agent = "scout") => edge.call(api.getSpend, { agent }),
    event: () => edge.call(api.getEvent, { event: eventId }),
  };
}

test("promise 8: a request waits while others could use up the cap, and each is charged once", async () => {
  const { edge, host, turn, reserve, settle, today } = await withTurn();
  for (const id of ["a", "b", "c", "c"]) expect(await reserve(id)).toEqual({ admitted: true });
  let answered = false;
  const fourth = reserve("d").finally(() => (answered = true));
  await settle("a", 0.3);
  expect(await today()).toMatchObject({ todayUsd: 0.3, reservedUsd: 0.8, limitUsd: 1 });
  expect(answered).toBe(false);
  await settle("a", 0.3);
  await host.report({ kind: "spend.settled", reservationId: "b" });
  expect(await fourth).toEqual({ admitted: true });
  expect(await today()).toMatchObject({ todayUsd: 0.3, reservedUsd: 0.8 });
  expect(await edge.call(api.getTurnSpend, { turn: turn.turnId })).toMatchObject({
    usd: 0.3,
    items: [{ model: "mock", requests: 1 }],
  });
});

test("promise 8: at the cap the turn stops, the operator is told, and the events wait for the next day", async () => {
  const { edge, host, turn, reserve, spend, event, notices, today } = await withTurn();
  for (const [id, usd] of Object.entries({ a: 0.4, b: 0.4, c: 0.1, d: 0.2 })) await spend(id, usd);
  expect(await reserve("e")).toMatchObject({ admitted: false, code: "cap_reached" });
  await until(() => host.calls.some(({ method }) => method === "turn.stop"));
  expect(await event()).toMatchObject({
    state: "queued",
    attempts: 0,
    waitingFor: expect.stringContaining("$1.10 spent of $1.00"),
  });
  await edge.advance(1000);
  await expect
    .poll(() => notices)
    .toEqual([expect.stringContaining("passed 80%"), expect.stringContaining("reached its daily cap")]);
  expect(await reserve("f")).toMatchObject({ code: "no_turn" });

  await edge.advance(DAY_MS);
  const next = await host.nextTurn();
  expect(next.turnId).not.toBe(turn.turnId);
  await spend("g", 0.25, { turnId: next.turnId });
  expect((await today()).todayUsd).toBe(0.25);
  const rows = await edge.client.all(api.readLedger, { home: "default", agent: "scout" });
  expect(rows).toMatchObject([
    { usd: 0.25, requests: 1 },
    { usd: 1.1, requests: 4, estimatedUsd: 0 },
  ]);
  const { next: cursor } = await edge.call(api.readLedger, { limit: 1 });
  expect((await edge.call(api.readLedger, { cursor })).items).toEqual(rows.slice(1));
});

test("a cap moves up to the file's and no further, lowering it ends no event, and raising it frees them", async () => {
  const { edge, host, reserve, spend, event } = await withTurn({ ...BASIC, agents: [{ id: "scout", limitUsd: 1 }] });
  const limit = (limitUsd) => edge.call(api.setLimit, { agent: "scout", limitUsd });
  await spend("a", 0.3);
  expect(await limit(0.25)).toMatchObject({ limitUsd: 0.25 });
  expect(await reserve("b")).toMatchObject({ code: "cap_reached" });
  await until(async () => (await event()).state === "queued");
  await expect(limit(1.5)).rejects.toThrow("only config.yaml can raise");
  expect(await limit(null)).toMatchObject({ limitUsd: 1 });
  await host.nextTurn();
});

test("an orphan is charged its worst case, after a restart or in time, and a late settlement corrects it", async () => {
  const { edge, host, reserve, settle, today } = await withTurn();
  await reserve("old");
  await reserve("new", { process: "p2" });
  await host.report({ kind: "spend.restarted", process: "p2" });
  expect(await today()).toMatchObject({ todayUsd: 0.4, reservedUsd: 0.4 });
  await edge.advance(31 * 60_000);
  expect(await today()).toMatchObject({ todayUsd: 0.8, reservedUsd: 0 });
  await settle("new", 0.1);
  expect((await edge.call(api.readLedger)).items).toMatchObject([{ usd: 0.5, estimatedUsd: 0.4, requests: 2 }]);
});

test("promise 8: a child spends its root's cap, and that stays charged when the child is gone", async () => {
  const { edge, host, spend, today } = await withTurn();
  let children = [
    ["kid", "scout"],
    ["grandkid", "kid"],
  ];
  await edge.inHome((home) =>
    home.agents.contribute(function* (get) {
      for (const [id, parent] of children) yield { ...get(parent), id, parent, limitUsd: 50 };
    }),
  );
  await edge.call(api.wake, { agent: "grandkid", text: "hello" });
  await spend("a", 1, { turnId: (await host.nextTurn()).turnId });
  expect(await today("grandkid")).toMatchObject({ rootId: "scout", todayUsd: 1, ownUsd: 1, limitUsd: 1 });
  await edge.call(api.wake, { agent: "kid", text: "hello" });
  expect((await edge.call(api.getAgent, { agent: "kid" })).waitingFor).toContain("scout has reached its daily cap");
  await expect(edge.call(api.setLimit, { agent: "kid", limitUsd: 1 })).rejects.toThrow("the cap of scout");
  children = [];
  await edge.inHome((home) => home.signals.emit("agents.changed"));
  expect(await today()).toMatchObject({ todayUsd: 1, ownUsd: 0 });
});

test("a model with no known price is closed to an agent with a cap, and open to one with none", async () => {
  const models = [...BASIC.models, { ...BASIC.models[0], id: "unpriced", price: undefined }];
  const agents = [{ id: "scout" }, { id: "capped", model: "unpriced" }, { id: "free", limitUsd: "none" }];
  const { edge, host, reserve, spend } = await withTurn({ ...BASIC, models, agents });
  expect(await reserve("a", { modelId: "unpriced" })).toMatchObject({ code: "no_price" });
  for (const agent of ["capped", "free"]) await edge.call(api.wake, { agent, text: "hello" });
  await spend("b", 1, { modelId: "unpriced", turnId: (await host.nextTurn()).turnId });
  expect((await edge.call(api.getAgent, { agent: "capped" })).waitingFor).toContain("no known price");
});

test("a service tier with no known price is refused", async () => {
  const { reserve } = await withTurn();
  const inTier = (serviceTier: string) => reserve(serviceTier, { demand: { ...demand, serviceTier } });
  expect(await inTier("ultrafast")).toMatchObject({ code: "no_price", reason: expect.stringContaining("ultrafast") });
  expect(await inTier("auto")).toEqual({ admitted: true });
});

test("a fixed price is charged under both caps, and the second holds only its own conversation", async () => {
  const { edge, host, turn, today, event } = await withTurn();
  const charge = () =>
    edge.inHome((home) => home.spend.charge({ turnId: turn.turnId, item: "search:brave", usd: 0.05 }));
  await edge.inHome((home) =>
    home.caps.add(({ source }) =>
      source === "operator" ? { account: "sender:ann", label: "ann", limitUsd: 0.1 } : undefined,
    ),
  );
  expect([await charge(), await charge(), await charge()]).toMatchObject([
    { admitted: true },
    { admitted: true },
    { code: "cap_reached" },
  ]);
  await until(async () => (await event()).state === "queued");
  await edge.advance(3_600_000);
  await edge.hook("deploys", "from a hook");
  expect((await host.nextTurn()).prompt).toContain("from a hook");
  expect((await today()).todayUsd).toBe(0.1);
});

test("the audit stores a batch to a row, with costs, and is filtered, paged, followed and pruned", async () => {
  const { edge, host, turn, spend } = await withTurn(BASIC);
  const record = (more) => ({
    at: Date.now(),
    agentId: "scout",
    method: "GET",
    host: "npm.example.test",
    path: "/",
    verdict: "allowed",
    reason: "",
    bytesOut: 0,
    bytesIn: 1,
    ...more,
  });
  const { after } = await edge.call(api.followAudit);
  const followed = edge.call(api.followAudit, { after, verdict: "refused", wait: 20 });
  await spend("a", 0.25);
  const refusal = record({ verdict: "refused", host: "pypi.test", missingGrant: "pypi.test" });
  const many = Array.from({ length: 1200 }, (_, at) => record({ path: `/${at}` }));
  const paid = record({ host: "model.test", turnId: turn.turnId, reservationId: "a", credential: "MODEL_KEY" });
  await host.report({ kind: "audit", records: [...many, refusal, refusal, paid] });
  expect((await followed).items).toMatchObject([refusal, refusal]);
  expect(await edge.inHome((home) => home.db.all("SELECT seq FROM audit").length)).toBe(3);

  await edge.evict();
  const list = (filter = {}) => edge.client.all(api.listAudit, { home: "default", ...filter });
  expect((await list({ host: "*.example.test" })).map(({ path }) => path)).toEqual(
    many.map(({ path }) => path).reverse(),
  );
  expect(await list({ turn: turn.turnId })).toMatchObject([{ costUsd: 0.25, costEstimated: false }]);
  expect(await list({ credential: "MODEL_KEY", method: "get" })).toHaveLength(1);
  for (const filter of [{ agent: "other" }, { since: Date.now() + 1000 }, { until: 5 }])
    expect(await list(filter)).toEqual([]);
  const logged = (await edge.call(api.readLog)).items.filter(({ kind }) => kind === "request.refused");
  expect(logged).toMatchObject([
    { host: "pypi.test", message: expect.stringContaining("roost grant scout pypi.test") },
  ]);
  await edge.call(api.addConfigRow, { kind: "grant", values: { host: logged[0].host, agents: "scout" } });
  await expect
    .poll(() => host.agents.get("scout").grants.at(-1))
    .toMatchObject({ host: "pypi.test", injection: { kind: "none" } });

  await host.answer(turn);
  await edge.advance(400 * DAY_MS);
  await host.report({ kind: "audit", records: [record({ path: "/later" })] });
  await expect.poll(list).toMatchObject([{ path: "/later" }]);
});
