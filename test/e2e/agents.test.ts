// Agents that work together, and an agent's life, on two hosts with the real pi. Only the model is a stand-in.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Docker from "dockerode";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { api } from "../../core/api/index.ts";
import { MAX_HOPS } from "../../core/policy/chain.ts";
import { type Model, obey, startModel, textOf } from "../support/model.ts";
import { BIN, type Plane, startPlane } from "../support/plane.ts";
import { type Replies, startReplies } from "../support/replies.ts";

const RING = ["ring-0", "ring-1", "ring-2"];
const WAIT = { timeout: 90_000, interval: 100 };
const docker = new Docker();
let plane: Plane;
let model: Model;
let replies: Replies;

const calls = (...all: [string, object][]) => ({
  toolCalls: all.map(([name, input]) => ({ name: `mcp__roost__${name}`, arguments: JSON.stringify(input) })),
});

/** The lead and the ring have minds of their own. Everyone else obeys the prompt. */
function think(request) {
  const prompts = request.messages.filter(({ role }) => role === "user").map(textOf);
  const agent = /You are the agent "(.*?)"/.exec(textOf(request.messages[0]))?.[1];
  if (request.messages.at(-1).role === "tool") return obey(request);
  if (RING.includes(agent)) return calls(["send_message", { to: RING[(RING.indexOf(agent) + 1) % 3], message: "on" }]);
  if (agent !== "lead") return obey(request);
  if (prompts.length === 1) {
    const task = (sum: string) => ({ name: "counter", host: "barn", task: `run: echo sum=$((${sum}))` });
    return calls(["start_agent", task("20 + 1")], ["start_agent", task("40 + 2")]);
  }
  return {
    content: `gathered ${prompts
      .join()
      .match(/sum=\d+/g)
      .sort()
      .join(" ")}`,
  };
}

const call = (operation, input = {}) => plane.client.call(operation, { home: "main", ...input });
const events = async (agent: string, home = "main") => (await call(api.listEvents, { agent, home })).items;

async function ask(agent: string, text: string): Promise<string> {
  const { eventId: event } = await call(api.wake, { agent, text });
  return vi.waitUntil(async () => (await call(api.getEvent, { event, wait: 30 })).answer, WAIT);
}
const use = async (agent: string, tool: string, input = {}) =>
  (await ask(agent, `call: mcp__roost__${tool} ${JSON.stringify(input)}`)).replace(/^printed /, "");

async function hook(id: string, body: string): Promise<string> {
  return (await (await plane.hook(id, body)).json()).eventId;
}
const labelled = (agent: string) => ({ label: [`roost.deployment=${plane.deployment}`, `roost.agent=${agent}`] });
const running = (agent: string) => docker.listContainers({ filters: labelled(agent) });

beforeAll(async () => {
  [model, replies] = await Promise.all([startModel(think), startReplies()]);
  const agents = [
    ...["lead", "open", ...RING].map((id) => ({ id })),
    { id: "strict", yolo: false },
    { id: "keeper", description: "Keeps the bees.", instructions: "Never sell the honey." },
    { id: "sentry", pinned: true },
  ];
  const hooked = { secretEnv: "HOOK_SECRET", replyUrl: replies.url };
  plane = await startPlane({
    config: {
      homes: [{ id: "main" }, { id: "work" }],
      hosts: ["shed", "barn"].map((id) => ({ id, home: "main", dialOut: true })),
      models: [model.entry],
      isolatedIdleMs: 1000,
      agents: [...agents.map((agent) => ({ ...agent, home: "main", host: "shed" })), { id: "outsider", home: "work" }],
      hooks: [
        { id: "count", agentId: "lead", ...hooked },
        { id: "visitors", agentId: "keeper", conversation: "event", isolate: true, ...hooked },
      ],
    },
  });
  for (const id of ["shed", "barn"]) {
    const state = ["--state", join(plane.dir, id)];
    await plane.json("host", "enrol", id, "--home", "main", "--dial-out", ...state);
    plane.watch(spawn(process.execPath, [BIN, "host", "run", ...state], { env: plane.baseEnv }));
  }
});

