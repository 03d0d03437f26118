import { expect, test } from "vitest";
import { api } from "../../../core/api/index.ts";
import { loadConfig } from "../../../core/config/load.ts";
import { outlineOf } from "../../../core/config/outline.ts";
import { diffConfigs } from "../../../core/review/diff.ts";
import { AGENT_COLUMNS } from "../../../edge/policies/renames/rewrite.ts";
import { startFamily } from "../family.ts";
import { BASIC, type Edge, startEdge, until } from "../support.ts";

const schedules = [{ id: "digest", expression: "0 8 1 1 *", body: "Write it." }];
const fileWith = (agent: { id: string; renamedFrom?: string }, more = {}) => ({
  ...BASIC,
  agents: [{ ...agent, schedules }],
  hooks: [{ ...BASIC.hooks[0], agentId: agent.id, conversation: "hook", isolate: false, trust: "participant" }],
  ...more,
});
const [SCOUT, RANGER] = [fileWith({ id: "scout" }), fileWith({ id: "ranger", renamedFrom: "scout" })];
const configOf = (file: object) => loadConfig(JSON.stringify(file)).config;
const effectsOf = (edge: Edge, file: object) =>
  edge.client.call(api.previewEffects, { homes: outlineOf(configOf(file)) });
const volumeCalls = (host) => host.calls.filter(({ method }) => method.startsWith("volumes."));

/** Every place that still has the name as a whole value, or as a string in JSON. */
const mentionsOf = (edge: Edge, name: string) =>
  edge.inHome(({ db }) =>
    db.tables().flatMap((table) =>
      db
        .all(`PRAGMA table_info("${table}")`)
        .filter(({ name: column }) =>
          db.get(`SELECT 1 FROM "${table}" WHERE "${column}" = ?1 OR instr("${column}", '"' || ?1 || '"')`, name),
        )
        .map((column) => `${table}.${column.name}`),
    ),
  );

/** Gives the agent files, a conversation and some spending. */
async function work(edge: Edge, host, agentId: string) {
  await edge.hook("deploys", crypto.randomUUID());
  const turn = await host.nextTurn();
  await host.report({ kind: "sandbox.state", sandbox: { agentId }, awake: true, yolo: true });
  await edge.inHome(({ spend }) => spend.charge({ turnId: turn.turnId, item: "search", usd: 0.25 }));
  await host.answer(turn);
  return turn;
}

test("a rename in the file takes along the queue, conversation, schedules, spending, grants and files", async () => {
  const edge = await startEdge(SCOUT);
  const host = await edge.host();
  const first = await work(edge, host, "scout");
  await edge.call(api.addConfigRow, { kind: "grant", values: { host: "docs.example.com", agents: "scout" } });
  expect(await edge.call(api.holdForRename, { agent: "scout" })).toEqual({ openTurns: 0 });
  const quoting = '{"agentId":"someone"}';
  await edge.hook("deploys", quoting);
  expect(await effectsOf(edge, RANGER)).toEqual({
    strands: [],
    renames: [{ home: "default", from: "scout", to: "ranger" }],
  });

  const copied = Promise.withResolvers<void>();
  host.handlers["volumes.copy"] = () => copied.promise;
  await edge.deploy(RANGER);
  await until(() => volumeCalls(host).length > 0);
  expect([host.turns.size, [...host.agents.keys()]]).toEqual([1, []]);
  copied.resolve();
  const second = await host.nextTurn();
  expect(second).toMatchObject({ sandbox: { agentId: "ranger" }, sessionId: first.sessionId });
  expect(second.prompt).toContain(quoting);
  expect(host.agents.get("ranger").grants.map((grant) => grant.host)).toContain("docs.example.com");
  await host.answer(second);
  await until(() => edge.inHome(({ renames }) => !renames.isCarrying("scout")));
  expect(volumeCalls(host)).toEqual([
    { method: "volumes.copy", params: { agentId: "scout", to: "ranger", isolations: [] } },
    { method: "volumes.remove", params: { agentId: "scout" } },
  ]);
  expect((await edge.call(api.listEvents, { agent: "ranger" })).items.map(({ state }) => state)).toEqual([
    "answered",
    "answered",
  ]);
  expect(await edge.inHome(({ db }) => db.all("SELECT account, nanos FROM account_days"))).toEqual([
    { account: "ranger", nanos: 25e7 },
  ]);
  expect((await mentionsOf(edge, "scout")).sort()).toEqual([
    "confirmed_outline.outline",
    "renames.former",
    "store_changes.change",
  ]);

  // The key may stay in the file.
  await edge.deploy(RANGER);
  expect([volumeCalls(host).length, await effectsOf(edge, RANGER)]).toEqual([2, { strands: [], renames: [] }]);
});

