// Keeps each host's picture of its agents current. A host is sent only the agents placed on it,
// and only the secrets that those need.

import type { AgentConfig } from "../../core/config/types.ts";
import { repoUrl } from "../../core/github/site.ts";
import type { AgentSpec } from "../../core/protocol/agent.ts";
import { mcpServersOf } from "../../core/protocol/mcp.ts";
import { workspaceSpecOf } from "../../core/protocol/workspace.ts";
import type { Kernel } from "../kernel/kernel.ts";
import type { Agents } from "../roster/agents.ts";
import type { Catalogues } from "../roster/catalogues.ts";
import type { ProviderKeys } from "../roster/provider-keys.ts";
import type { Store } from "../roster/store.ts";
import type { Holds } from "./holds.ts";
import type { Hosts } from "./hosts.ts";
import type { Link } from "./link/link.ts";
import type { Links } from "./link/links.ts";
import type { Logins } from "./mcp/logins.ts";
import type { Placement } from "./placement.ts";

const AGENTS_PER_CALL = 100;

/** A row is a host that has yet to hear of a change. */
const MIGRATIONS = ["CREATE TABLE stale_hosts (host TEXT PRIMARY KEY, changes INTEGER NOT NULL) WITHOUT ROWID"];

export interface Specs {
  /** Sends those that this link lacks. They are on the wire when it returns, ahead of any later call. */
  put(link: Link, agents: AgentConfig[]): Promise<void>;
  /** Tells a host of all its agents, and that it has no others. */
  sync(link: Link): Promise<void>;
  /** Runs work on a link to the agent's host, which knows the agent by then. Throws if there is none to be had. */
  withAgent<T>(agent: AgentConfig, work: (link: Link) => Promise<T>): Promise<T>;
}

interface Uses {
  store: Store;
  catalogues: Catalogues;
  agents: Agents;
  providerKeys: ProviderKeys;
  hosts: Hosts;
  links: Links;
  placement: Placement;
  holds: Holds;
  logins: Logins;
}

