import { expect, test, vi } from "vitest";
import * as z from "zod";
import { JOIN_PATH } from "../../../core/api/hosts.ts";
import { api } from "../../../core/api/index.ts";
import { sha256Hex } from "../../../core/bytes.ts";
import { LEASE_MS } from "../../../core/protocol/link.ts";
import { type Edge, ORIGIN, until } from "../support.ts";
import { fleetOf, hostWithFiles, pattern, startFleet } from "./support.ts";

const named = (...ids: string[]) => ids.map((id) => ({ id }));
const move = (edge: Edge, input: object) =>
  Array.fromAsync(edge.client.lines(api.moveAgent, { home: "default", agent: "scout", ...input }));

async function withFilesOnBarn() {
  const fleet = await startFleet(fleetOf(named("barn", "shed"), named("scout")));
  const barn = await hostWithFiles(fleet.edge, "barn");
  const shed = await hostWithFiles(fleet.edge, "shed");
  const eventId = await fleet.wake("scout");
  const files = pattern(900_000);
  return { ...fleet, barn, shed, files, eventId, turn: await barn.fill(files) };
}

test("an agent goes to the labels that it names, or else to the least loaded host that is not draining", async () => {
  const hosts = [{ id: "barn" }, { id: "shed", labels: ["gpu"] }, { id: "loft" }];
  const { edge, wake, agent } = await startFleet(fleetOf(hosts, [{ id: "a", host: "gpu" }, ...named("b", "c", "d")]));
  for (const { id } of hosts) await edge.host({ id });
  const placed = async (id: string) => wake(id).then(() => until(async () => (await agent(id)).host));
  expect([await placed("a"), await placed("b"), await placed("c")]).toEqual(["shed", "barn", "loft"]);
  await edge.call(api.drainHost, { host: "barn", draining: true });
  expect(await placed("d")).toBe("shed");
});

test("an agent with no files yet goes to whichever host comes up", async () => {
  const { edge, wake, agent } = await startFleet(fleetOf(named("barn", "shed"), named("scout")));
  await wake("scout");
  expect(await agent("scout")).toMatchObject({ host: "barn", waitingFor: expect.stringContaining("not enrolled") });
  const shed = await edge.host({ id: "shed" });
  expect((await shed.nextTurn()).sandbox.agentId).toBe("scout");
});

test("while a host is down its agents wait there, and the operator is told once, and when it is back", async () => {
  const { edge, barn, shed, turn, wake, agent, notices } = await withFilesOnBarn();
  await barn.answer(turn);
  await barn.disconnect();
  await edge.advance(3_600_000);
  expect(notices).toEqual([]);
  for (const _ of [1, 2]) {
    await wake("scout");
    await edge.advance(3_600_000);
  }
  expect(await agent("scout")).toMatchObject({ host: "barn", waitingFor: expect.stringContaining("barn is down") });
  await barn.connect();
  await barn.nextTurn();
  await edge.advance(1000);
  await expect
    .poll(() => notices.map(({ title }) => title))
    .toEqual(["Host barn is down, and the events of scout wait for it", "Host barn is back"]);
  expect(shed.turns.size).toBe(0);
});

test("the operator is told of work that waits for an SSH host which has no key", async () => {
  const barn = { id: "barn", dialOut: undefined, ssh: "me@barn.test", hostKey: `SHA256:${"A".repeat(43)}` };
  const { edge, wake, notices } = await startFleet(fleetOf([barn], named("scout")));
  await wake("scout");
  for (const ms of [60_000, 1000]) await edge.advance(ms);
  await expect.poll(() => notices.map(({ kind }) => kind)).toEqual(["host.down"]);
});

test("a host that is enrolled anew without its volumes does not start its agents empty", async () => {
  const { edge, barn, turn, wake, agent, files } = await withFilesOnBarn();
  await barn.answer(turn);
  const wiped = await hostWithFiles(edge, "barn");
  await wake("scout");
  await expect.poll(async () => (await agent("scout")).waitingFor).toContain("does not have its files");
  expect([wiped.turns.size, wiped.agents.size]).toEqual([0, 0]);
  const found = await hostWithFiles(edge, "barn", new Map([["scout", files]]));
  await found.nextTurn();
});

test("maxAwake queues fairly: a busy agent goes behind those that wait, and the line outlives hibernation", async () => {
  const { edge, wake, agent } = await startFleet(fleetOf([{ id: "barn", maxAwake: 1 }], named("a", "b", "c")));
  const barn = await edge.host({ id: "barn" });
  expect(barn.calls[1]).toMatchObject({ method: "welcome", params: { maxAwake: 1 } });
  for (const id of ["a", "a", "c", "b"]) await wake(id);
  expect((await agent("b")).waitingFor).toBe("host barn is full (maxAwake: 1), and it is number 2 in line");
  await edge.evict();
  const order = [];
  for (let count = 1; count <= 4; count++) {
    const turn = await barn.nextTurn();
    expect(barn.turns.size).toBe(count);
    order.push(turn.sandbox.agentId);
    await barn.answer(turn);
  }
  expect(order).toEqual(["a", "c", "b", "a"]);
});