afterAll(async () => {
  await plane?.remove();
  await Promise.all([model?.close(), replies?.close()]);
});

describe("agents together", () => {
  test("a lead that a hook wakes starts two children on another host, gathers their answers and replies", async () => {
    const eventId = await hook("count", "count the stock");
    const reply = await vi.waitUntil(
      () => replies.received.find(({ body }) => body === "gathered sum=21 sum=42"),
      WAIT,
    );
    expect(reply).toMatchObject({ agentId: "lead", signed: true, eventIds: [eventId] });
    const family = (await plane.json("ls")).filter(({ id, parent }) => id === "lead" || parent === "lead");
    expect(family.map(({ host }) => host)).toEqual(["barn", "barn", "shed"]);
    expect(await events("lead")).toMatchObject(
      Array(3).fill({ conversation: expect.stringMatching(/^hook:count:/), trust: "public" }),
    );
  });

  test.each([
    ["open", true],
    ["strict", false],
  ])("the reach table, under %s", async (grandparent, yolo) => {
    const start = async (by: string, name: string) =>
      /Started (\S+)\./.exec(await use(by, "start_agent", { name, task: "wait" }))[1];
    const parent = await start(grandparent, "parent");
    const [me, sibling] = [await start(parent, "me"), await start(parent, "sibling")];
    const nephew = await start(sibling, "nephew");
    const reach = async (agent: string, others: string[]) => {
      const listed = JSON.parse(await use(agent, "list_agents")).agents.map(({ id }) => id);
      expect((await plane.json("peers", agent)).map(({ id }) => id)).toEqual(listed);
      return others.map((id) => listed.includes(id));
    };
    expect(await reach(me, [parent, sibling, nephew, grandparent, "keeper"])).toEqual([true, true, true, yolo, yolo]);
    expect(await reach(grandparent, [me, "keeper"])).toEqual([true, yolo]);
    expect(await use(me, "send_message", { to: grandparent, message: "hi" })).toContain(
      yolo ? "Sent" : "there is no agent",
    );
    await plane.json("rm", parent, "--purge", "--confirm", parent);
  });

  test("promise 9: an agent of another home is like one that does not exist", async () => {
    const send = (to: string) => use("open", "send_message", { to, message: "hi" });
    expect(await send("outsider")).toBe((await send("nobody")).replace("nobody", "outsider"));
    expect(await events("outsider", "work")).toEqual([]);
    const { stdout } = await plane.roost("peers", "strict");
    expect(stdout).toMatch(/^outsider +work .* no +it is in another home$/m);
    expect(stdout).toMatch(/^keeper +main .* no +yolo is false/m);
  });

  test("a ring of three stops by itself, and says why", async () => {
    await ask(RING[0], "start");
    const why = `passed between agents ${MAX_HOPS} times`;
    await vi.waitUntil(async () => (await events(RING[MAX_HOPS % 3]))[0]?.answer?.includes(why), WAIT);
    const all = (await Promise.all(RING.map((id) => events(id)))).flat();
    expect(all.map(({ state }) => state)).toEqual(Array(MAX_HOPS + 1).fill("answered"));
  });
});