export function createSpecs(kernel: Kernel, uses: Uses): Specs {
  const { db } = kernel;
  const { store, catalogues, agents, providerKeys, hosts, links, placement, holds, logins } = uses;
  db.migrate("specs", MIGRATIONS);
  const sentOn = new WeakMap<Link, Map<string, string>>();

  const changesOf = (hostId: string): number | undefined =>
    db.get<{ changes: number }>("SELECT changes FROM stale_hosts WHERE host = ?", hostId)?.changes;

  /** Any agent may push where a channel's agent does, as a child does with its parent's patterns. */
  function isGivenBranches({ repos }: AgentConfig): boolean {
    const watched = kernel.file.config.channels
      .flatMap(({ kind, agentId }) => (kind === "github" && agents.get(agentId)?.repos) || [])
      .map(repoUrl);
    return repos.some((entry) => watched.includes(repoUrl(entry)));
  }

  function specOf(agent: AgentConfig): AgentSpec {
    const { id, description, grants, yolo, pinned, env, envFrom, image, memoryBytes, nanoCpus } = agent;
    const { rehearsal } = agent;
    const cli = rehearsal?.cli ?? kernel.file.config.clis[agent.cli];
    if (!cli) throw new Error(`agent ${id} uses the CLI "${agent.cli}", which the config does not define`);
    // With a personal token, an agent's comments bear a person's login, which could wake a GitHub channel.
    const hasChannel = kernel.file.config.channels.some(({ kind }) => kind === "github");
    const marksComments = (hasChannel && agent.repos.some(({ tokenEnv }) => tokenEnv)) || undefined;
    const triggerLabels =
      marksComments && kernel.file.config.channels.flatMap((each) => (each.kind === "github" && each.on.label) || []);
    const github = { marksComments, triggerLabels, isGivenBranches: isGivenBranches(agent) || undefined };
    const secrets = { ...providerKeys.neededBy(agent), logins: agent.mcp.filter(logins.since), ...github };
    const models = ((rehearsal ?? store.view())?.models ?? []).map(catalogues.withLimits);
    const mcp = mcpServersOf(agent, rehearsal?.servers ?? store.servers()).map((server) => {
      // A server may offer other tools to a client that is logged in.
      const since = logins.since(server.name);
      return since ? { ...server, revision: `${server.revision ?? ""}${since}` } : server;
    });
    const limits = {
      memoryBytes,
      nanoCpus,
      providerTools: agent.providerTools,
      shadow: agent.shadow,
      candidateGrants: rehearsal?.grants,
      repositoryFrom: rehearsal?.hasFiles ? rehearsal.of : undefined,
      ...workspaceSpecOf(kernel.file.config, agent),
    };
    return { id, description, grants, models, cli, mcp, yolo, pinned, env, envFrom, image, ...limits, ...secrets };
  }

  async function put(link: Link, wanted: AgentConfig[]): Promise<void> {
    const sent = sentOn.get(link) ?? new Map<string, string>();
    sentOn.set(link, sent);
    const changed = wanted.map(specOf).filter((spec) => {
      const text = JSON.stringify(spec);
      return sent.get(spec.id) !== text && sent.set(spec.id, text);
    });
    const calls: Promise<unknown>[] = [];
    while (changed.length > 0) {
      const batch = changed.splice(0, AGENTS_PER_CALL);
      const answer = link.control("agents.put", { agents: batch });
      calls.push(answer.then(({ unresolved }) => providerKeys.heardFrom(link.hostId, batch, unresolved)));
    }
    await Promise.all(calls);
  }

  async function sync(link: Link): Promise<void> {
    const changes = changesOf(link.hostId);
    const placed = placement
      .agentsOn(link.hostId)
      .filter((agentId) => !holds.isHidden(agentId))
      .flatMap((agentId) => agents.get(agentId) ?? []);
    const agentIds = new Set(placed.map((agent) => agent.id));
    const sent = sentOn.get(link);
    for (const agentId of sent?.keys() ?? []) if (!agentIds.has(agentId)) sent?.delete(agentId);
    await Promise.all([put(link, placed), link.control("agents.keep", { agentIds: [...agentIds] })]);
    if (changes !== undefined) db.run("DELETE FROM stale_hosts WHERE host = ? AND changes = ?", link.hostId, changes);
  }

  function syncIfStale(hostId: string): void {
    kernel.background(`updating host ${hostId}`, async () => {
      const link = links.get(hostId);
      if (!link) links.maintain(hostId);
      else if (changesOf(hostId) !== undefined) await link.unlessLost(sync(link));
    });
  }

  links.keepWhile((hostId) => changesOf(hostId) !== undefined);
  kernel.signals.on("host.linked", syncIfStale);
  kernel.signals.on("hold.lifted", (agentId) => {
    const link = links.get(placement.hostOf(agentId) ?? "");
    const agent = agents.get(agentId);
    if (link && agent) kernel.background(`telling a host of ${agentId}`, () => link.unlessLost(put(link, [agent])));
  });
  kernel.signals.on("agents.changed", () => {
    for (const { id } of hosts.list()) {
      if (!db.get("SELECT 1 FROM placements WHERE host = ? LIMIT 1", id) && !links.get(id)) continue;
      db.run("INSERT INTO stale_hosts VALUES (?, 1) ON CONFLICT DO UPDATE SET changes = changes + 1", id);
      syncIfStale(id);
    }
  });

  return {
    put,
    sync,
    withAgent(agent, work) {
      const hostId = placement.place(agent);
      if (!hostId)
        return Promise.reject(new Error(`no host of home ${kernel.homeId} fits ${agent.id}. Add one under hosts.`));
      return links.use(hostId, async (link) => {
        if (placement.hostOf(agent.id) !== hostId) return this.withAgent(agent, work);
        if (holds.isHidden(agent.id)) throw new Error(`${agent.id} is held: ${holds.why(agent.id)}`);
        await put(link, [agent]);
        return work(link);
      });
    },
  };
}
