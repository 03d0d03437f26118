// Each query reads only the days of its period, or what is still waiting or unsent. Outcomes and costs come from indexes
// that are in the order of their groups, so they are not sorted, and the body of an event that has ended is never read.
import type { HomeReport } from "../../../core/api/report.ts";
import { firstIdAt } from "../../../core/ids.ts";
import { QUESTION_KIND } from "../../../core/questions.ts";
import { kindOfFailure, type Part, sumOf } from "../../../core/report/figures.ts";
import { dayOf, nextDayAt, toUsd } from "../../../core/spend/money.ts";
import { DAY_MS } from "../../../core/time.ts";
import type { Database } from "../../kernel/database.ts";

/** For spending whose events have passed their retention, or were purged. */
const UNKNOWN_SOURCE = "unknown";
/** A turn that began this long before the period may still have spent within it. */
const LONG_TURN_MS = 2 * DAY_MS;
const LISTED = 10;
const REASON_CHARS = 300;

type Key = Pick<Part, "agent" | "source" | "day">;

const dayIn = (column: string): string => `date(${column} / 1000, 'unixepoch')`;
/** Ids sort by time, but not within a millisecond, so all of the first are compared. The plus keeps SQLite on their index. */
const APPROVALS_IN_PERIOD = `created_at >= :since AND seq >= (SELECT min(+seq) FROM approvals WHERE id >= :first
  AND id < (SELECT substr(min(id), 1, length(:first)) || '~' FROM approvals WHERE id >= :first))`;

export function endedEventParts(db: Database, since: number): Part[] {
  const rows = db.all<Key & { state: "answered" | "dead" | "stopped"; events: number; waits: string | null }>(
    `SELECT agent, source, state, ${dayIn("created_at")} AS day, count(*) AS events,
       group_concat(ended_at - created_at) AS waits
     FROM events INDEXED BY events_outcomes
     WHERE state NOT IN ('queued', 'running') AND created_at / ${DAY_MS} >= :firstDay AND created_at >= :since
     GROUP BY created_at / ${DAY_MS}, agent, source, state`,
    { firstDay: Math.floor(since / DAY_MS), since },
  );
  return rows.map(({ state, waits, ...part }) => ({
    ...part,
    [state]: part.events,
    waitsMs: state === "answered" ? JSON.parse(`[${waits ?? ""}]`) : [],
  }));
}

export function waitingEventParts(db: Database, since: number): Part[] {
  return db.all<Key & { events: number }>(
    `SELECT agent, source, ${dayIn("created_at")} AS day, count(*) AS events
     FROM (
       SELECT agent, source, created_at FROM events INDEXED BY events_queued WHERE state = 'queued'
       UNION ALL
       SELECT agent, source, created_at FROM events WHERE state = 'running' AND id IN (
         SELECT value FROM turns INDEXED BY turns_open, json_each(turns.events) WHERE state = 'open'))
     WHERE created_at >= ? GROUP BY agent, source, created_at / ${DAY_MS}`,
    since,
  );
}

/** Starts from the unsent messages, which are few. One that waits for its first try has not failed. */
export function undeliveredParts(db: Database, since: number): Part[] {
  return db.all<Key & { undelivered: number }>(
    `SELECT events.agent, source, ${dayIn("events.created_at")} AS day, count(DISTINCT events.id) AS undelivered
     FROM outbox INDEXED BY outbox_unsent
       CROSS JOIN turns ON turns.id = outbox.turn
       CROSS JOIN json_each(turns.events)
       CROSS JOIN events ON events.id = value AND events.turn = turns.id
     WHERE outbox.state != 'sent' AND (outbox.state != 'pending' OR outbox.error IS NOT NULL)
       AND events.state = 'answered' AND reply_to IS NOT NULL AND events.created_at >= ?
     GROUP BY events.agent, source, day`,
    since,
  );
}