test("an open turn runs again under the new name with no try used, also after two renames with the host away", async () => {
  const edge = await startEdge(SCOUT);
  const host = await edge.host();
  await edge.hook("deploys", "hello");
  await host.nextTurn();
  await host.disconnect();
  await edge.deploy(RANGER);
  await edge.deploy(fileWith({ id: "warden", renamedFrom: "ranger" }));
  await host.connect();
  await host.answer(await host.nextTurn());
  expect(volumeCalls(host)[0].params).toMatchObject({ agentId: "scout", to: "warden" });
  expect((await edge.call(api.listEvents, { agent: "warden" })).items).toMatchObject([
    { state: "answered", attempts: 0 },
  ]);
});

test.each([
  { held: "missing", kept: [], ends: "missing" },
  { held: "unchecked", kept: [], ends: "missing" },
  { held: "unchecked", kept: ["ranger"], ends: undefined },
  { held: "rekeyed", kept: [], ends: "missing" },
  { held: "rekeyed", kept: ["ranger"], ends: undefined },
] as const)("a rename lifts no hold for files: $held, and the host then has $kept", async ({ held, kept, ends }) => {
  const edge = await startEdge(SCOUT);
  const host = await edge.host({ handlers: { "volumes.agents": () => ({ agentIds: [...kept] }) } });
  await work(edge, host, "scout");
  await host.disconnect();
  if (held !== "rekeyed") await edge.inHome(({ holds }) => holds.set("scout", held));
  await edge.hook("deploys", "waits");
  await edge.deploy(RANGER);
  if (held === "rekeyed") await edge.inHome(({ signals }) => signals.emit("host.rekeyed", "local"));
  await host.connect();
  await until(() => edge.inHome(({ holds, renames }) => holds.of("ranger") === ends && !renames.isCarrying("scout")));
  expect(volumeCalls(host)[0]).toMatchObject({ method: "volumes.copy", params: { agentId: "scout", to: "ranger" } });
  if (ends) expect(host.turns.size).toBe(1);
  else expect((await host.nextTurn()).sandbox.agentId).toBe("ranger");
});

test("an agent goes on with the conversation that a peer began under its former name", async () => {
  const { edge, wake, turnOf } = await startFamily({ agents: [{ id: "ada" }, { id: "bob" }] });
  const before = await wake("ada");
  await before.send("bob", "first");
  await before.answer();
  const first = await turnOf("bob");
  await first.answer();
  await edge.deploy({ ...BASIC, hooks: [], agents: [{ id: "eve", renamedFrom: "ada" }, { id: "bob" }] });
  await (await wake("eve")).send("bob", "second");
  expect(await turnOf("bob")).toMatchObject({ sessionId: first.sessionId, prompt: expect.stringContaining("second") });
  expect(await mentionsOf(edge, "ada")).not.toContain("events.details");
});

