// What is valid and still worth a second look. The loader itself warns of a missing cap, model or host.
import type { Loaded } from "../config/load.ts";
import { AGENT_PLACEHOLDER, makeAgent } from "../config/merge.ts";
import type { Path, Problem } from "../config/problems.ts";
import type { AgentConfig } from "../config/types.ts";
import { type Grant, refsOf } from "../policy/grant.ts";
import { listOf } from "../words.ts";
import { agentsById, type Entrance, entrancesOf, isolatedWaysOf, reachedFrom, readableSecretsOf } from "./entrances.ts";
import { publicGrantsOf } from "./exposure.ts";
import { undoerOf, whyNeverWins } from "./shadows.ts";

/** Model and search keys are left out: every agent has them, and they open nobody's data. */
function credentialsOf(agent: AgentConfig, entrances: Entrance[] = []): string[] {
  const carried = publicGrantsOf(agent).filter(({ derivedFrom = "" }) => !/^(?:model|search):/.test(derivedFrom));
  return [
    ...new Set([...carried.flatMap(({ injection }) => refsOf(injection)), ...readableSecretsOf(agent, entrances)]),
  ];
}

function canLeak(agent: AgentConfig, entrances?: Entrance[]): boolean {
  const isOpen = ({ host, effect }: Grant): boolean => host === "*" && effect === "allow";
  return agent.grants.some(isOpen) && publicGrantsOf(agent).some(isOpen) && credentialsOf(agent, entrances).length > 0;
}

export function risksOf({ config, positions }: Extract<Loaded, { ok: true }>): Problem[] {
  const risks: { path: Path; message: string }[] = [];
  for (const home of config.homes) {
    const later = makeAgent(home, AGENT_PLACEHOLDER);
    for (const agent of [later, ...home.agents]) {
      const block = positions.blockOf(home.id, agent === later ? undefined : agent.id);
      const who = agent === later ? "every agent" : `"${agent.id}"`;
      const secrets = Object.entries(agent.envFrom).filter(
        ([inside, name]) => agent === later || later.envFrom[inside] !== name,
      );
      if (secrets.length > 0) {
        const message = `envFrom puts THE REAL VALUE of ${listOf(secrets.map(([, name]) => name))} in the sandbox of ${who}, which can read it and send it on. A grant's \`injection\` keeps a credential outside.`;
        risks.push({ path: [...block, "envFrom"], message });
      }
      // An agent may well override one of the defaults' grants, so those are judged on their own.
      const written = agent.grants.filter(
        (grant) => !grant.derivedFrom && (agent === later || !home.defaults.grants.includes(grant)),
      );
      for (const [at, grant] of written.entries()) {
        if (/^\*\.[^.]+$/.test(grant.host) && grant.injection.kind !== "none")
          risks.push({
            path: [...block, "grants", at],
            message: `The grant "${grant.id}" sends ${listOf(refsOf(grant.injection))} to whoever has a name under ${grant.host.slice(1)}. Name the host that issued it.`,
          });
        const undoer = undoerOf(agent.grants, grant);
        if (undoer)
          risks.push({
            path: [...block, "grants", at],
            message: `The grant "${grant.id}" keeps nothing back: "${undoer.id}" lets any work make the same requests on the same terms. Narrow "${undoer.id}".`,
          });
        const why = whyNeverWins(agent.grants, grant);
        if (why)
          risks.push({
            path: [...block, "grants", at],
            message: `The grant "${grant.id}" can never win: ${why}. Remove or narrow one of them.`,
          });
      }
    }
    const isolatedWays = isolatedWaysOf(config, home);
    for (const { id, envFrom } of home.agents) {
      const [way, names] = [isolatedWays.get(id), Object.values(envFrom)];
      if (!way || names.length === 0) continue;
      const message = `"${id}" takes public input (${way}), and that work runs isolated, WITHOUT the envFrom value of ${listOf(names)}. A setup, MCP server or program that needs it fails there. Have a grant attach it with \`injection\`, or give a sender whom you trust \`trust: participant\`.`;
      risks.push({ path: positions.blockOf(home.id, id), message });
    }
    const [agents, entrances] = [agentsById(home), entrancesOf(config, home)];
    const leaky = new Set(home.agents.filter((agent) => canLeak(agent, entrances.get(agent.id))));
    for (const [id, [entrance]] of leaky.size > 0 ? entrances : []) {
      const [exposed, input] = [reachedFrom([id], agents).find((agent) => leaky.has(agent)), entrance?.words];
      if (!exposed || !input) continue;
      const holder = exposed.id === id ? "holds" : `can reach "${exposed.id}", which holds`;
      const fix = exposed.id === id ? "" : ", or take it out of `talksTo`";
      const message = `"${id}" takes public input (${input}) and ${holder} a credential (${listOf(credentialsOf(exposed, entrances.get(exposed.id)))}) and a grant for "*". A stranger's text could have what the credential opens sent anywhere. Name hosts in place of "*"${fix}.`;
      risks.push({ path: positions.blockOf(home.id, id), message });
    }
  }
  return positions.warnings(risks);
}
