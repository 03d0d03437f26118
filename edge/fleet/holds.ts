// Keeps an agent from running while its files are on their way, or are not known to be on its host.
// A hold that belongs to work in progress lifts by itself if the home restarts under that work.

import { apiError } from "../kernel/errors.ts";
import type { Kernel } from "../kernel/kernel.ts";
import type { Notices } from "../outgoing/notices.ts";
import type { Links } from "./link/links.ts";
import type { Placement } from "./placement.ts";

const CHECK_MS = 30_000;

const MIGRATIONS = ["CREATE TABLE holds (agent TEXT PRIMARY KEY, kind TEXT NOT NULL) WITHOUT ROWID"];

const FIX =
  "Bring them back with `roost restore FILE --agent AGENT`, or start it empty with `roost move AGENT HOST --without-files`.";

const RESTORING = "its files have yet to be restored. If `roost restore` has ended, run it again.";

/** With `hidden`, the agent's host is not told of it, so nothing there can wake it. */
const KINDS = {
  copying: { hidden: false, why: "its files are being backed up" },
  leaving: { hidden: false, why: "it is moved or renamed when its turn ends" },
  moving: { hidden: true, why: "it is moving to another host" },
  renaming: { hidden: true, why: "its host has yet to copy a renamed agent's files" },
  fenced: { hidden: false, why: "its earlier host may still be running its turn, for up to 45 seconds" },
  unchecked: { hidden: true, why: "its host has yet to show that it has its files" },
  missing: { hidden: true, why: `its host does not have its files. ${FIX}` },
  expected: { hidden: true, why: RESTORING },
  // Unlike with `expected`, what its host has of it may be only a part.
  restoring: { hidden: true, why: RESTORING },
};
export type HoldKind = keyof typeof KINDS;
const PASSING: HoldKind[] = ["copying", "leaving", "moving", "fenced"];

export interface Holds {
  of(agentId: string): HoldKind | undefined;
  /** In words for an operator. */
  why(agentId: string): string | undefined;
  isHidden(agentId: string): boolean;
  awaitsFiles(agentId: string): boolean;
  /** With `until`, it lifts at that time. */
  set(agentId: string, kind: HoldKind, until?: number): void;
  lift(agentId: string): void;
  /** Holds the agent until its host shows that it has its files. */
  checkFiles(agentId: string, hostId: string): void;
  /** Holds the agent for as long as the work lasts. Throws the API's 409 if it is held already. */
  during<T>(agentId: string, kind: HoldKind, work: () => Promise<T>): Promise<T>;
  /** Throws the API's 409 while a move or a backup has the agent. */
  requireIdle(agentId: string): void;
}

interface Uses {
  notices: Notices;
  links: Links;
  placement: Placement;
}

export function createHolds(kernel: Kernel, { notices, links, placement }: Uses): Holds {
  const { db, signals } = kernel;
  db.migrate("holds", MIGRATIONS);
  const working = new Set<string>();
  const expiry = kernel.timers.define("hold", (agentId) => {
    const kind = of(agentId);
    if (working.has(agentId)) expiry.set(agentId, kernel.now() + CHECK_MS);
    else if (kind && PASSING.includes(kind)) lift(agentId);
  });

  const of: Holds["of"] = (agentId) =>
    db.get<{ kind: HoldKind }>("SELECT kind FROM holds WHERE agent = ?", agentId)?.kind;
  const uncheckedOn = (hostId: string): string[] =>
    db
      .all<{ agent: string }>(
        "SELECT agent FROM holds CROSS JOIN placements USING (agent) WHERE kind = 'unchecked' AND host = ?",
        hostId,
      )
      .map(({ agent }) => agent);

  const why: Holds["why"] = (agentId) => {
    const kind = of(agentId);
    const hostId = kind && placement.hostOf(agentId);
    if (kind === "unchecked" && hostId && !links.get(hostId)) return links.whyDown(hostId);
    return kind && KINDS[kind].why.replaceAll("AGENT", agentId);
  };

  const set: Holds["set"] = (agentId, kind, until) => {
    db.run("INSERT OR REPLACE INTO holds VALUES (?, ?)", agentId, kind);
    if (until !== undefined) expiry.set(agentId, until);
  };

  function lift(agentId: string): void {
    const kind = of(agentId);
    db.run("DELETE FROM holds WHERE agent = ?", agentId);
    expiry.clear(agentId);
    signals.emit("inbox.ready", agentId);
    if (kind) signals.emit("hold.lifted", agentId);
  }

  function requireIdle(agentId: string): void {
    if (working.has(agentId)) throw apiError(409, `${agentId} is busy: ${why(agentId)}. Try again when that is done.`);
  }

  /** Holds an agent that should have files until its host shows that it has them. */
  function doubt(agentId: string): void {
    const placed = placement.get(agentId);
    if (placed?.stage !== "filled" || holds.awaitsFiles(agentId)) return;
    // Its files are under its former name still, and the rename has them checked once they are copied.
    if (of(agentId) === "renaming") return;
    set(agentId, "unchecked");
    kernel.background(`looking for the files of ${agentId}`, () => links.maintain(placed.host));
  }

  async function check(hostId: string): Promise<void> {
    const link = links.get(hostId);
    if (!link || uncheckedOn(hostId).length === 0) return;
    const { agentIds } = await link.control("volumes.agents", {});
    for (const agentId of uncheckedOn(hostId)) {
      if (agentIds.includes(agentId)) lift(agentId);
      else {
        set(agentId, "missing");
        const message = `${agentId} waits, since host ${hostId} does not have its files`;
        kernel.log.write({ kind: "agent.files", level: "warn", agentId, message });
        notices.send({ kind: "agent.files", key: hostId, agentId, title: message });
      }
    }
  }

  const checkSoon = (hostId: string): void =>
    kernel.background(`looking for files on ${hostId}`, () => links.get(hostId)?.unlessLost(check(hostId)));

  links.keepWhile((hostId) => uncheckedOn(hostId).length > 0);
  signals.on("host.linked", checkSoon);
  signals.on("host.rekeyed", (hostId) => placement.agentsOn(hostId).forEach(doubt));
  signals.on("agent.purged", (agentId) => db.run("DELETE FROM holds WHERE agent = ?", agentId));

  const holds: Holds = {
    of,
    why,
    set,
    lift,
    requireIdle,
    checkFiles(agentId, hostId) {
      set(agentId, "unchecked");
      checkSoon(hostId);
    },
    awaitsFiles: (agentId) => of(agentId) === "expected" || of(agentId) === "restoring",
    isHidden(agentId) {
      const kind = of(agentId);
      return kind !== undefined && KINDS[kind].hidden;
    },
    async during(agentId, kind, work) {
      requireIdle(agentId);
      const earlier = of(agentId);
      // Any other passing hold that is left belongs to work that died.
      if (earlier && (earlier === "fenced" || !PASSING.includes(earlier))) {
        throw apiError(409, `${agentId} is held: ${why(agentId)}`);
      }
      working.add(agentId);
      set(agentId, kind, kernel.now() + CHECK_MS);
      try {
        return await work();
      } finally {
        working.delete(agentId);
        const left = of(agentId);
        if (left && PASSING.includes(left)) lift(agentId);
      }
    },
  };
  return holds;
}
