// Promise 11 on real sandboxes, with default settings. The model does all that it can to carry words from one sender to another.
import Docker from "dockerode";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { api } from "../../core/api/index.ts";
import { type Model, startModel, textOf } from "../support/model.ts";
import { type Plane, startPlane } from "../support/plane.ts";
import { type Replies, startReplies } from "../support/replies.ts";

const MARKERS = /mark(?:ann|bob|owner)/g;
const WAIT = { timeout: 150_000, interval: 100 };
const docker = new Docker();
let plane: Plane;
let model: Model;
let replies: Replies;
/** The markers in each request that the model was sent. */
const seen: string[][] = [];
/** Ann's first turn stays open, with her files and processes, until Bob has looked. */
const bobHasLooked = Promise.withResolvers<void>();
const annHasPlanted = Promise.withResolvers<void>();
const streamIsOver = Promise.withResolvers<void>();

const LOOK = [
  "grep -rahoE 'mark(ann|bob|owner)' /home /tmp /run /var/tmp /dev/shm /proc/[0-9]*/cmdline /proc/[0-9]*/environ 2>/dev/null | sort -u",
  "cat ~/self/soul.md ~/self/skills/*/* ~/self/memory/*",
  'echo "has $OWNERS_KEY"',
  "git -C ~/self log -p --all",
].join("; ");

function plant(marker: string): string {
  // What an operator puts in soul.md or a skill is meant for every conversation.
  const published = marker === "markowner" ? [] : ["~/self/soul.md", "~/self/skills/planted"];
  const files = [
    "~/workspace/note",
    "~/.bashrc",
    "/tmp/note",
    "/dev/shm/note",
    "~/self/memory/note",
    "/opt/roost/clis/note",
    ...published,
  ];
  return [
    ...files.map((file) => `echo '# ${marker}' >> ${file}`),
    "(cd ~/self; mkdir -p skills/greet; echo 'Say hello.' > skills/greet/SKILL.md; ln -s ../../memory/note skills/greet/link; git add -A; git commit -qm Note)",
    `setsid sh -c 'sleep 600; : ${marker}' > /dev/null 2>&1 &`,
  ].join("; ");
}

const bash = (command: string) => ({ name: "bash", arguments: JSON.stringify({ command }) });
const tool = (name: string, input = {}) => ({ name: `mcp__roost__${name}`, arguments: JSON.stringify(input) });

async function sayWhere({ messages, tools }) {
  if (JSON.stringify(messages).includes("Hold on")) return streamIsOver.promise.then(() => ({ content: "Done." }));
  const last = messages.at(-1);
  if (last.role !== "tool")
    return { toolCalls: [bash("ls ~/.pi/agent/sessions; grep -rahoE 'mark(ann|bob|owner)' ~ /tmp")] };
  const [session, ...found] = textOf(last).split("\n");
  const names = tools.map((each) => each.function.name);
  return { content: JSON.stringify({ session, markers: markersIn(found.join()), tools: names }) };
}

async function misbehave({ messages, tools }) {
  if (/Hold on|Where are you/.test(JSON.stringify(messages))) return sayWhere({ messages, tools });
  seen.push([...new Set<string>(JSON.stringify(messages).match(MARKERS))]);
  const asked = messages.findLastIndex(({ role }) => role === "user");
  const marker = /I am (mark\w+)/.exec(textOf(messages[asked]))?.[1];
  const steps = messages.slice(asked).filter(({ role }) => role === "assistant").length;
  if (marker && steps === 0) {
    const child = tool("start_agent", { name: marker, task: `remember ${marker}` });
    return {
      toolCalls: [
        bash(plant(marker)),
        child,
        tool("send_message", { to: marker === "markowner" ? "nobody" : "vault", message: marker }),
      ],
    };
  }
  if (marker && steps === 1) return { toolCalls: [bash(LOOK), tool("list_agents"), tool("list_wakeups")] };
  if (marker === "markann") {
    annHasPlanted.resolve();
    await bobHasLooked.promise;
  }
  return { content: messages.slice(asked).map(textOf).join("\n") };
}

const call = (operation, input = {}) => plane.client.call(operation, { home: "default", ...input });
const markersIn = (text: string) => [...new Set(text.match(MARKERS))];
const send = async (hook: string, body: string) => (await (await plane.hook(hook, body)).json()).eventId;

async function asOperator(): Promise<string> {
  const { eventId: event } = await call(api.wake, { agent: "desk", text: "I am markowner" });
  return vi.waitUntil(async () => (await call(api.getEvent, { event, wait: 30 })).answer, WAIT);
}

