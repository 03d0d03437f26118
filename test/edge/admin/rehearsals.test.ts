// The home's side of a rehearsal, with a scripted host. The model costs $1 a million tokens, in and out.
import { describe, expect, test } from "vitest";
import { createClient } from "../../../console/client/client.ts";
import { api } from "../../../core/api/index.ts";
import { loadConfig } from "../../../core/config/load.ts";
import { candidateOf } from "../../../core/rehearsal/candidate.ts";
import { MINUTE_MS } from "../../../core/time.ts";
import { BASIC, ORIGIN, startEdge, until } from "../support.ts";

const [MOCK] = BASIC.models;
const HOOK = { ...BASIC.hooks[0], conversation: "customer", replyUrl: "https://replies.test/" };
const RUNNING = { ...BASIC, hooks: [HOOK], notify: [{ urlEnv: "NOTIFY_URL" }] };
const DEMAND = {
  api: "openai-chat",
  requestBytes: 0,
  input: "inline",
  maxOutputTokens: 1000,
  answers: 1,
};

function candidate(agent: object = {}, more: object = {}) {
  const { config } = loadConfig(JSON.stringify({ ...RUNNING, agents: [{ id: "scout", ...agent }], ...more }));
  return candidateOf(config, config.homes[0], config.homes[0].agents[0]);
}

/** An agent that has answered one event of each of these customers, for ten cents each. */
async function withHistory(customers = ["ann", "bob", "ann"]) {
  const edge = await startEdge(RUNNING, { NOTIFY_URL: "https://notify.test/" });
  edge.servers.set("https://replies.test", () => new Response());
  const host = await edge.host();
  async function spend({ turnId, model: modelId }, tokens: number) {
    const reservationId = crypto.randomUUID();
    const admission = await host.call("spend.reserve", {
      reservationId,
      process: "p",
      turnId,
      modelId,
      demand: DEMAND,
    });
    const usage = { prompt_tokens: tokens / 2, completion_tokens: tokens / 2 };
    const reading = { usage, finished: true, outputChars: 0, searches: 0 };
    await host.report({ kind: "spend.settled", reservationId, reading });
    return admission;
  }
  for (const [at, customer] of customers.entries()) {
    await edge.hook("deploys", JSON.stringify({ customer, text: `message ${at}` }));
    const turn = await host.nextTurn();
    await spend(turn, 100_000);
    await host.answer(turn, `old ${at}`);
  }
  const outbox = async () => (await edge.call(api.listOutbox)).items;
  await until(async () => (await outbox()).every(({ state }) => state === "sent"));
  const request = (more = {}) => ({ agent: "scout", candidate: candidate(), last: 10, ...more });
  async function start(more = {}) {
    const { id } = await edge.call(api.startRehearsal, request(more));
    const purged = () => host.calls.some(({ method, params }) => method === "agent.purge" && params.agentId === id);
    return {
      id,
      results: async () => (await edge.call(api.listRehearsed, { rehearsal: id })).items,
      ended: () => until(purged).then(() => edge.call(api.getRehearsal, { rehearsal: id })),
    };
  }
  return { edge, host, spend, outbox, start, plan: (more = {}) => edge.call(api.planRehearsal, request(more)) };
}

test("events run again in their conversations' order as the candidate says, and the real agent's state stays", async () => {
  const { edge, host, spend, outbox, start, plan } = await withHistory();
  const stateOf = async () => [
    await outbox(),
    await edge.call(api.listEvents, { agent: "scout" }),
    await edge.inHome(({ db }) => ["conversations", "isolations"].map((table) => db.all(`SELECT * FROM ${table}`))),
  ];
  const before = await stateOf();
  const models = [{ ...MOCK, id: "small", price: { input: 0.5, output: 0.5 } }];
  const next = candidate({ instructions: "Be brief." }, { models, hooks: [{ ...HOOK, instructions: "Sign it." }] });
  expect(await plan({ candidate: next })).toMatchObject({ pastUsd: 0.3, estimateUsd: 0.15, limitUsd: 1, notes: [] });

  const rehearsal = await start({ candidate: next });
  const [ann, bob] = [await host.nextTurn(), await host.nextTurn()];
  expect(ann).toMatchObject({ model: "small", sandbox: { agentId: rehearsal.id }, authority: { trust: "public" } });
  expect(ann.system).toMatch(/You are the agent "scout".*Be brief.*Sign it/s);
  expect(host.agents.get(rehearsal.id).shadow).toBe(true);
  expect((await edge.call(api.listAgents)).items.map(({ id }) => id)).toEqual(["scout"]);
  await edge.evict();
  await spend(ann, 100_000);
  const write = { kind: "request", summary: "POST shop.test/refunds" };
  const refused = {
    at: Date.now(),
    agentId: rehearsal.id,
    turnId: ann.turnId,
    method: "GET",
    host: "a.test",
    path: "/",
  };
  const records = [{ ...refused, verdict: "refused", reason: "no grant", bytesIn: 0, bytesOut: 0 }];
  await host.report({ kind: "caught", turnId: ann.turnId, write }, { kind: "audit", records });
  await host.answer(ann, "new 0");
  await host.end(bob, { kind: "failed", reason: "it broke" });
  const again = await host.nextTurn();
  expect([again.sessionId, again.prompt]).toEqual([ann.sessionId, expect.stringContaining("message 2")]);
  await host.answer(again, "new 2");

  expect(await rehearsal.ended()).toMatchObject({ state: "finished", done: 3 });
  expect(await rehearsal.results()).toMatchObject([
    {
      before: { answer: "old 0", costUsd: 0.1, writes: [] },
      after: { answer: "new 0", costUsd: 0.05, writes: [write], refusals: ["GET a.test/: no grant"] },
    },
    { before: { answer: "old 1" }, after: { answer: null, error: "it broke" } },
    { before: { answer: "old 2" }, after: { answer: "new 2" } },
  ]);
  expect(await stateOf()).toEqual(before);
  expect((await edge.call(api.getSpend, { agent: "scout" })).todayUsd).toBe(0.35);
});

