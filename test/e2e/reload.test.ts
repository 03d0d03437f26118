// `roost reload` on a real plane: first under a stream of hooks with a light host, then with real sandboxes.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Docker from "dockerode";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { api } from "../../core/api/index.ts";
import { startLightHost } from "../support/light-host.ts";
import { startModel } from "../support/model.ts";
import { type PlaneOptions, startPlane } from "../support/plane.ts";
import { startReplies } from "../support/replies.ts";

const RELOADS = 20;
const home = "default";

async function start(options: PlaneOptions) {
  const plane = await startPlane(options);
  onTestFinished(() => plane.remove());
  return plane;
}

test("6: twenty reloads that add, rename and remove things lose no event and no reply under a stream of hooks", async () => {
  const [replies, model] = await Promise.all([startReplies(), startModel()]);
  onTestFinished(() => Promise.all([replies.close(), model.close()]));
  const hook = (id: string, agentId: string) => ({
    id,
    agentId,
    secretEnv: "HOOK_SECRET",
    replyUrl: replies.url,
    ratePerMinute: 10_000,
  });
  /** Each renames a hook, every other adds or removes an agent, and every fourth renames the agent at work. */
  function fileOf(n: number) {
    const generation = Math.floor(n / 4);
    const id = `worker-${generation}`;
    return {
      models: [model.entry],
      turnsPerHour: 10_000,
      agents: [
        { id, ...(generation > 0 && { renamedFrom: `worker-${generation - 1}` }) },
        ...(n % 2 ? [{ id: "extra" }] : []),
      ],
      hooks: [hook("steady", id), hook(`passing-${n}`, id)],
    };
  }
  const plane = await start({ config: fileOf(0), args: ["--no-host"] });
  const host = await startLightHost(plane.client, () => "done", { work: () => sleep(30) });
  onTestFinished(host.close);
  host.link.serve({ "volumes.copy"() {}, "volumes.remove"() {}, "sandbox.remove"() {} });

  const accepted: string[] = [];
  const refused: unknown[] = [];
  async function send(id: string, bytes = 0) {
    const response = await plane.hook(id, JSON.stringify({ id: crypto.randomUUID(), pad: "x".repeat(bytes) }));
    const answer = await response.json();
    if (response.status === 202) accepted.push(answer.eventId);
    else refused.push([id, response.status, answer]);
  }
  let sending = true;
  const streams = [0, 200_000].map(async (bytes) => {
    for (; sending; await sleep(bytes ? 500 : 100)) await send("steady", bytes);
  });

  for (let n = 1; n <= RELOADS; n++) {
    await send(`passing-${n - 1}`);
    plane.writeConfig(fileOf(n));
    expect(await plane.json("reload", "--yes")).toMatchObject({ reloaded: true, differs: true, strands: [] });
  }
  sending = false;
  await Promise.all(streams);

  expect(refused).toEqual([]);
  expect(accepted.length).toBeGreaterThan(3 * RELOADS);
  const unanswered = () =>
    accepted.filter((id) => !replies.received.some(({ eventIds, signed }) => signed && eventIds.includes(id)));
  await expect.poll(unanswered).toEqual([]);
  const events = await plane.client.all(api.listEvents, { home, agent: "worker-5" });
  expect(events.map(({ id }) => id).sort()).toEqual(accepted.sort());
  expect(events.filter(({ state, attempts }) => state !== "answered" || attempts > 0)).toEqual([]);
  // No turn was cut and run again.
  expect(host.answers()).toHaveLength(new Set(events.map(({ turnId }) => turnId)).size);
}, 330_000);

test("a reload takes .env, asks before it widens, and changes nothing for a bad file. SIGHUP applies only what narrows", async () => {
  const hooks = [{ id: "in", agentId: "scout", secretEnv: "ROTATING" }];
  const config = { agents: [{ id: "scout", limitUsd: 5 }], hooks };
  const plane = await start({ config, args: ["--no-host"] });
  const hash = async () => (await plane.client.call(api.getPlane, {})).hash;
  const first = await hash();

  writeFileSync(join(plane.dir, ".env"), "ROTATING=the-second-secret\n");
  expect(await plane.roost("reload")).toMatchObject({ code: 0, stderr: expect.stringContaining("secrets: ROTATING") });
  expect((await plane.hook("in", "waits", "the-second-secret")).status).toBe(202);

  for (const [file, code, said] of [
    [{ agents: [{ id: "scout", limitUSD: 5 }] }, 2, "limitUSD"],
    [{ ...config, deployment: "another" }, 2, "only with a restart"],
    [{ ...config, agents: [{ id: "scout", limitUsd: 50 }] }, 1, "Pass --yes"],
  ]) {
    plane.writeConfig(file);
    expect(await plane.roost("reload")).toMatchObject({ code, stderr: expect.stringContaining(said) });
  }
  process.kill(plane.pid(), "SIGHUP");
  await expect.poll(plane.output).toContain("SIGHUP: nothing was reloaded: this widens");
  const { token } = await plane.client.call(api.issueToken, { name: "op", role: "operator" });
  const asOperator = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: "{}" };
  expect((await fetch(`${plane.url}/api/v1/plane/reload`, asOperator)).status).toBe(403);
  await expect(plane.client.call(api.reload, { apply: "an earlier review" })).rejects.toThrow("has changed since");
  expect(await hash()).toBe(first);

  plane.writeConfig({ agents: [] });
  process.kill(plane.pid(), "SIGHUP");
  await expect.poll(plane.output).toMatch(/agent scout is removed, but has 1 waiting event.*The plane now runs/s);
  expect(await hash()).not.toBe(first);
});

test("a turn goes on through a reload that adds the first remote host, and a renamed agent keeps its files", async () => {
  const model = await startModel();
  onTestFinished(model.close);
  const config = { models: [model.entry], agents: [{ id: "scout" }] };
  const plane = await start({ config });
  const command = "echo kept > note; until [ -e go ]; do sleep 0.1; done";
  const { eventId } = await plane.client.call(api.wake, { home, agent: "scout", text: `run: ${command}` });
  await expect.poll(async () => (await plane.sh("scout", "cat note")).stdout).toBe("kept\n");

  const { stdout } = await plane.roost("host", "add", "attic", "--dial-out");
  const { hosts } = parse(stdout.slice(stdout.indexOf("hosts:")));
  plane.writeConfig({ ...config, hosts });
  expect(await plane.json("reload", "--yes")).toMatchObject({ reloaded: true, strands: [] });
  await plane.sh("scout", "touch go");

  plane.writeConfig({ ...config, hosts, agents: [{ id: "ranger", renamedFrom: "scout" }] });
  expect(await plane.json("reload")).toMatchObject({ reloaded: true, widens: false });
  expect(await plane.client.call(api.getEvent, { home, event: eventId })).toMatchObject({
    agentId: "ranger",
    state: "answered",
    attempts: 0,
  });
  await expect.poll(async () => (await plane.sh("ranger", "cat note")).stdout).toBe("kept\n");
  const filters = { label: [`roost.deployment=${plane.deployment}`, "roost.agent=scout"] };
  await expect.poll(async () => (await new Docker().listVolumes({ filters })).Volumes ?? []).toEqual([]);
});
