// Adds up a report. Every total comes from the same parts, so the agents, the sources and the days all agree with it.
import type { Figures } from "../api/report.ts";
import { toUsd } from "../spend/money.ts";
import { DAY_MS } from "../time.ts";

type Count =
  | "events"
  | "answered"
  | "undelivered"
  | "dead"
  | "stopped"
  | "nanos"
  | "inputTokens"
  | "cachedTokens"
  | "approvals"
  | "denied"
  | "drafts"
  | "draftsEdited";

/** Some of what one agent did for one source on one day. */
export interface Part extends Partial<Record<Count, number>> {
  agent: string;
  source: string;
  day: string;
  /** For each answered event, how long that took. */
  waitsMs?: number[];
}

/** The start of the period that is this many UTC days long, today included. `roost spend --days` counts the same way. */
export const startOfDays = (days: number, now: number): number => (Math.floor(now / DAY_MS) - days + 1) * DAY_MS;

/** The least value that this share of them do not exceed. */
const percentile = (sorted: Float64Array, share: number): number | null =>
  sorted[Math.ceil(sorted.length * share) - 1] ?? null;

export function outcomesOf(
  parts: Part[],
): Pick<Figures, "events" | "answered" | "dead" | "stopped" | "waiting" | "costUsd"> {
  const sum = (count: Count): number => sumOf(parts, count);
  const [events, answered, dead, stopped] = [sum("events"), sum("answered"), sum("dead"), sum("stopped")];
  return { events, answered, dead, stopped, waiting: events - answered - dead - stopped, costUsd: toUsd(sum("nanos")) };
}

export function sumOf(parts: Part[], count: Count): number {
  return parts.reduce((total, part) => total + (part[count] ?? 0), 0);
}

function sortedWaits(parts: Part[]): Float64Array {
  const waits = new Float64Array(parts.reduce((count, { waitsMs = [] }) => count + waitsMs.length, 0));
  let filled = 0;
  for (const { waitsMs = [] } of parts) {
    waits.set(waitsMs, filled);
    filled += waitsMs.length;
  }
  return waits.sort();
}

export function figuresOf(parts: Part[]): Figures {
  const outcomes = outcomesOf(parts);
  const waits = sortedWaits(parts);
  const inputTokens = sumOf(parts, "inputTokens");
  return {
    ...outcomes,
    undelivered: sumOf(parts, "undelivered"),
    medianMs: percentile(waits, 0.5),
    p95Ms: percentile(waits, 0.95),
    costPerAnsweredUsd: outcomes.answered > 0 ? outcomes.costUsd / outcomes.answered : null,
    cacheHitRate: inputTokens > 0 ? sumOf(parts, "cachedTokens") / inputTokens : null,
    approvals: sumOf(parts, "approvals"),
    denied: sumOf(parts, "denied"),
    drafts: sumOf(parts, "drafts"),
    draftsEdited: sumOf(parts, "draftsEdited"),
  };
}

/** What reasons of one kind have in common. An HTTP status is kept, and ids and other figures are not. */
export function kindOfFailure(reason: string): string {
  return reason.replace(/[\w.:-]+/g, (word) => (/\d/.test(word) && !/^[45]\d\d:?$/.test(word) ? "#" : word));
}
