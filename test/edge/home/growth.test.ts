// What a piece of work costs must not grow with a home's history, its agents or its backlog. The cost is counted
// in rows and statements, which a busy machine does not change.
import { expect, test } from "vitest";
import { api } from "../../../core/api/index.ts";
import { LEASE_RENEWAL_MS } from "../../../core/protocol/link.ts";
import { DAY_MS, MINUTE_MS } from "../../../core/time.ts";
import { scaled } from "../../support/seeded.ts";
import { agentId, agentIds, type BusyHome, startBusyHome } from "./busy-home.ts";
import type { Rows } from "./row-count.ts";

const [FEW, MANY] = [10, scaled(100, 30)];
const COPIES = scaled(49, 9);
const SLACK = 5;
const AGENT = agentId(1);
const OWN = { agent: AGENT };

type Work = Record<string, () => Promise<unknown>>;

async function costsOf({ rows }: BusyHome, work: Work) {
  const costs = new Map<string, Rows>();
  for (const [name, run] of Object.entries(work)) costs.set(name, await rows.during(run));
  return costs;
}

/** Does the work, grows the home, and does it again. */
async function expectNoGrowth(home: BusyHome, work: Work, grow: () => Promise<unknown>) {
  const before = await costsOf(home, work);
  await grow();
  const after = await costsOf(home, work);
  const runs = ({ statements }: Rows) => statements.reduce((sum, { runs }) => sum + runs, 0);
  for (const [name, small] of before) {
    const large = after.get(name);
    const where = `${name}, where most went to ${JSON.stringify(large.statements.slice(0, 2))}`;
    expect.soft(runs(small), name).toBeGreaterThan(0);
    expect.soft(large.read, `rows read by ${where}`).toBeLessThanOrEqual(small.read + SLACK);
    expect.soft(large.written, `rows written by ${where}`).toBeLessThanOrEqual(small.written + SLACK);
    expect.soft(runs(large), `statements of ${where}`).toBeLessThanOrEqual(runs(small) + SLACK);
  }
}

function listings({ edge }: BusyHome, turn: string): Work {
  const list =
    (operation, input = {}) =>
    () =>
      edge.call(operation, { limit: 5, ...input });
  return {
    agents: list(api.listAgents),
    "one agent": list(api.getAgent, OWN),
    events: list(api.listEvents, OWN),
    transcript: list(api.readTranscript, OWN),
    "one conversation": list(api.readTranscript, { ...OWN, conversation: `hook:${AGENT}` }),
    "a turn's trace": list(api.traceTurn, { turn }),
    spend: list(api.listSpend),
    "a turn's spend": list(api.getTurnSpend, { turn }),
    ledger: list(api.readLedger),
    "an agent's ledger": list(api.readLedger, OWN),
    audit: list(api.listAudit),
    "an agent's audit": list(api.listAudit, OWN),
    "a turn's audit": list(api.listAudit, { ...OWN, turn }),
    "refused requests": list(api.listAudit, { verdict: "refused" }),
    "an agent's refused requests": list(api.listAudit, { ...OWN, verdict: "refused" }),
    "a hook's deliveries": list(api.listDeliveries, { hook: AGENT }),
    "dropped deliveries": list(api.listDeliveries, { only: "dropped" }),
    log: list(api.readLog),
    "an agent's log": list(api.readLog, OWN),
    "a turn's log": list(api.readLog, { ...OWN, turn }),
    "dead letters": list(api.listDeadLetters),
    approvals: list(api.listApprovals),
    outbox: list(api.listOutbox, { state: "failed" }),
  };
}

function dispatching({ edge, host, job, answer, callModel }: BusyHome): Work {
  let late = 0;
  const startChild = async ({ turnId }) => {
    const call = { turnId, callId: "1", name: "start_agent", input: { task: "help" } };
    expect(await host.call("tools.call", call)).toMatchObject({ failed: false });
  };
  return {
    "a hook and its turn": () => job(AGENT, callModel),
    "an agent's first turn": () => job(`late-${late++}`),
    hosts: () => edge.call(api.listHosts),
    async "a child's turn, and its result"() {
      await job(AGENT, startChild);
      await answer(1).then(() => answer(1));
    },
    // A home that wakes reads the hook's last minute, for its rate.
    "going idle": () => edge.advance(MINUTE_MS),
    "waking for a hook": () => edge.evict().then(() => job(AGENT)),
  };
}

/** Leaves full pages, and a home that has counted its hosts' agents since it last woke. */
async function work({ edge, deliver, answer, callModel, job }: BusyHome, agents: number) {
  await deliver(agentIds(agents));
  await answer(agents, callModel);
  for (let round = 0; round < 5; round++) await job(AGENT, callModel);
  await edge.call(api.listHosts);
  return (await job(AGENT, callModel))[0].turnId;
}