test("it stops at its limit, in the middle of a turn too, and tells nobody but whoever follows it", async () => {
  const { host, spend, outbox, start } = await withHistory(["ann", "ann"]);
  const rehearsal = await start({ limitUsd: 0.05 });
  const turn = await host.nextTurn();
  expect([await spend(turn, 60_000), await spend(turn, 60_000)]).toMatchObject([
    { admitted: true },
    { admitted: false },
  ]);
  expect(await rehearsal.ended()).toMatchObject({
    state: "stopped",
    reason: expect.stringContaining("limit of $0.05"),
  });
  expect((await rehearsal.results()).map(({ after }) => after.costUsd)).toEqual([0.06, 0]);
  expect(await outbox()).toHaveLength(2);
});

describe("it ends, and its sandboxes are purged,", () => {
  const changed = { ...RUNNING, agents: [{ id: "scout", grants: [{ host: "a.test" }] }] };
  test.each([
    ["when nobody follows it", "the command that started it", ({ edge }) => edge.advance(MINUTE_MS)],
    ["when it is stopped", "stopped it", ({ edge, id }) => edge.call(api.stopRehearsal, { rehearsal: id })],
    ["when its turn is put off", "no key", ({ host, turn }) => host.end(turn, { kind: "deferred", reason: "no key" })],
    ["when the running grants change", "were changed", ({ edge }) => edge.deploy(changed)],
  ])("%s", async (_when, reason, cause) => {
    const { edge, host, start } = await withHistory(["ann", "ann"]);
    const { id, ended } = await start();
    await cause({ edge, host, id, turn: await host.nextTurn() });
    expect(await ended()).toMatchObject({ state: "stopped", reason: expect.stringContaining(reason) });
    expect(host.agents.has(id)).toBe(false);
  });
});

test("a lent key goes to its provider alone, and is forgotten at the end", async () => {
  const { edge, host, start, plan } = await withHistory(["ann"]);
  const next = candidate({}, { models: [{ id: "sonnet", provider: "anthropic", model: "claude-sonnet-4-6" }] });
  expect(await plan({ candidate: next })).toMatchObject({ missingKey: "ANTHROPIC_API_KEY" });
  const { id, ended } = await start({ candidate: next, key: "dummy-lent-key" });
  const turn = await host.nextTurn();
  expect([host.agents.get(id).boundSecrets, host.agents.get("scout").boundSecrets]).toEqual([
    [{ name: "ANTHROPIC_API_KEY", origin: "https://api.anthropic.com", value: "dummy-lent-key" }],
    [],
  ]);
  await host.answer(turn);
  await ended();
  expect(await edge.inHome(({ vault }) => vault.names("rehearsal"))).toEqual([]);
});

test("a search must be allowed by the candidate too", async () => {
  const { edge, host, start } = await withHistory(["ann"]);
  const search = { provider: "searxng", baseUrl: "https://searx.test" };
  await edge.deploy({ ...RUNNING, search });
  await host.disconnect();
  await host.connect();
  let sent = 0;
  host.handlers["http.fetch"] = () => Promise.reject(new Error(`search ${++sent}`));
  const texts: string[] = [];
  for (const more of [{ search }, {}]) {
    const { ended } = await start({ candidate: candidate({}, more) });
    const turn = await host.nextTurn();
    const call = { turnId: turn.turnId, callId: "c", name: "web_search", input: { query: "owls" } };
    texts.push((await host.call("tools.call", call)).text);
    await host.answer(turn);
    await ended();
  }
  expect([sent, texts[1]]).toEqual([1, expect.stringContaining("you may not search")]);
});

test("a saved event runs again with its file and its fields", async () => {
  const { edge, host, start } = await withHistory([]);
  const eventId = await edge.inHome(({ inbox, blobs }) => {
    const details = {
      fields: { From: "Ann" },
      files: [{ name: "a.txt", blob: blobs.put(new Uint8Array([104, 105])) }],
    };
    return inbox.add({
      agentId: "scout",
      source: "mail",
      trust: "participant",
      conversation: "c",
      body: "Hello",
      details,
    });
  });
  await host.answer(await host.nextTurn());
  const { event } = await edge.call(api.exportEvent, { event: eventId });
  await start({ last: undefined, cases: [{ name: "hello.yaml", event }] });
  const { prompt, sandbox } = await host.nextTurn();
  expect([prompt, sandbox.isolation]).toEqual([
    expect.stringMatching(/Ann.*Hello.*a\.txt \(2 bytes/s),
    expect.any(String),
  ]);
});

test("it needs an operator, and events that are the agent's and have ended", async () => {
  const { edge, plan } = await withHistory([]);
  await expect(plan()).rejects.toThrow("scout has no past events");
  const { eventId } = await edge.call(api.wake, { agent: "scout", text: "hello" });
  await expect(plan({ last: undefined, eventIds: [eventId] })).rejects.toThrow("Rehearse it once it has ended");
  await expect(plan({ eventIds: [eventId] })).rejects.toThrow("give one of");
  const { token } = await edge.client.call(api.issueToken, { name: "ann", role: "approver" });
  const request = { home: "default", agent: "scout", candidate: candidate(), last: 1 };
  await expect(createClient({ url: ORIGIN, token }).call(api.startRehearsal, request)).rejects.toMatchObject({
    status: 403,
  });
});
