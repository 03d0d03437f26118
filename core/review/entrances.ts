// The ways in which a stranger can start an agent's work, and the agents to which that work can pass.
import type { AgentConfig, HomeConfig, PlaneConfig } from "../config/types.ts";
import { takesPublicInput } from "./channels.ts";

export interface Entrance {
  /** As an event's source names it, such as `hook:alerts` or `agent:desk`. */
  id: string;
  agentId: string;
  /** Such as "the hook alerts" or "mail from anyone". */
  words: string;
  /** Strangers who come this way are not kept apart. This says from what, as a sentence. */
  shares?: string;
  /** Their work runs in the agent's own sandbox, where the secrets of `envFrom` are. */
  entersOwnSandbox?: boolean;
  /** Someone who is trusted must pass the stranger's text on, and the work then has that person's trust. */
  needsInsider?: boolean;
}

type Finder = (plane: PlaneConfig, home: HomeConfig) => Entrance[];

const hooks: Finder = (plane, home) =>
  plane.hooks
    .filter((hook) => hook.home === home.id && hook.trust === "public")
    .map(({ id, agentId, conversation, isolate }) => {
      const shared = [
        [conversation === "shared", "the operator's conversation and files"],
        [!isolate, "the agent's own files"],
        [conversation === "hook", "one conversation"],
      ].find(([holds]) => holds)?.[1];
      const shares = shared ? `All who use the hook ${id} share ${shared}.` : undefined;
      return { id: `hook:${id}`, agentId, words: `the hook ${id}`, shares, entersOwnSandbox: !isolate };
    });

const channels: Finder = (plane, home) =>
  plane.channels
    .filter((channel) => channel.home === home.id && takesPublicInput(channel))
    .map((channel) => ({
      id: `channel:${channel.id}`,
      agentId: channel.agentId,
      words: `the ${channel.kind} channel ${channel.id}`,
      needsInsider: channel.kind === "github" && !channel.public,
    }));

const mail: Finder = (_plane, { email, agents }) =>
  (email?.senders ?? [])
    .filter(({ trust }) => trust === "public")
    .flatMap(({ address, agents: recipients = agents.map(({ id }) => id) }) => {
      const mailbox = email?.imap ? `, in the mailbox ${email.address}` : "";
      const forged = email?.unproven === "accept" ? ", with no proof of its sender" : "";
      const words = `mail from ${address === "*" ? "anyone" : address}${mailbox}${forged}`;
      return recipients.map((agentId) => ({ id: `mail:${address}`, agentId, words }));
    });

const relayedMail: Finder = (_plane, { email, agents }) => {
  if (!email) return [];
  // Relayed mail is public whatever its sender's rule says, and only a rule for `*` narrows where it may go.
  const isNarrowed = email.senders.some(({ address }) => address === "*");
  const recipients = agents.filter(
    ({ id }) => !isNarrowed || email.senders.some((rule) => rule.agents?.includes(id) ?? true),
  );
  return email.forwarders.flatMap((domain) =>
    recipients.map(({ id }) => ({ id: `mail:via ${domain}`, agentId: id, words: `mail that ${domain} relays` })),
  );
};

/** A new way in for strangers is one more row. */
const ENTRANCES: Finder[] = [hooks, channels, mail, relayedMail];

/** By agent. These lead in from outside, and not through another agent. */
export function entrancesOf(plane: PlaneConfig, home: HomeConfig): Map<string, Entrance[]> {
  return Map.groupBy(
    ENTRANCES.flatMap((find) => find(plane, home)),
    ({ agentId }) => agentId,
  );
}

/** The names of the secrets whose real values a stranger can read, having come one of these ways. */
export const readableSecretsOf = (agent: AgentConfig, entrances: Entrance[]): string[] =>
  entrances.some(({ entersOwnSandbox }) => entersOwnSandbox) ? Object.values(agent.envFrom) : [];

/** Beside its own family, whose grants are never wider than its own. */
export const publicPeersOf = ({ talksTo = [], tools }: AgentConfig): string[] =>
  (tools?.includes("send_message") ?? true) ? talksTo : [];

/** The agents that the public work of these can reach through any number of others, these included. Nearest first. */
export function reachedFrom(agentIds: Iterable<string>, agents: ReadonlyMap<string, AgentConfig>): AgentConfig[] {
  const reached = new Set(agentIds);
  const found: AgentConfig[] = [];
  // The loop also visits what it adds.
  for (const id of reached) {
    const agent = agents.get(id);
    if (!agent) continue;
    found.push(agent);
    for (const peer of publicPeersOf(agent)) reached.add(peer);
  }
  return found;
}

export const agentsById = (home: HomeConfig): Map<string, AgentConfig> =>
  new Map(home.agents.map((agent) => [agent.id, agent]));

const exposedByHome = new WeakMap<HomeConfig, ReadonlySet<AgentConfig>>();

/** The agents of a home that a stranger can make work. */
export function exposedAgents(plane: PlaneConfig, home: HomeConfig): ReadonlySet<AgentConfig> {
  const known = exposedByHome.get(home);
  if (known) return known;
  const entered = [...entrancesOf(plane, home)].filter(([, ways]) => ways.some((way) => !way.needsInsider));
  const exposed = new Set(
    reachedFrom(
      entered.map(([agentId]) => agentId),
      agentsById(home),
    ),
  );
  exposedByHome.set(home, exposed);
  return exposed;
}

/** By agent, in words, one way in which public work comes to run in an isolated sandbox of that agent's. */
export function isolatedWaysOf(plane: PlaneConfig, home: HomeConfig): Map<string, string> {
  const passedOn = [...exposedAgents(plane, home)].flatMap((agent) =>
    publicPeersOf(agent).map((agentId) => ({ agentId, words: `messages from "${agent.id}"` })),
  );
  const scheduled = home.agents.flatMap(({ id: agentId, schedules }) =>
    schedules
      .filter(({ trust, isolate }) => trust === "public" && isolate)
      .map(({ id }) => ({ agentId, words: `the schedule ${id}` })),
  );
  const entered = ENTRANCES.flatMap((find) => find(plane, home)).filter(
    ({ entersOwnSandbox, needsInsider }) => !entersOwnSandbox && !needsInsider,
  );
  // The last for an agent stays.
  return new Map([...passedOn, ...scheduled, ...entered].map(({ agentId, words }) => [agentId, words]));
}