test("a turn that waits for a person holds no slot, and a pinned agent has its own", async () => {
  const agents = [{ id: "pin", pinned: true }, ...named("a", "b")];
  const { edge, wake, agent } = await startFleet(fleetOf([{ id: "barn", maxAwake: 2 }], agents));
  const barn = await edge.host({ id: "barn" });
  await wake("pin");
  await barn.answer(await barn.nextTurn());
  for (const id of ["a", "b", "pin"]) await wake(id);
  const [asking, pinned] = [await barn.nextTurn(), await barn.nextTurn()];
  expect([asking, pinned].map(({ sandbox }) => sandbox.agentId)).toEqual(["a", "pin"]);
  expect((await agent("b")).state).toBe("waiting");
  await edge.inHome((home) => {
    const kind = home.approvals.define("test", { data: z.null() });
    kind.request({ agentId: "a", turnId: asking.turnId, title: "May I?", details: [], data: null });
  });
  expect((await barn.nextTurn()).sandbox.agentId).toBe("b");
});

test("a parent's turn does not keep its child out", async () => {
  const { edge, wake } = await startFleet(fleetOf([{ id: "barn", maxAwake: 1 }], named("scout")));
  const barn = await edge.host({ id: "barn" });
  await wake("scout");
  const { turnId } = await barn.nextTurn();
  await barn.call("tools.call", { turnId, callId: "1", name: "start_agent", input: { task: "Count the herons." } });
  expect((await barn.nextTurn()).sandbox.agentId).not.toBe("scout");
});

test("a move waits for the running turn, and events that come meanwhile run on the new host", async () => {
  const { edge, barn, shed, turn, wake, agent, files } = await withFilesOnBarn();
  const moving = move(edge, { host: "shed" });
  await until(() => edge.inHome((home) => home.holds.of("scout")));
  await wake("scout");
  await expect(move(edge, { host: "shed" })).rejects.toThrow("is busy");
  await barn.answer(turn);
  expect((await moving).at(-1)).toEqual({ agent: "scout", from: "barn", to: "shed", bytes: files.length });
  expect((await shed.nextTurn()).sessionId).toBe(turn.sessionId);
  expect(await sha256Hex(shed.files.get("scout"))).toBe(await sha256Hex(files));
  expect([barn.files.size, barn.agents.size, barn.turns.size, (await agent("scout")).host]).toEqual([0, 0, 1, "shed"]);
});

test.each(["barn", "shed"])("a move during which %s is lost leaves the original whole, and no copy", async (lost) => {
  const { edge, barn, shed, turn, wake, agent, files } = await withFilesOnBarn();
  await barn.answer(turn);
  const victim = { barn, shed }[lost];
  shed.handlers["volumes.import"] = async ({ agentId }, { input }) => {
    for await (const chunk of input) {
      shed.files.set(agentId, chunk);
      victim.close();
    }
  };
  barn.handlers["volumes.export"] = async (_params, { write }) => {
    for (let part = 0; part < 8; part++) await write(files);
  };
  await expect(move(edge, { host: "shed" })).rejects.toThrow("scout stays on barn");
  await victim.connect();
  await wake("scout");
  await barn.nextTurn();
  expect([(await agent("scout")).host, barn.files.get("scout") === files, barn.agents.has("scout")]).toEqual([
    "barn",
    true,
    true,
  ]);
  await until(() => shed.files.size === 0);
});

/** `temp` is made at the console, so that it can be purged, and has files on barn. */
async function withTemp() {
  const fleet = await startFleet(fleetOf(named("barn", "shed"), []));
  const [barn, shed] = [await hostWithFiles(fleet.edge, "barn"), await hostWithFiles(fleet.edge, "shed")];
  const make = () => fleet.edge.call(api.createAgent, { id: "temp" });
  const purge = async () => (await fleet.edge.call(api.removeAgent, { agent: "temp", purge: "temp" })).files;
  await make();
  await fleet.wake("temp");
  await barn.answer(await barn.fill(pattern(1000)));
  return { ...fleet, barn, shed, make, purge };
}

test.each([false, true])(
  "the copy that a move left (without files: %s) does not pass to a later agent of that name",
  async (withoutFiles) => {
    const { edge, barn, wake, agent, make, purge } = await withTemp();
    barn.handlers["volumes.remove"] = () => Promise.reject(new Error("the volume is in use"));
    await move(edge, { agent: "temp", host: "shed", withoutFiles });
    await barn.disconnect();
    expect([await purge(), barn.files.has("temp")]).toEqual(["pending", true]);
    await make();
    await expect(move(edge, { agent: "temp", host: "barn" })).rejects.toThrow("has yet to delete");
    await edge.call(api.drainHost, { host: "shed", draining: true });
    await wake("temp");
    expect(await agent("temp")).toMatchObject({ host: "barn" });
    await barn.connect();
    await barn.nextTurn();
    expect(barn.files.has("temp")).toBe(false);
  },
);