export function approvalParts(db: Database, since: number): Part[] {
  return db.all<Key & Record<"approvals" | "denied" | "drafts" | "draftsEdited", number>>(
    `SELECT agent, ${dayIn("created_at")} AS day, count(*) AS approvals, sum(state = 'denied') AS denied,
       sum(kind = 'mail') AS drafts, sum(kind = 'mail' AND edited) AS draftsEdited,
       coalesce((SELECT source FROM events WHERE id = (SELECT turns.events ->> 0 FROM turns WHERE turns.id = approvals.turn)), :unknown) AS source
     FROM approvals NOT INDEXED WHERE ${APPROVALS_IN_PERIOD} AND state IN ('approved', 'denied') AND kind != :question
     GROUP BY agent, source, day`,
    { first: firstIdAt("apr", since), since, unknown: UNKNOWN_SOURCE, question: QUESTION_KIND },
  );
}

/** Each whole day comes to what the ledger has for it, which is what `roost spend` shows. */
export function costParts(db: Database, since: number): Part[] {
  const known = db.all<Key & Record<"nanos" | "inputTokens" | "cachedTokens", number>>(
    `SELECT agent, coalesce(source, :unknown) AS source, day, sum(nanos) AS nanos,
       total(iif(cached_tokens IS NULL, 0, input_tokens)) AS inputTokens, total(cached_tokens) AS cachedTokens
     FROM turn_costs INDEXED BY turn_costs_by_source WHERE day >= :firstDay AND at >= :since
     GROUP BY day, agent, turn_costs.source`,
    { firstDay: dayOf(since), since, unknown: UNKNOWN_SOURCE },
  );
  const byDay = Map.groupBy(known, ({ agent, day }) => `${agent} ${day}`);
  const ledger = db.all<{ agent: string; day: string; nanos: number }>(
    "SELECT agent, day, sum(nanos) AS nanos FROM ledger WHERE day >= ? GROUP BY day, agent",
    dayOf(nextDayAt(since - 1)),
  );
  const rest = ledger.flatMap(({ agent, day, nanos: inAll }) => {
    const nanos = inAll - sumOf(byDay.get(`${agent} ${day}`) ?? [], "nanos");
    return nanos === 0 ? [] : { agent, day, nanos, source: UNKNOWN_SOURCE };
  });
  return [...known, ...rest];
}

export function dearestConversations(db: Database, since: number): HomeReport["conversations"] {
  const rows = db.all<{ agent: string; conversation: string; nanos: number; turns: number; lastTurnId: string }>(
    `SELECT agent, conversation, sum(nanos) AS nanos, count(*) AS turns, max(turn) AS lastTurnId
     FROM (
       SELECT turn, agent, conversation, sum(nanos) AS nanos FROM turn_costs
       WHERE turn >= :first AND at >= :since AND conversation IS NOT NULL GROUP BY turn)
     GROUP BY conversation, agent HAVING sum(nanos) > 0 ORDER BY 3 DESC, 5 DESC LIMIT ${LISTED}`,
    { first: firstIdAt("trn", Math.max(0, since - LONG_TURN_MS)), since },
  );
  return rows.map(({ nanos, ...row }) => ({ ...row, costUsd: toUsd(nanos) }));
}

export function commonestFailures(db: Database, since: number): HomeReport["failures"] {
  const rows = db.all<{ reason: string; agent: string; turns: number; lastTurnId: string }>(
    `SELECT substr(error, 1, ${REASON_CHARS}) AS reason, agent, count(*) AS turns, max(id) AS lastTurnId
     FROM turns INDEXED BY turns_failed WHERE ended_at >= ? AND state IN ('failed', 'lost') GROUP BY 1, 2 ORDER BY 4 DESC`,
    since,
  );
  const kinds = Map.groupBy(rows, ({ reason }) => kindOfFailure(reason));
  return Array.from(kinds.values(), (alike) => ({
    reason: alike[0]?.reason ?? "",
    lastTurnId: alike[0]?.lastTurnId ?? "",
    turns: alike.reduce((sum, { turns }) => sum + turns, 0),
    agents: [...new Set(alike.map(({ agent }) => agent))].sort(),
  }))
    .sort((a, b) => b.turns - a.turns)
    .slice(0, LISTED);
}
