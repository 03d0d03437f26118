// What another file would leave with nobody to use it. It is compared with the file that the home last confirmed,
// so `roost up` can ask once it runs the new one, and what an earlier change stranded is not said again.
import type { Effects, HomeOutline } from "../../../core/api/changes.ts";
import { outlineOf } from "../../../core/config/outline.ts";
import { count, listOf } from "../../../core/words.ts";
import type { Placement } from "../../fleet/placement.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import type { Renames } from "../../policies/renames/renames.ts";
import type { Agents } from "../../roster/agents.ts";

const MIGRATIONS = ["CREATE TABLE confirmed_outline (id INTEGER PRIMARY KEY, outline TEXT NOT NULL)"];

/** It is given undefined for a file without this home. */
export type PreviewEffects = (next: HomeOutline | undefined) => Effects;

interface Uses {
  agents: Agents;
  placement: Placement;
  renames: Renames;
}

export function createEffects(kernel: Kernel, { agents, placement, renames }: Uses): PreviewEffects {
  const { db, homeId: home } = kernel;
  db.migrate("effects", MIGRATIONS);
  const nothing: HomeOutline = { id: home, agents: [], renames: [], hosts: [], channels: [] };
  const running = (): HomeOutline => outlineOf(kernel.file.config).find(({ id }) => id === home) ?? nothing;
  const counted = (query: string, name: string): number => db.get<{ n: number | null }>(query, { name })?.n ?? 0;

  kernel.signals.on("file.loaded", () =>
    db.run("INSERT OR REPLACE INTO confirmed_outline VALUES (1, ?)", JSON.stringify(running())),
  );

  function confirmed(): HomeOutline {
    const row = db.get<{ outline: string }>("SELECT outline FROM confirmed_outline");
    if (row) return JSON.parse(row.outline);
    // An earlier version kept no outline, so all that has a place counts.
    const placed = placement.list();
    const names = placed.map(({ agent }) => agent).filter((agent) => !agents.get(agent));
    const { agents: inFile, hosts, ...rest } = running();
    return {
      ...rest,
      agents: [...inFile, ...names],
      hosts: [...new Set([...hosts, ...placed.map(({ host }) => host)])],
    };
  }

  function belongingsOf(agentId: string): string[] {
    const placed = placement.get(agentId);
    const counts = {
      "waiting event": "SELECT sum(events) AS n FROM backlogs WHERE agent = :name",
      "running turn": "SELECT count(*) AS n FROM turns WHERE state = 'open' AND agent = :name",
      "pending approval": "SELECT count(*) AS n FROM approvals WHERE state = 'pending' AND agent = :name",
      schedule: "SELECT count(*) AS n FROM schedules WHERE agent = :name AND origin != 'file'",
    };
    const things = Object.entries(counts).flatMap(([noun, query]) => {
      const number = counted(query, agentId);
      return number > 0 ? count(number, noun) : [];
    });
    return placed?.stage === "filled" ? [...things, `files on host ${placed.host}`] : things;
  }

  function ofAgent(agentId: string, fix: string): string[] {
    const things = belongingsOf(agentId);
    return things.length > 0 ? [`agent ${agentId} is removed, but has ${listOf(things)}. ${fix}`] : [];
  }

  function ofHost(hostId: string, gone: string[]): string[] {
    const residents = placement
      .agentsOn(hostId)
      .filter((agentId) => placement.get(agentId)?.stage !== "tentative" && !gone.includes(agentId))
      .filter((agentId) => agents.get(agentId));
    if (residents.length === 0) return [];
    const fix = `Keep \`- id: ${hostId}\` under hosts, or \`roost host drain ${hostId}\` first.`;
    return [`host ${hostId} is removed, but has the files of ${listOf(residents)}, whose events would wait. ${fix}`];
  }

  function ofChannel(channelId: string): string[] {
    const waiting = counted(
      `SELECT count(*) AS n FROM events INDEXED BY events_queued WHERE state = 'queued'
       AND coalesce(reply_to ->> 'channel', reply_to ->> 'channelId') = :name`,
      channelId,
    );
    if (waiting === 0) return [];
    return [
      `channel ${channelId} is removed, so the answers to ${count(waiting, "waiting event")} could not be sent. Let them finish first.`,
    ];
  }

  return (given) => {
    const [before, next] = [confirmed(), given ?? nothing];
    const due = next.renames.filter(({ from, to }) => renames.presentName(from) !== to);
    const possible = due.filter((rename) => !renames.whyNot(rename));
    const kept = new Set([...next.agents, ...next.renames.map(({ from }) => from)]);
    const others = given ? [] : agents.list().map(({ id }) => id);
    const gone = [...new Set([...before.agents, ...others])].filter((agentId) => !kept.has(agentId));
    const fixFor = (agentId: string): string =>
      given
        ? `If it has a new name, give that agent \`renamedFrom: ${agentId}\`.`
        : "Its whole home is removed. Put the home back to use them again.";
    const messages = [
      ...gone.flatMap((agentId) => ofAgent(agentId, fixFor(agentId))),
      ...due
        .filter((rename) => !possible.includes(rename))
        .flatMap((rename) => ofAgent(rename.from, `It cannot be renamed: ${renames.whyNot(rename)}.`)),
      ...before.hosts.filter((id) => !next.hosts.includes(id)).flatMap((id) => ofHost(id, gone)),
      ...before.channels.filter((id) => !next.channels.includes(id)).flatMap(ofChannel),
    ];
    return {
      strands: messages.map((message) => ({ home, message })),
      renames: possible.map((rename) => ({ ...rename, home })),
    };
  };
}
