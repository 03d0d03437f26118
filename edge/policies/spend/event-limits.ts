// One event cannot spend its agent's whole day, day after day. All that follows from it within one family of agents
// counts against one account, which no retry and no new day resets. Only an operator's retry of a dead letter does.
import type { AgentConfig } from "../../../core/config/types.ts";
import type { Trust } from "../../../core/policy/trust.ts";
import { eventLimitOf } from "../../../core/spend/event-limit.ts";
import { formatUsd, toNanos, toUsd } from "../../../core/spend/money.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import type { Agents } from "../../roster/agents.ts";
import { WAKEUP_SOURCE } from "../../work/bookings.ts";
import type { StoredEvent } from "../../work/inbox/event.ts";
import type { Inbox } from "../../work/inbox/inbox.ts";
import type { Turns } from "../../work/turns/turns.ts";
import type { Charge, Ledger } from "./ledger.ts";

/** After its last charge. */
const KEEP_DAYS = 30;

/** Event ids sort by time, so old rows need no index. `highest_usd` is the highest limit that it has spent under. */
const MIGRATIONS = [
  `CREATE TABLE event_spend (
     event TEXT NOT NULL, root TEXT NOT NULL, nanos INTEGER NOT NULL, highest_usd REAL NOT NULL, at INTEGER NOT NULL,
     PRIMARY KEY (event, root)) WITHOUT ROWID`,
];

/** The events that pay for a charge, in equal shares, and their limit at the time. A charge keeps it as JSON. */
type Payers = { events: string[]; limitUsd: number };

export interface EventBudget {
  /** For the charge's `events`. */
  payers: string;
  /** Why nothing more may be spent, if that is so. With several events, any one of them may be the cause. */
  reached?: { reason: string; alone: boolean };
  /** The requests that are open could use it up. */
  isTaken: boolean;
}

export interface EventLimits {
  /** Undefined for an agent with no limit. */
  ofTurn(turnId: string, agent: AgentConfig): EventBudget | undefined;
}

interface Origin {
  id: string;
  trust: Trust;
}

/** A trusted conversation may wake itself for ever, as a schedule does. A stranger's wake-ups are the stranger's doing. */
function beginsAfresh({ source, trust, details }: StoredEvent): boolean {
  return details.replayOf !== undefined || (source === WAKEUP_SOURCE && trust !== "public");
}

/**
 * A request that is cut off is charged its worst case, which can be more than a stranger's whole limit. So that one
 * dropped connection does not make a dead letter, an estimate takes at most half of the limit. Two still end the event.
 */
function againstEvents({ nanos, estimated }: Charge, { limitUsd }: Payers): number {
  return estimated ? Math.min(nanos, Math.ceil(toNanos(limitUsd) / 2)) : nanos;
}

interface Uses {
  agents: Agents;
  inbox: Inbox;
  turns: Turns;
  ledger: Ledger;
}

export function createEventLimits(kernel: Kernel, { agents, inbox, turns, ledger }: Uses): EventLimits {
  const { db, signals } = kernel;
  db.migrate("event-spend", MIGRATIONS);
  kernel.retention.keep({ table: "event_spend", key: "event, root", column: "at", days: KEEP_DAYS, ordered: true });
  const originsByTurn = new Map<string, Origin[]>();
  signals.on("turn.ended", () => {
    for (const turnId of originsByTurn.keys()) if (!turns.get(turnId)) originsByTurn.delete(turnId);
  });
  signals.on("event.revived", ({ id }) => {
    const event = inbox.get(id);
    ledger.fileAll();
    if (event) db.run("DELETE FROM event_spend WHERE event = ?", originOf(event).id);
  });

  function originOf(event: StoredEvent): Origin {
    const { causes = [] } = event.details;
    let origin: Origin = { id: event.id, trust: event.trust };
    if (beginsAfresh(event)) return origin;
    for (const id of causes.toReversed()) {
      const cause = inbox.get(id);
      origin = { id, trust: cause?.trust ?? origin.trust };
      if (cause && beginsAfresh(cause)) break;
    }
    return origin;
  }

  function originsOf(turnId: string): Origin[] {
    const origins = originsByTurn.get(turnId) ?? turns.eventsOf(turnId).map(originOf);
    originsByTurn.set(turnId, origins);
    return origins;
  }

  function reservedFor(root: string, events: string[]): number {
    const open = ledger.reservedBy(root).filter((charge) => events.some((id) => charge.events?.includes(id)));
    return open.reduce((total, { nanos }) => total + nanos, 0);
  }

  function unfiledFor(root: string, events: string[]): { nanos: number; limitUsd: number }[] {
    return ledger.unfiled().flatMap((charge) => {
      if (charge.root !== root || !charge.events || !events.some((id) => charge.events?.includes(id))) return [];
      const payers: Payers = JSON.parse(charge.events);
      const own = payers.events.filter((id) => events.includes(id));
      return { nanos: (againstEvents(charge, payers) * own.length) / payers.events.length, limitUsd: payers.limitUsd };
    });
  }

  ledger.onFiled((charges, replaces) => {
    const [{ events: written, root }] = charges;
    if (written === null) return;
    const payers: Payers = JSON.parse(written);
    const { events, limitUsd } = payers;
    const before = replaces ? againstEvents(replaces, payers) : 0;
    const nanos = charges.reduce((total, charge) => total + againstEvents(charge, payers), -before);
    if (nanos === 0) return;
    for (const event of events) {
      db.run(
        `INSERT INTO event_spend VALUES (:event, :root, max(0, :share), :limitUsd, :at) ON CONFLICT DO UPDATE SET
             nanos = max(0, nanos + :share), highest_usd = max(highest_usd, excluded.highest_usd), at = excluded.at`,
        { event, root, share: Math.round(nanos / events.length), limitUsd, at: kernel.now() },
      );
    }
  });

  return {
    ofTurn(turnId, agent) {
      const root = agents.rootOf(agent);
      if ((root.eventLimitUsd ?? root.limitUsd) === undefined) return undefined;
      const origins = originsOf(turnId);
      const events = [...new Set(origins.map(({ id }) => id))];
      const limit = eventLimitOf(root, origins.some(({ trust }) => trust === "public") ? "public" : "operator") ?? 0;
      const sums = db.get<{ nanos: number | null; highestUsd: number | null }>(
        `SELECT sum(nanos) AS nanos, max(highest_usd) AS highestUsd FROM event_spend
         WHERE root = :root AND event IN (SELECT value FROM json_each(:events))`,
        { root: root.id, events: JSON.stringify(events) },
      );
      const unfiled = unfiledFor(root.id, events);
      const spent = unfiled.reduce((total, { nanos }) => total + nanos, sums?.nanos ?? 0);
      // Lowering the daily cap makes work that is under way wait. It does not end it.
      const limitUsd =
        root.eventLimitUsd ?? Math.max(limit, sums?.highestUsd ?? 0, ...unfiled.map((share) => share.limitUsd));
      const alone = events.length === 1;
      const figures = `${formatUsd(toUsd(spent))}, and one event may spend ${formatUsd(limitUsd)}`;
      const reason = alone
        ? `this event has spent ${figures}. If it needs more, raise ${root.id}'s eventLimitUsd, or retry it to count afresh`
        : `${events.length} events together have spent ${figures}, so each will now run alone`;
      return {
        payers: JSON.stringify({ events, limitUsd } satisfies Payers),
        reached: spent >= toNanos(limitUsd) ? { reason, alone } : undefined,
        isTaken: spent + reservedFor(root.id, events) >= toNanos(limitUsd),
      };
    },
  };
}