test("intake, dispatch, listing and a sweep cost the same with many times the history", async () => {
  const home = await startBusyHome(FEW);
  const { edge, job } = home;
  for (let round = 0; round < 3; round++) await work(home, FEW);
  const turn = await work(home, FEW);
  const all = {
    ...listings(home, turn),
    // The copies are earlier than what they copy, so these pages stay as they are.
    "every hook's deliveries": () => edge.call(api.listDeliveries, { limit: 5 }),
    metrics: () => edge.client.bytes(api.getMetrics, {}),
    ...dispatching(home),
    "a sweep": () => edge.advance(10 * MINUTE_MS).then(() => job(AGENT)),
  };
  await expectNoGrowth(home, all, () => work(home, FEW).then(() => home.repeatHistory(COPIES)));
});

test("a report reads a few rows for each event of its period, and none for the history before it", async () => {
  const home = await startBusyHome(FEW);
  const { edge, rows } = home;
  await work(home, FEW);
  await home.repeatHistory(COPIES);
  await edge.advance(10 * DAY_MS);
  const since = Date.now();
  async function report() {
    // The last job's sandbox is removed after its answer.
    await expect.poll(() => edge.inHome(({ db }) => db.all("SELECT * FROM isolations"))).toEqual([]);
    let events = 0;
    const { read, statements } = await rows.during(
      async () => ({ events } = (await edge.call(api.getReport, { since })).total),
    );
    return { events, read, written: statements.filter(({ written }) => written > 0) };
  }
  await work(home, FEW);
  const few = await report();
  for (let round = 0; round < 4; round++) await work(home, FEW);
  const many = await report();
  expect([few.events, many.events, many.written]).toEqual([16, 80, []]);
  for (const { read, events } of [few, many]) expect(read).toBeLessThanOrEqual(5 * events + 50);
});

test("they cost the same with many times the agents, and such a home does nothing when idle", async () => {
  const home = await startBusyHome(FEW);
  const { edge, host, rows } = home;
  for (let round = 0; round < 2; round++) await work(home, FEW);
  const turn = await work(home, FEW);
  await expectNoGrowth(home, { ...listings(home, turn), ...dispatching(home) }, async () => {
    await home.resize(MANY);
    await work(home, MANY);
  });

  // Long enough for the children to be removed, and then for the link's last timer.
  await edge.advance(DAY_MS);
  await expect.poll(() => edge.inHome(({ db }) => db.all("SELECT * FROM pending_purges"))).toEqual([]);
  await edge.advance(LEASE_RENEWAL_MS);
  const calls = host.calls.length;
  expect(await edge.inHome((_home, { storage }) => storage.getAlarm())).toBeNull();
  expect((await rows.during(() => edge.advance(400 * DAY_MS))).statements).toEqual([]);
  expect(host.calls).toHaveLength(calls);
});

test("a turn costs the same behind a deep backlog, and beside many paused agents with backlogs", async () => {
  const home = await startBusyHome(MANY);
  const { edge, host, deliver, job } = home;
  const busy = agentId(0);
  const paused = agentIds(MANY).slice(2);
  async function pile(agents: string[], events: number) {
    for (const agent of agents) await edge.call(api.pause, { agent });
    await deliver(agents);
    await edge.inHome(({ inbox }) => {
      const event = { agentId: busy, source: "test", trust: "public", body: "hi" } as const;
      for (let n = 0; n < events; n++) inbox.add({ ...event, conversation: crypto.randomUUID() });
    });
  }
  await job(AGENT);
  await pile(paused.slice(0, 5), 30);
  let open = await host.nextTurn();
  const all: Work = {
    async "the next turn of the backlog"() {
      await host.answer(open);
      open = await host.nextTurn();
    },
    "a hook that joins it": () => home.hook(busy),
    "its events": () => edge.call(api.listEvents, { agent: busy, limit: 5 }),
    "its state": () => edge.call(api.getAgent, { agent: busy }),
    "a hook for a paused agent": () => home.hook(paused[0]),
    "another agent's turn": () => job(AGENT),
    "renewing leases": () => edge.advance(LEASE_RENEWAL_MS),
    async "going idle"() {
      await edge.call(api.pause, { agent: busy });
      await host.answer(open);
      await edge.advance(LEASE_RENEWAL_MS);
      await edge.call(api.resume, { agent: busy });
      open = await host.nextTurn();
    },
  };
  await expectNoGrowth(home, all, () => pile(paused.slice(5), scaled(1000)));
});

test("a turn costs the same however many agents stand in line for its host", async () => {
  const home = await startBusyHome(MANY, { maxAwake: 1 });
  const { edge, answer, deliver, rows } = home;
  await deliver(agentIds(FEW));
  const all = { "the next in line": () => answer(1), "a hook for one in line": () => home.hook(agentId(FEW - 1)) };
  await expectNoGrowth(home, all, () => deliver(agentIds(MANY).slice(FEW)));

  const { read } = await rows.during(async () => {
    const { items } = await edge.call(api.listAgents, { limit: MANY });
    // Two have had their turns, and the third has its own now.
    expect(items[FEW].waitingFor).toContain(`number ${FEW - 2} in line`);
  });
  expect(read, "a list reads the line once").toBeLessThan(20 * MANY);
});
