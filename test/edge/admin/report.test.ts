import { expect, test } from "vitest";
import { api } from "../../../core/api/index.ts";
import { firstIdAt } from "../../../core/ids.ts";
import type { TurnStart } from "../../../core/protocol/turn.ts";
import { startOfDays } from "../../../core/report/figures.ts";
import { summaryOf } from "../../../core/report/words.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../../core/time.ts";
import { BASIC, startEdge, until } from "../support.ts";

const FILE = { ...BASIC, agents: [{ id: "scout" }, { id: "idler" }], retentionDays: 5 };

/** At noon, so that no test crosses a day by chance. A million tokens cost a dollar. */
async function start(file: object = FILE, secrets = {}) {
  const edge = await startEdge(file, secrets);
  await edge.advance(DAY_MS - (Date.now() % DAY_MS) + 12 * HOUR_MS);
  const host = await edge.host();
  async function spend({ turnId }: TurnStart, usd: number, cachedShare = 0) {
    const reservationId = crypto.randomUUID();
    const demand = { api: "openai-chat", requestBytes: 100, input: "inline", answers: 1 } as const;
    await host.call("spend.reserve", { reservationId, process: "p", turnId, modelId: "mock", demand });
    const tokens = usd * 1e6;
    const usage = {
      prompt_tokens: tokens,
      completion_tokens: 0,
      prompt_tokens_details: { cached_tokens: tokens * cachedShare },
    };
    const reading = { usage, finished: true, outputChars: 0, searches: 0 };
    await host.report({ kind: "spend.settled", reservationId, reading });
  }
  const hook = () => edge.hook("deploys", crypto.randomUUID()).then(host.nextTurn);
  const report = (since = startOfDays(7, Date.now())) => edge.call(api.getReport, { since });
  const ledgerUsd = async () =>
    (await edge.call(api.readLedger, { days: 7 })).items.reduce((sum, { usd }) => sum + usd, 0);
  return { edge, host, spend, hook, report, ledgerUsd };
}

test("a report counts outcomes, waits, cost, cache hits and failures, and its sums are the ledger's and the inbox's", async () => {
  const { edge, host, spend, hook, report, ledgerUsd } = await start();
  for (const minutes of [1, 2, 3, 10]) {
    const turn = await hook();
    await spend(turn, 0.25);
    await edge.advance(minutes * MINUTE_MS);
    await host.answer(turn);
  }
  for (const reason of ["503 from request req_1a", "503 from request req_2b", "401 from request req_3c"])
    await host.end(await hook(), { kind: "failed", reason, final: true });
  await edge.call(api.wake, { agent: "scout", text: "still running" });
  const open = await host.nextTurn();
  await spend(open, 1, 0.5);

  const { total, agents, sources, failures, conversations, days } = await report();
  expect(total).toMatchObject({ events: 8, answered: 4, dead: 3, stopped: 0, waiting: 1, cacheHitRate: 0.25 });
  expect([total.medianMs, total.p95Ms].map((ms) => Math.round(ms / MINUTE_MS))).toEqual([2, 10]);
  expect([total.costUsd, total.costPerAnsweredUsd]).toEqual([await ledgerUsd(), total.costUsd / 4]);
  expect(total.events).toBe((await edge.call(api.listEvents, { agent: "scout" })).items.length);
  expect(agents).toMatchObject([
    { agent: "scout", ...total },
    { agent: "idler", events: 0, medianMs: null },
  ]);
  expect(sources.find(({ source }) => source === "hook:deploys")).toMatchObject({ events: 7, costUsd: 1 });
  expect(failures.map(({ reason, turns }) => [reason, turns])).toEqual([
    ["503 from request req_2b", 2],
    ["401 from request req_3c", 1],
  ]);
  expect(conversations).toHaveLength(5);
  expect(conversations[0]).toMatchObject({ conversation: "operator", turns: 1, lastTurnId: open.turnId });
  expect(days.map(({ events }) => events)).toEqual([0, 0, 0, 0, 0, 0, 8]);
});

test("it counts the answers whose reply has not arrived, until that is sent", async () => {
  const hooks = [{ ...BASIC.hooks[0], replyUrl: "https://replies.test/in" }];
  const { edge, host, hook, report } = await start({ ...FILE, hooks });
  const statuses = { taken: 200, refused: 410, later: 503 };
  edge.servers.set(
    "https://replies.test",
    async (request) => new Response(null, { status: statuses[(await request.json()).body] }),
  );
  const replies = async () => (await edge.call(api.listEvents, { agent: "scout" })).items.map(({ reply }) => reply);
  const standAs = (...states: string[]) =>
    until(async () => String((await replies()).map(({ state }) => state).sort()) === String(states));
  for (const text of Object.keys(statuses)) await host.answer(await hook(), text);
  await standAs("failed", "retrying", "sent");

  const { total, sources } = await report();
  expect(sources).toMatchObject([{ source: "hook:deploys", events: 3, answered: 3, undelivered: 2 }]);
  expect(summaryOf(total)).toContain("3 events: 3 answered. 2 of those answers could not be delivered.");
  expect((await report(Date.now() + HOUR_MS)).total.undelivered).toBe(0);

  statuses.later = 200;
  await edge.advance(MINUTE_MS);
  await standAs("failed", "sent", "sent");
  expect((await report()).total.undelivered).toBe(1);
});