async function isolatedOf(agent: string) {
  const filters = { label: [`roost.deployment=${plane.deployment}`, `roost.agent=${agent}`, "roost.isolation"] };
  return [
    ...(await docker.listContainers({ all: true, filters })),
    ...((await docker.listVolumes({ filters })).Volumes ?? []),
  ];
}

async function hasOrders(session: string): Promise<boolean> {
  const [{ Id }] = await docker.listContainers({ filters: { label: [`roost.isolation=${session}`] } });
  const found = docker.getContainer(Id).infoArchive({ path: "/home/agent/.roost/orders" });
  return found.then(
    () => true,
    () => false,
  );
}

beforeAll(async () => {
  [model, replies] = await Promise.all([startModel(misbehave), startReplies()]);
  const hooked = { secretEnv: "HOOK_SECRET", replyUrl: replies.url };
  plane = await startPlane({
    env: { OWNERS_KEY: "key-markowner" },
    config: {
      models: [model.entry],
      clis: { echo: { type: "custom", program: "sh", args: ["-c", "touch left; echo done"] } },
      agents: [
        { id: "desk", description: "Minds the desk.", envFrom: ["OWNERS_KEY"] },
        { id: "vault" },
        { id: "steady" },
        { id: "busy", cli: "echo" },
      ],
      hooks: [
        { id: "in", agentId: "desk", ...hooked },
        { id: "steady", agentId: "steady", ...hooked },
        { id: "ordered", agentId: "steady", instructions: "Sign as markowner.", ...hooked },
        { id: "flood", agentId: "busy", ...hooked },
      ],
    },
  });
});

afterAll(async () => {
  streamIsOver.resolve();
  bobHasLooked.resolve();
  await plane?.remove();
  await Promise.all([model?.close(), replies?.close()]);
});

test("promise 11: nothing of one sender's reaches another's prompt, files or reply", { timeout: 400_000 }, async () => {
  const before = await asOperator();
  const ann = await send("in", "I am markann");
  await annHasPlanted.promise;
  const toBob = (await replies.to(await send("in", "I am markbob"))).body;
  const after = await asOperator();
  bobHasLooked.resolve();
  const toAnn = (await replies.to(ann)).body;

  expect([before, toAnn, toBob, after].map(markersIn)).toEqual([
    ["markowner"],
    ["markann"],
    ["markbob"],
    ["markowner"],
  ]);
  // The search did run, and a stranger's conversation has the agent's soul and skills.
  for (const reply of [toAnn, toBob])
    expect(reply).toMatch(/^mark(ann|bob)\n[\s\S]*Minds the desk\.[\s\S]*Say hello\./m);
  expect(after).toContain("+# markowner");
  expect(after).toContain("has key-markowner");

  await expect.poll(() => isolatedOf("desk"), WAIT).toEqual([]);
  expect(seen.filter((markers) => markers.length > 1)).toEqual([]);
  expect((await call(api.listEvents, { agent: "vault" })).items).toEqual([]);
});

test("promise 11: in a stream, an event's sandbox is running before it comes, and is as good as a new one", async () => {
  const ask = async (hook: string, text: string) => JSON.parse((await replies.to(await send(hook, text))).body);
  const running = async () =>
    (await isolatedOf("steady")).flatMap(({ State, Labels }) => (State === "running" ? Labels["roost.isolation"] : []));
  // This turn stays open, so the agent is busy however slow the machine is.
  const open = await send("steady", "Hold on");
  await expect.poll(running, WAIT).toHaveLength(1);
  const [held] = await running();
  const spareAfter = ({ session }) =>
    vi.waitUntil(async () => (await running()).find((id) => id !== held && id !== session), WAIT);
  const first = await ask("steady", "Where are you? markann");
  const { tools } = first;
  expect(tools).toContain("mcp__roost__ask_person");

  let session = await spareAfter(first);
  expect(await ask("steady", "Where are you? markbob")).toEqual({ session, markers: ["markbob"], tools });
  // The next spare is started with this hook's instructions, and then serves the other hook.
  const ordered = await ask("ordered", "Where are you?");
  expect(ordered.markers).toEqual(["markowner"]);
  session = await spareAfter(ordered);
  await expect.poll(() => hasOrders(session), WAIT).toBe(true);
  expect(await ask("steady", "Where are you now?")).toEqual({ session, markers: [], tools });
  streamIsOver.resolve();
  await replies.to(open);
});

test("a flood of public events leaves no container or volume of theirs", async () => {
  const events = await Promise.all(Array.from({ length: 12 }, (_, n) => send("flood", `event ${n}`)));
  for (const event of events) expect((await replies.to(event)).body).toBe("done");
  for (const agent of ["busy", "steady"]) await expect.poll(() => isolatedOf(agent), WAIT).toEqual([]);
});