test("a change says what it strands, once, and a rename never replaces another agent's files", async () => {
  const edge = await startEdge(SCOUT);
  const host = await edge.host();
  await work(edge, host, "scout");
  await edge.call(api.pause, { agent: "scout" });
  await edge.hook("deploys", "waits");
  const said = async (file: object) => (await effectsOf(edge, file)).strands.map(({ message }) => message).join("\n");
  const unmarked = fileWith({ id: "ranger" });
  expect(await said(unmarked)).toMatch(
    /^agent scout is removed, but has 1 waiting event and files on host local.*renamedFrom: scout/,
  );
  expect(await said({ ...SCOUT, hosts: [{ id: "barn", dialOut: true }] })).toMatch(
    /^host local is removed, but has the files of scout.*- id: local/,
  );
  expect(await said({ ...SCOUT, hosts: [{ id: "local" }, { id: "barn", dialOut: true }] })).toBe("");
  expect(await said({ ...SCOUT, homes: [{ id: "other" }] })).toMatch(/^agent scout is removed.*whole home/);

  await edge.deploy(unmarked);
  expect(await said(unmarked)).toBe("");
  await work(edge, host, "ranger");
  expect(await said(RANGER)).toContain("ranger has files of its own");
  await edge.deploy(RANGER);
  expect([volumeCalls(host), (await edge.call(api.listEvents, { agent: "ranger" })).items.length]).toEqual([[], 1]);
});

test("the console renames its own agents, and leaves the file's to the file", async () => {
  const edge = await startEdge(SCOUT);
  const rename = (agent: string, to: string) => edge.call(api.renameAgent, { agent, to });
  await edge.call(api.createAgent, { id: "helper" });
  await edge.call(api.addConfigRow, { kind: "cap", values: { agent: "helper", limitUsd: "2" } });
  await edge.call(api.wake, { agent: "helper", text: "still there?" });
  await expect(rename("scout", "ranger")).rejects.toThrow("renamedFrom: scout");
  await expect(rename("helper", "scout")).rejects.toThrow("already");
  await expect(rename("helper", "Not A Name")).rejects.toThrow("cannot be an agent's name");
  await expect(rename("nobody", "aide")).rejects.toThrow('no agent "nobody"');
  await rename("helper", "aide");
  expect(await edge.inHome(({ agents }) => agents.list().map(({ id, limitUsd }) => [id, limitUsd]))).toEqual([
    ["aide", 2],
    ["scout", 10],
  ]);
  const host = await edge.host();
  const turn = await host.nextTurn();
  expect([turn.sandbox.agentId, turn.prompt]).toEqual(["aide", expect.stringContaining("still there?")]);
  await expect(rename("aide", "helper")).rejects.toThrow("in a turn");
});

test("the console gives no agent a name that the file still renames", async () => {
  const edge = await startEdge(RANGER);
  await edge.call(api.createAgent, { id: "helper" });
  await expect(edge.call(api.renameAgent, { agent: "helper", to: "scout" })).rejects.toThrow("Remove that line");
});

test("no table keeps an agent's name in a column that a rename would miss", async () => {
  const edge = await startEdge();
  const columns = await edge.inHome(({ db }) =>
    db.tables().flatMap((table) => db.all(`PRAGMA table_info("${table}")`)),
  );
  const named = columns.filter(({ name }) => /agent/i.test(name));
  expect(named.length).toBeGreaterThan(20);
  expect(named.filter(({ name, type }) => !AGENT_COLUMNS.includes(name) || type !== "TEXT")).toEqual([]);
});

test("a rename widens nothing, and a former name goes to one agent", () => {
  expect(diffConfigs(configOf(SCOUT), configOf(RANGER))).toMatchObject({
    widens: false,
    changes: [{ agent: "ranger", message: expect.stringContaining("renamed from scout") }],
  });
  const errorsOf = (agents: object[]) => loadConfig(JSON.stringify({ agents })).errors.map(({ path }) => path);
  expect(errorsOf([{ id: "a" }, { id: "b", renamedFrom: "a" }])).toEqual(["agents[1].renamedFrom"]);
  expect(errorsOf(["b", "c"].map((id) => ({ id, renamedFrom: "a" })))).toEqual(["agents[1].renamedFrom"]);
});
