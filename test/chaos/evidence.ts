// What the checks judge: the home's records through its API, and what the engines, disks and receivers hold.
import { globSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import PostalMime from "postal-mime";
import type { AgentView } from "../../core/api/agents.ts";
import type { EventView } from "../../core/api/events.ts";
import type { HostView } from "../../core/api/hosts.ts";
import { api } from "../../core/api/index.ts";
import type { LogEntry } from "../../core/api/log.ts";
import type { Need } from "../../core/api/overview.ts";
import { APP_LOGIN } from "../support/github/state.ts";
import { ANN } from "../support/telegram.ts";
import type { Cap } from "./caps.ts";
import { HOME } from "./config.ts";
import type { Restart } from "./faults.ts";
import type { Act, Sighting } from "./model.ts";
import { lookAsTenant, type Reloaded } from "./operator.ts";
import { type Message, PROBES } from "./plan.ts";
import type { Bill } from "./provider.ts";
import type { Visit } from "./services.ts";
import type { Strike } from "./strikes.ts";
import type { Acknowledged } from "./traffic.ts";
import type { World } from "./world.ts";

export interface Evidence {
  /** The run did not wait for the plane to go idle. */
  quick: boolean;
  strikes: Strike[];
  acknowledged: Acknowledged[];
  /** The messages that were sent once all was healed. */
  probes: Message[];
  events: EventView[];
  agents: AgentView[];
  hosts: HostView[];
  needs: Need[];
  turns: {
    id: string;
    host: string;
    state: string;
    error?: string;
    openedAt: number;
    endedAt?: number;
    eventIds: string[];
  }[];
  /** Hook replies, mails, comments and chat messages. One that arrives twice has the same `key`. */
  replies: { key: string; text: string }[];
  /** By mark, what the model was to do for that event, and the marks for which it has begun to. */
  acts: Record<string, Act>;
  played: string[];
  sightings: Sighting[];
  hanging: { agent: string }[];
  visits: Visit[];
  reloads: Reloaded[];
  restarts: Restart[];
  tenantSaw: string;
  bills: Bill[];
  ledger: { agentId: string; usd: number }[];
  /** What the audit says that each model request cost. */
  charges: { agentId: string; usd: number }[];
  caps: Cap[];
  reservations: { agentId: string; reservedUsd: number }[];
  containers: { host: string; name: string; running: boolean; network: string; labels: Record<string, string> }[];
  crashes: string[];
  secrets: Record<string, string>;
  /** By where it was found. */
  outputs: Record<string, string>;
}

export type Noted = Pick<Evidence, "quick" | "strikes" | "caps">;

/** The part that still changes while a plane settles, and is cheap to ask for. */
export async function gatherState(world: World, noted: Noted) {
  const { acknowledged, model } = world;
  const { client } = world.plane;
  const agents = await client.all(api.listAgents, HOME);
  const events = await Promise.all(agents.map(({ id }) => client.all(api.listEvents, { ...HOME, agent: id })));
  const containers = Object.entries(world.hosts).map(async ([host, { docker }]) =>
    (await docker.listContainers({ all: true })).map(({ Names, State, Labels, HostConfig }) => ({
      host,
      name: Names[0],
      running: State === "running",
      network: HostConfig.NetworkMode,
      labels: Labels,
    })),
  );
  const mails = await Promise.all(world.mailed.map(({ raw }) => PostalMime.parse(raw)));
  return {
    ...noted,
    agents,
    hosts: await client.all(api.listHosts, HOME),
    needs: (await client.call(api.listNeeds, { ...HOME, limit: 500 })).items,
    events: events.flat(),
    bills: world.provider.bills,
    acknowledged: [...acknowledged, ...Array.from(model.sent, (mark) => ({ mark, by: "peer" as const }))],
    containers: (await Promise.all(containers)).flat(),
    reservations: await client.all(api.listSpend, HOME),
    replies: [
      ...world.replies.received.map(({ idempotencyKey, body }) => ({ key: idempotencyKey, text: body })),
      ...mails.map(({ messageId, text }) => ({ key: messageId, text })),
      ...world.github.comments.flatMap(({ id, author, body }) =>
        author === APP_LOGIN ? { key: `${id}`, text: body } : [],
      ),
      // Neither service takes a key, so only the same words are the same reply.
      ...[...world.slack.posts("D0ANN"), ...world.telegram.posts(ANN)].map(({ shown }) => ({
        key: "chat",
        text: shown,
      })),
    ],
  };
}

export async function readLog({ plane }: World): Promise<LogEntry[]> {
  const log: LogEntry[] = [];
  for (;;) {
    const { items } = await plane.client.call(api.readLog, { ...HOME, after: log.at(-1)?.seq ?? 0, limit: 500 });
    if (items.length === 0) return log;
    log.push(...items);
  }
}

function filesIn(place: string, folder: string, patterns: string[]): [string, string][] {
  const names = globSync(patterns, { cwd: folder, exclude: ["mounts", "reserve"] });
  const files = names.filter((name) => lstatSync(join(folder, name), { throwIfNoEntry: false })?.isFile());
  if (files.length === 0) throw new Error(`found no files of ${place} in ${folder}`);
  return files.map((name) => [`${place}: ${name}`, readFileSync(join(folder, name), "latin1")]);
}

export async function gather(world: World, noted: Noted): Promise<Evidence> {
  const { plane, hosts, model, provider, shop, reloads, restarts, crashes, secrets } = world;
  const state = await gatherState(world, noted);
  const log = await readLog(world);
  const traces = [];
  for (const turn of new Set(log.flatMap(({ turnId }) => turnId ?? [])))
    traces.push(await plane.client.call(api.traceTurn, { ...HOME, turn }));
  const audit = await plane.client.all(api.listAudit, HOME);
  const answered = {
    log,
    traces,
    events: state.events,
    replies: state.replies,
    mails: world.mailed,
    audit,
    outbox: await plane.client.all(api.listOutbox, HOME),
    hosts: state.hosts,
    needs: state.needs,
    prompts: [...model.heard],
  };
  const outputs = Object.entries(answered).map(([name, value]) => [`the ${name}`, JSON.stringify(value)]);
  outputs.push(["the edge's output", plane.output()], ...filesIn("the edge", plane.stateDir, ["**/*.sqlite*"]));
  for (const [id, host] of Object.entries(hosts)) {
    const { DockerRootDir } = await host.docker.info();
    const ofSandboxes = ["containers/**", "volumes/**", "volumes/*/_data/.pi/**"];
    outputs.push([`the output of ${id}`, host.output()], ...filesIn(id, host.disk.outside, ["*"]));
    outputs.push(...filesIn(`the engine of ${id}`, DockerRootDir, ofSandboxes));
  }
  const turns = traces.map((trace) => ({ ...trace, eventIds: trace.events.map(({ id }) => id) }));
  return {
    ...state,
    ledger: await plane.client.all(api.readLedger, HOME),
    charges: audit.flatMap(({ agentId, costUsd }) => (costUsd ? { agentId, usd: costUsd } : [])),
    probes: PROBES,
    turns,
    acts: Object.fromEntries(model.acts),
    played: [...model.played.keys()],
    sightings: model.sightings,
    hanging: [...provider.hanging],
    visits: shop.visits,
    reloads,
    restarts,
    tenantSaw: await lookAsTenant(world),
    crashes,
    secrets,
    outputs: Object.fromEntries(outputs),
  };
}
