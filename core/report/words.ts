// A report's figures in words, for the command, the web console and the weekly notice alike.
import type { Figures } from "../api/report.ts";
import { formatUsd } from "../spend/money.ts";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../time.ts";
import { count } from "../words.ts";

const NONE = "-";

export function waitText(ms: number | null): string {
  if (ms === null) return NONE;
  if (ms < 2 * MINUTE_MS) return `${(ms / SECOND_MS).toFixed(ms < 10 * SECOND_MS ? 1 : 0)}s`;
  return ms < 2 * HOUR_MS ? `${Math.round(ms / MINUTE_MS)}m` : `${(ms / HOUR_MS).toFixed(1)}h`;
}

const shareText = (share: number | null): string => (share === null ? NONE : `${Math.round(share * 100)}%`);
const outOf = (part: number, whole: number): string => (whole > 0 ? `${part} of ${whole}` : NONE);

export const FIGURE_COLUMNS: Record<string, (figures: Figures) => string> = {
  Events: ({ events }) => String(events),
  Answered: ({ answered }) => String(answered),
  Dead: ({ dead }) => String(dead),
  Stopped: ({ stopped }) => String(stopped),
  Waiting: ({ waiting }) => String(waiting),
  Undelivered: ({ undelivered }) => String(undelivered),
  Median: ({ medianMs }) => waitText(medianMs),
  P95: ({ p95Ms }) => waitText(p95Ms),
  Cost: ({ costUsd }) => formatUsd(costUsd),
  "Per answer": ({ costPerAnsweredUsd: usd }) => (usd === null ? NONE : formatUsd(usd)),
  Cached: ({ cacheHitRate }) => shareText(cacheHitRate),
  Denied: ({ denied, approvals }) => outOf(denied, approvals),
  Edited: ({ draftsEdited, drafts }) => outOf(draftsEdited, drafts),
};

export function summaryOf(figures: Figures): string {
  const { events, answered, dead, stopped, waiting, costUsd, costPerAnsweredUsd, cacheHitRate } = figures;
  const others = Object.entries({ dead, stopped, waiting }).flatMap(([name, n]) => (n > 0 ? `, ${n} ${name}` : []));
  const each = costPerAnsweredUsd === null ? "" : `, which is ${formatUsd(costPerAnsweredUsd)} an answer`;
  return [
    `${count(events, "event")}: ${answered} answered${others.join("")}.`,
    figures.undelivered > 0 && `${figures.undelivered} of those answers could not be delivered.`,
    `The cost was ${formatUsd(costUsd)}${each}.`,
    answered > 0 &&
      `Half were answered within ${waitText(figures.medianMs)}, and 95% within ${waitText(figures.p95Ms)}.`,
    cacheHitRate !== null && `${shareText(cacheHitRate)} of input tokens came from the cache.`,
    figures.approvals > 0 && `People denied ${figures.denied} of ${count(figures.approvals, "approval")}.`,
    figures.drafts > 0 && `They edited ${figures.draftsEdited} of ${count(figures.drafts, "draft")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