describe("an agent", () => {
  test("that is pinned is awake with no event, and again after its container dies", async () => {
    const { Id } = await vi.waitUntil(
      async () => (await running("sentry")).find((each) => each.Labels["roost.pinned"]),
      WAIT,
    );
    await docker.getContainer(Id).remove({ force: true });
    await vi.waitUntil(async () => (await running("sentry")).length > 0, WAIT);
    expect(await events("sentry")).toEqual([]);
  });

  test("has a repository from its first boot, which an isolated conversation sees read-only, and nothing else", async () => {
    const visit = async (script: string) => (await replies.to(await hook("visitors", `run: ${script}`))).body;
    expect(await visit("cat ~/self/soul.md; echo $((6 * 7))th-visitor > mine")).toContain("Keeps the bees.");
    const skillsCopiedAt = await visit("stat -c %z ~/self/skills");
    expect(skillsCopiedAt).toMatch(/^printed \d{4}-/);
    const edit = "cd ~/self; echo 'I hum.' > soul.md; git commit -qam Hum; git log --format=%s; ls";
    expect((await plane.sh("keeper", edit)).stdout).toBe("Hum\nFirst boot\nmemory\nskills\nsoul.md\n");
    await ask("keeper", "the 42th-secret");
    expect(textOf(model.mock.getLastRequest().body.messages[0])).toMatch(
      /Never sell the honey\.[\s\S]*<<<(SOUL-\w+)\nI hum\.\n\1>>>/,
    );

    const search = "grep -rlE '42th-(secret|visitor)' /home /tmp /run; echo searched";
    expect((await plane.sh("keeper", search)).stdout).toMatch(/sessions.*\nsearched/);
    expect(await visit(`cat ~/self/soul.md; touch ~/self/x 2>&1; ${search}`)).toMatch(
      /^printed I hum\.\n.*Read-only file system\nsearched$/,
    );
    // A part is absent for an instant while it is replaced, so one that has not changed is left alone.
    expect(await visit("stat -c %z ~/self/skills")).toBe(skillsCopiedAt);
  });

  test("loses the container and the files of an isolated conversation that is idle, and keeps its own", async () => {
    await replies.to(await hook("visitors", "run: touch mine"));
    const filters = labelled("keeper");
    const left = async () => ({
      containers: (await docker.listContainers({ all: true, filters })).length,
      volumes: (await docker.listVolumes({ filters })).Volumes.length,
    });
    // Its own container, its home folder, its repository and the public part of that.
    await expect.poll(left, { timeout: 60_000, interval: 250 }).toEqual({ containers: 1, volumes: 3 });
  });

  test("forgets its conversation when cleared", async () => {
    expect(await ask("keeper", "recall")).toContain("42th-secret");
    await plane.json("clear", "keeper");
    expect(await ask("keeper", "recall")).not.toContain("42th-secret");
  });

  test("takes files in and gives them back, whole", async () => {
    const big = randomBytes(5 * 1024 * 1024);
    mkdirSync(join(plane.dir, "box/empty"), { recursive: true });
    writeFileSync(join(plane.dir, "box/big ü#1.bin"), big);
    writeFileSync(join(plane.dir, "box/none"), "");
    writeFileSync(join(plane.dir, "box/run.sh"), "echo ran", { mode: 0o755 });
    expect(await plane.json("cp", "box", "keeper:")).toMatchObject({ files: 3, bytes: big.length + 8 });
    expect((await plane.sh("keeper", "ln -s /etc box/link; box/run.sh")).stdout).toBe("ran\n");

    expect((await plane.json("cp", "keeper:box", "back")).skipped).toEqual(["box/link"]);
    expect(readFileSync(join(plane.dir, "back/big ü#1.bin")).equals(big)).toBe(true);
    expect(statSync(join(plane.dir, "back/run.sh")).mode & 0o100).toBe(0o100);
    expect(["empty", "none"].map((name) => existsSync(join(plane.dir, "back", name)))).toEqual([true, true]);
    await expect(call(api.readFile, { agent: "keeper", path: "nope" })).rejects.toThrow("no such file");
    const refused = await plane.roost("cp", "box/big ü#1.bin", "keeper:/etc/");
    expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining("the agent may not")]);
  });

  test("keeps its files when it is removed, and leaves none when it is purged", async () => {
    const make = () => call(api.createAgent, { id: "temp" });
    await make();
    await plane.sh("temp", "echo kept > note; echo mine > ~/self/soul.md");
    expect((await plane.json("rm", "temp")).files).toBe("kept");
    await make();
    expect((await plane.sh("temp", "cat note ~/self/soul.md")).stdout).toBe("kept\nmine\n");

    expect((await plane.roost("rm", "temp", "--purge")).code).toBe(2);
    expect((await plane.json("rm", "temp", "--purge", "--confirm", "temp")).files).toBe("deleted");
    expect((await docker.listVolumes({ filters: labelled("temp") })).Volumes ?? []).toEqual([]);
    await make();
    expect((await plane.sh("temp", "ls; head -1 ~/self/soul.md")).stdout).toBe("# temp\n");
  });
});
