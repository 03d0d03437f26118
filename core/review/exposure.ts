// What a stranger can make each agent do, by the file alone, if the model does whatever the stranger says.
import type { AgentConfig, HomeConfig, PlaneConfig } from "../config/types.ts";
import { grantsForTrust } from "../policy/authority.ts";
import { type Grant, refsOf } from "../policy/grant.ts";
import {
  agentsById,
  type Entrance,
  entrancesOf,
  exposedAgents,
  publicPeersOf,
  reachedFrom,
  readableSecretsOf,
} from "./entrances.ts";
import { whyNeverWins } from "./shadows.ts";

export interface Exposure {
  home: HomeConfig;
  agent: AgentConfig;
  entrances: Entrance[];
  /** Where a stranger's text comes in only once a trusted person passes it on. */
  throughInsiders: Entrance[];
  /** The rest is empty for an agent with no entrance. These are the grants that public work can use. */
  grants: Grant[];
  /** The names of the secrets that those grants attach, and of those that enter its sandbox. */
  credentials: string[];
  /** The other agents to which its public work can pass, through any number of them. */
  reaches: string[];
}

/** Those that let some request of public work through, at once or on a person's yes. */
export function publicGrantsOf(agent: AgentConfig): Grant[] {
  const held = grantsForTrust(agent.grants, "public");
  // Models on one host tie, and the proxy picks among them by the name in the request.
  const mayWin = (grant: Grant): boolean => {
    const rivals = held.filter((other) => other === grant || !grant.derivedFrom || !other.derivedFrom);
    return whyNeverWins(rivals, grant) === undefined;
  };
  return held.filter((grant) => grant.effect !== "deny" && !grant.closed && mayWin(grant));
}

function exposuresIn(plane: PlaneConfig, home: HomeConfig): Exposure[] {
  const [direct, exposed, agents] = [entrancesOf(plane, home), exposedAgents(plane, home), agentsById(home)];
  const messages = [...exposed].flatMap((from) =>
    publicPeersOf(from).map(
      (agentId): Entrance => ({ id: `agent:${from.id}`, agentId, words: `the agent ${from.id}` }),
    ),
  );
  const fromPeers = Map.groupBy(messages, ({ agentId }) => agentId);
  return home.agents.map((agent) => {
    const ways = [...(direct.get(agent.id) ?? []), ...(fromPeers.get(agent.id) ?? [])];
    const entrances = ways.filter(({ needsInsider }) => !needsInsider);
    const known = { home, agent, entrances, throughInsiders: ways.filter(({ needsInsider }) => needsInsider) };
    if (!exposed.has(agent)) return { ...known, grants: [], credentials: [], reaches: [] };
    const grants = publicGrantsOf(agent);
    const secrets = [...grants.flatMap(({ injection }) => refsOf(injection)), ...readableSecretsOf(agent, entrances)];
    const reaches = reachedFrom([agent.id], agents).slice(1);
    return { ...known, grants, credentials: [...new Set(secrets)], reaches: reaches.map(({ id }) => id) };
  });
}

/** One for each agent, in the order of the file's homes. */
export const exposuresOf = (plane: PlaneConfig): Exposure[] => plane.homes.flatMap((home) => exposuresIn(plane, home));

/** What `roost exposure --json` prints for one agent. `limitUsd` is null where there is no cap. */
export function exposureAsJson({ agent, entrances, grants, credentials, reaches }: Exposure): object {
  return {
    agent: agent.id,
    entrances: entrances.map(({ id }) => id),
    grants: grants.map(({ id }) => id),
    credentials,
    reaches,
    limitUsd: agent.limitUsd ?? null,
    shadow: agent.shadow,
  };
}
