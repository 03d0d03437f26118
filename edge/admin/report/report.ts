// What came of a period's events, on request and once a week for the `notify` targets that ask for it.
import { api } from "../../../core/api/index.ts";
import type { Figures, HomeReport } from "../../../core/api/report.ts";
import { WEEKLY_REPORT } from "../../../core/notices/notice.ts";
import { figuresOf, outcomesOf, type Part } from "../../../core/report/figures.ts";
import { summaryOf } from "../../../core/report/words.ts";
import { dayOf, formatUsd } from "../../../core/spend/money.ts";
import { DAY_MS, HOUR_MS } from "../../../core/time.ts";
import { count } from "../../../core/words.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import type { Notices } from "../../outgoing/notices.ts";
import type { Ledger } from "../../policies/spend/ledger.ts";
import type { Agents } from "../../roster/agents.ts";
import {
  approvalParts,
  commonestFailures,
  costParts,
  dearestConversations,
  endedEventParts,
  undeliveredParts,
  waitingEventParts,
} from "./queries.ts";

const WEEK_MS = 7 * DAY_MS;
/** The first Monday of 1970, at 08:00 UTC. */
const FIRST_MONDAY_MS = 4 * DAY_MS + 8 * HOUR_MS;
const MAX_DAYS = 366;
const IN_NOTICE = { agents: 8, failures: 3 };

const dearestFirst = (a: Figures, b: Figures): number => b.costUsd - a.costUsd || b.events - a.events;

/** Failures are in a model's or a provider's words, so all of this goes in the notice's quote. */
function detailsOf({ agents, failures }: HomeReport): string {
  const busy = agents.filter(({ events, costUsd }) => events > 0 || costUsd > 0).slice(0, IN_NOTICE.agents);
  return [
    ...busy.map(
      ({ agent, answered, events, costUsd }) => `${agent}: ${answered} of ${events} answered, ${formatUsd(costUsd)}`,
    ),
    ...failures.slice(0, IN_NOTICE.failures).map(({ turns, reason }) => `${count(turns, "failed turn")}: ${reason}`),
  ].join("\n");
}

interface Uses {
  notices: Notices;
  agents: Agents;
  ledger: Ledger;
}

export function serveReport(kernel: Kernel, { notices, agents, ledger }: Uses): void {
  const { db } = kernel;

  function daysOf(parts: Part[], since: number): HomeReport["days"] {
    const byDay = Map.groupBy(parts, ({ day }) => day);
    const today = Math.floor(kernel.now() / DAY_MS);
    const length = Math.min(today - Math.floor(since / DAY_MS) + 1, MAX_DAYS);
    return Array.from({ length }, (_, at) => {
      const day = dayOf((today - length + 1 + at) * DAY_MS);
      return { day, ...outcomesOf(byDay.get(day) ?? []) };
    });
  }

  function report(since: number): HomeReport {
    ledger.fileAll();
    const readers = [endedEventParts, waitingEventParts, undeliveredParts, costParts, approvalParts];
    const parts = readers.flatMap((read) => read(db, since));
    const byAgent = Map.groupBy(parts, ({ agent }) => agent);
    const names = new Set([...agents.list().map(({ id }) => id), ...byAgent.keys()]);
    const bySource = Map.groupBy(parts, ({ source }) => source);
    return {
      since,
      total: figuresOf(parts),
      agents: Array.from(names, (agent) => ({ agent, ...figuresOf(byAgent.get(agent) ?? []) })).sort(dearestFirst),
      sources: Array.from(bySource, ([source, own]) => ({ source, ...figuresOf(own) })).sort(dearestFirst),
      conversations: dearestConversations(db, since),
      failures: commonestFailures(db, since),
      days: daysOf(parts, since),
    };
  }

  kernel.routes.serve(api.getReport, ({ since }) => report(since));

  const isWanted = kernel.config?.notify.some((target) => target.report) ?? false;
  const nextMonday = (): number =>
    FIRST_MONDAY_MS + (Math.floor((kernel.now() - FIRST_MONDAY_MS) / WEEK_MS) + 1) * WEEK_MS;
  const weekly = kernel.timers.define("report.weekly", () => {
    if (!isWanted) return;
    weekly.set("", nextMonday());
    const week = report(kernel.now() - WEEK_MS);
    notices.send({
      kind: WEEKLY_REPORT,
      key: dayOf(kernel.now()),
      title: `The last 7 days. ${summaryOf(week.total)}`,
      quote: detailsOf(week),
      path: `/homes/${kernel.homeId}/report`,
    });
  });
  kernel.signals.on("file.loaded", () => (isWanted ? weekly.setByLatest("", nextMonday()) : weekly.clear("")));
}