test("an agent that is purged during its move gives nothing to the next of its name", async () => {
  const { edge, barn, shed, wake, make, purge } = await withTemp();
  const [begun, resumed] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  barn.handlers["volumes.export"] = async (_params, { write }) => {
    await write(pattern(10));
    begun.resolve();
    await resumed.promise;
  };
  const moving = move(edge, { agent: "temp", host: "shed" }).catch(({ message }) => message);
  await begun.promise;
  await purge();
  await make();
  await wake("temp");
  await barn.nextTurn();
  resumed.resolve();
  expect(await moving).toContain("removed meanwhile");
  expect(shed.files.has("temp")).toBe(false);
});

test("a move may not go against the file, nor to a draining host", async () => {
  const { edge } = await startFleet(fleetOf(named("barn", "shed"), [{ id: "scout", host: "barn" }, { id: "free" }]));
  await edge.host({ id: "shed" });
  await edge.call(api.drainHost, { host: "shed", draining: true });
  await expect(move(edge, { host: "shed" })).rejects.toThrow("Change the config first");
  await expect(move(edge, { agent: "free", host: "shed" })).rejects.toThrow("is draining");
  await expect(move(edge, { host: "nowhere" })).rejects.toThrow('no host "nowhere"');
});

test("a host that returns cannot finish a turn that was given to another, which waits out the old lease", async () => {
  const { edge, barn, shed, turn, eventId, agent } = await withFilesOnBarn();
  await barn.disconnect();
  await move(edge, { host: "shed", withoutFiles: true });
  await edge.advance(LEASE_MS - 10_000);
  expect((await agent("scout")).waitingFor).toContain("its earlier host");
  await edge.advance(10_000);
  const again = await shed.nextTurn();
  await barn.connect();
  expect(barn.calls.findLast(({ method }) => method === "turns.reconcile").params).toEqual({ turnIds: [] });
  await barn.answer(turn, "stale");
  await shed.answer(again, "fresh");
  expect(await edge.call(api.getEvent, { event: eventId })).toMatchObject({ state: "answered", answer: "fresh" });
  expect(barn.files.has("scout")).toBe(true);
});

test("a revoked host loses its link and its turn, and its key no longer links", async () => {
  const { edge, barn, agent } = await withFilesOnBarn();
  await expect(edge.call(api.revokeHost, { host: "barn" })).rejects.toThrow("has the files of scout");
  expect(await edge.call(api.revokeHost, { host: "barn", force: "true" })).toEqual({ id: "barn", stranded: ["scout"] });
  await until(() => barn.agents.size === 0);
  await edge.advance(60_000);
  expect(await agent("scout")).toMatchObject({ state: "waiting", waitingFor: expect.stringContaining("was revoked") });
  expect(await barn.refusal()).toContain("was revoked");
});

test("an incompatible host-agent's words reach host ls", async () => {
  const { edge, barn } = await withFilesOnBarn();
  await barn.disconnect();
  barn.handlers.hello = () => Promise.reject(new Error("the edge speaks link protocol 2. Upgrade the host-agent."));
  await barn.refusal();
  expect((await edge.call(api.listHosts)).items[0]).toMatchObject({
    link: "down",
    error: expect.stringContaining("Upgrade"),
  });
});

test("a host's token works once, for an hour, and only the latest; it opens nothing else", async () => {
  const { edge } = await startFleet(fleetOf(named("barn"), []));
  const issue = async () => (await edge.call(api.inviteHost, { host: "barn" })).token;
  const present = async (token: string, path = JOIN_PATH, method = "POST") => {
    const body = method === "POST" ? JSON.stringify({ publicKey: "k".repeat(43) }) : undefined;
    return (await fetch(ORIGIN + path, { method, headers: { authorization: `Bearer ${token}` }, body })).status;
  };
  const [voided, token] = [await issue(), await issue()];
  expect([
    await present(voided),
    await present(token, "/link", "GET"),
    await present(token, "/api/v1/plane", "GET"),
  ]).toEqual([401, 401, 401]);
  expect((await Promise.all([present(token), present(token)])).sort()).toEqual([200, 401]);
  expect((await edge.call(api.listHosts)).items[0].enrolled).toBe(true);
  const late = await issue();
  vi.setSystemTime(Date.now() + 3_601_000);
  expect(await present(late).finally(vi.useRealTimers)).toBe(401);
});

test("a second machine does not take the id of a host that the file has yet to name", async () => {
  const { edge } = await startFleet(fleetOf([{ id: "barn" }], []));
  const enrol = (letter: string) =>
    edge.call(api.enrolHost, { host: "web", publicKey: letter.repeat(43), unlessTaken: true });
  await enrol("A");
  await enrol("A");
  await expect(enrol("E")).rejects.toThrow("another machine is host web");
  await edge.call(api.revokeHost, { host: "web", force: "false" });
  await enrol("E");
});
