// What a child is given: the defaults as its parent holds them. It is worked out from the parent each time,
// so whatever the parent loses, its descendants lose with it.
import { deriveGrants, type Provisions } from "../config/merge.ts";
import type { AgentConfig } from "../config/types.ts";
import { dependsOnAuthority } from "./authority.ts";
import { isOpenDoor } from "./decide.ts";
import { EVENT_SEGMENT } from "./event-values.ts";
import type { Grant } from "./grant.ts";
import { beats, matchesHost, matchesPort } from "./match.ts";
import { DEFAULT_PORTS } from "./target.ts";

export interface Birth {
  id: string;
  /** The host or label that its parent asked for. */
  host?: string;
  /** What its parent ran with when it started it. */
  yolo: boolean;
}

type Region = Pick<Grant, "host" | "pathPrefix" | "methods">;

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

function sharePort(a: Grant, b: Grant): boolean {
  return (["http", "https"] as const).some((scheme) => {
    const target = { scheme, host: a.host, port: a.port ?? DEFAULT_PORTS[scheme] };
    return matchesPort(a, target) && matchesPort(b, target);
  });
}

/** What both grants cover, if anything. */
function overlapOf(a: Grant, b: Grant): Region | undefined {
  const host = matchesHost(a.host, b.host) ? b.host : matchesHost(b.host, a.host) ? a.host : undefined;
  const folder = ({ pathPrefix = "" }: Grant): string => pathPrefix.toLowerCase().replace(/\/?$/, "/");
  const deeper = folder(a).startsWith(folder(b)) ? a : folder(b).startsWith(folder(a)) ? b : undefined;
  const methods = a.methods?.filter((method) => b.methods?.includes(method) ?? true) ?? b.methods;
  if (!host || !deeper || methods?.length === 0 || !sharePort(a, b)) return undefined;
  return { host, pathPrefix: deeper.pathPrefix, methods };
}

/** `kept` with the segments of `passed` wherever either has `{event.…}`, since some event makes the two equal there. */
function alignedWith(kept: Grant, passed: Grant): Grant {
  const others = passed.pathPrefix?.split("/") ?? [];
  const segments = kept.pathPrefix?.split("/").map((segment, at) => {
    const other = others[at];
    return other !== undefined && (EVENT_SEGMENT.test(segment) || EVENT_SEGMENT.test(other)) ? other : segment;
  });
  return { ...kept, pathPrefix: segments?.join("/") };
}

/** A grant that the parent keeps to itself may narrow one that it passes on. This narrows the child's as much. */
function limitOf(own: Grant, passed: Grant): Grant | undefined {
  // An open door lets a model or a server that the console added keep its key, so the parent holds all of that grant.
  if (isOpenDoor(own) && passed.layer === "console" && passed.derivedFrom !== undefined) return undefined;
  const kept = alignedWith(own, passed);
  const region = passed.effect === "deny" || beats(passed, kept) ? undefined : overlapOf(kept, passed);
  if (!region) return undefined;
  const sameKey = passed.injection.kind === "none" || same([kept.injection, kept.git], [passed.injection, passed.git]);
  // A count or a trust of the parent's own cannot be shared out, so the child goes without those requests.
  const isCopyable = sameKey && kept.perTurn === undefined && (kept.effect === "allow" || !dependsOnAuthority(own));
  if (isCopyable && (kept.effect === "allow" || passed.effect === "ask")) return undefined;
  const { port, scheme, injection, git, trust, perTurn } = passed;
  const where = { ...region, id: `${kept.id}>${passed.id}`, port, scheme, layer: kept.layer };
  return isCopyable
    ? { ...where, effect: "ask", injection, git, trust, perTurn }
    : { ...where, effect: "deny", injection: { kind: "none" } };
}

function pick(held: Record<string, string>, offered: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(held).filter(([name]) => Object.hasOwn(offered, name)));
}

export function childOf(home: Provisions, parent: AgentConfig, { id, host, yolo }: Birth): AgentConfig {
  const { defaults } = home;
  const inDefaults = (grant: Grant): boolean =>
    grant.layer === "file" && defaults.grants.some((each) => each.id === grant.id);
  const both = <T>(held: T[] | undefined, offered: T[] | undefined): T[] | undefined =>
    offered?.filter((item) => held?.includes(item) ?? true) ?? held;
  // Every key is listed, so that a new setting does not compile until someone decides what a child gets of it.
  const child = deriveGrants(home, {
    id,
    renamedFrom: undefined,
    parent: parent.id,
    description: `A child of ${parent.id}.`,
    instructions: defaults.instructions,
    // The parent's own may need grants that the child lacks.
    setup: defaults.setup,
    schedules: [],
    pinned: false,
    host: host === undefined ? defaults.host : [...defaults.host, host],
    yolo: yolo && parent.yolo && defaults.yolo,
    grants: parent.grants.filter((grant) => inDefaults(grant) || grant.effect === "deny"),
    env: pick(parent.env, { ...defaults.env, ...defaults.envFrom }),
    envFrom: pick(parent.envFrom, defaults.envFrom),
    repos: parent.repos.filter(({ repo }) =>
      defaults.repos.some((each) => each.repo.toLowerCase() === repo.toLowerCase()),
    ),
    mcp: parent.mcp.filter((server) => defaults.mcp.includes(server)),
    tools: both(parent.tools, defaults.tools),
    providerTools: parent.providerTools?.filter((tool) => defaults.providerTools?.includes(tool)),
    talksTo: parent.talksTo?.filter((peer) => defaults.talksTo?.includes(peer)),
    model: parent.model,
    ownModel: parent.ownModel,
    fallback: parent.fallback,
    cli: parent.cli,
    image: parent.image,
    runtime: parent.runtime,
    packages: parent.packages,
    skills: parent.skills,
    knowledge: parent.knowledge,
    browser: parent.browser,
    memoryBytes: parent.memoryBytes,
    nanoCpus: parent.nanoCpus,
    diskBytes: parent.diskBytes,
    concurrency: parent.concurrency,
    limitUsd: parent.limitUsd,
    eventLimitUsd: parent.eventLimitUsd,
    shadow: parent.shadow,
    rehearsal: parent.rehearsal,
  } satisfies AgentConfig & Record<keyof AgentConfig, unknown>);
  // The console may have opened a host to every agent, the child included.
  const opened = parent.grants.filter(({ layer, effect }) => layer === "console" && effect === "allow");
  const passed = [...child.grants, ...opened];
  const kept = parent.grants.filter((grant) => !passed.some((each) => each.id === grant.id));
  const limits = kept.flatMap((own) => passed.flatMap((grant) => limitOf(own, grant) ?? []));
  return { ...child, grants: [...limits, ...child.grants] };
}