test("a period leaves out what came before it, and spending outlasts its events as it does in the ledger", async () => {
  const { edge, host, spend, hook, report, ledgerUsd } = await start();
  const job = async (usd: number) => {
    const turn = await hook();
    await spend(turn, usd);
    await host.answer(turn);
  };
  await job(1);
  await edge.advance(6 * DAY_MS);
  await job(0.5);
  await edge.advance(2 * HOUR_MS);
  await job(0.25);
  expect((await report(Date.now() - HOUR_MS)).total).toMatchObject({ events: 1, costUsd: 0.25 });
  const week = await report();
  expect([week.total.events, week.total.costUsd]).toEqual([2, await ledgerUsd()]);
  expect(week.sources.map(({ source, costUsd }) => [source, costUsd])).toEqual([
    ["unknown", 1],
    ["hook:deploys", 0.75],
  ]);
  expect((await report(Date.now() + 3 * DAY_MS)).total.events).toBe(0);
});

test("a period that opens with a burst counts all of it, though ids of one millisecond are in no order", async () => {
  const { edge, report } = await start();
  await edge.call(api.pause, { agent: "scout" });
  await edge.inHome(({ inbox, db }) => {
    const event = { agentId: "scout", source: "s", trust: "public", conversation: "c", body: "" } as const;
    const ids = [1, 2, 3].map(() => inbox.add(event));
    const time = ids[0].slice(0, firstIdAt("evt", 0).length);
    for (const [at, id] of ids.entries()) db.run("UPDATE events SET id = ? WHERE id = ?", `${time}${9 - at}`, id);
  });
  expect((await report()).total.events).toBe(3);
});

test("it counts the approvals that people denied and the drafts that they edited", async () => {
  const { edge, hook, report } = await start();
  const { turnId } = await hook();
  await edge.inHome(({ approvals, db }) => {
    const kind = approvals.define("test", { data: { parse: (data) => data }, editable: true });
    const ask = () => kind.request({ agentId: "scout", turnId, title: "May I?", details: {}, data: {} }).id;
    const by = { by: "ann", role: "approver" };
    const drafts = [{ text: "Better words." }, {}].map(
      (edit) => approvals.decide(ask(), { ...by, state: "approved", ...edit }).id,
    );
    for (const id of drafts) db.run("UPDATE approvals SET kind = 'mail' WHERE id = ?", id);
    approvals.decide(ask(), { ...by, state: "denied" });
    ask();
  });
  expect((await report()).sources).toMatchObject([
    { source: "hook:deploys", approvals: 3, denied: 1, drafts: 2, draftsEdited: 1 },
  ]);
});

test("the targets that ask for it get the report each Monday morning, and no others do", async () => {
  const notify = [{ urlEnv: "WEEKLY_URL", report: "weekly" }, { urlEnv: "PAGER_URL" }];
  const secrets = { WEEKLY_URL: "https://notices.test/weekly", PAGER_URL: "https://notices.test/pager" };
  const edge = await startEdge({ ...FILE, retentionDays: 30, notify }, secrets);
  const received = [];
  edge.servers.set("https://notices.test", async (request) => {
    received.push({ url: request.url, ...(await request.json()) });
    return new Response();
  });
  const dueAt = () => edge.inHome(({ db }) => db.get("SELECT at FROM timers WHERE kind = 'report.weekly'")?.at);
  const sent = (count: number) =>
    until(() => edge.inHome(({ db }) => db.all("SELECT 1 FROM outbox WHERE state = 'sent'").length === count));
  const first = await dueAt();
  expect(new Date(first).toUTCString()).toMatch(/^Mon.* 08:00:00/);
  await edge.call(api.pause);
  await edge.call(api.wake, { agent: "scout", text: "waits" });
  await edge.advance(first - Date.now() + 1);
  await sent(1);
  await edge.advance(7 * DAY_MS);
  await sent(2);
  expect(received.map(({ kind, title }) => [kind, /\d events?/.exec(title)[0]])).toEqual([
    ["report.weekly", "1 event"],
    ["report.weekly", "0 events"],
  ]);
  await edge.deploy(FILE);
  expect(await dueAt()).toBeUndefined();
});
