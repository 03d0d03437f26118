import * as z from "zod";
import { inHome, operation } from "./operation.ts";

const outcomes = {
  /** Those that arrived in the period. The next four add up to it. */
  events: z.number(),
  answered: z.number(),
  dead: z.number(),
  stopped: z.number(),
  /** Queued or running. */
  waiting: z.number(),
  costUsd: z.number(),
};

/** A figure is null where there is nothing to work it out from. */
const figuresSchema = z.object({
  ...outcomes,
  /** Of the answered, those whose reply is failing, has failed or was dismissed. */
  undelivered: z.number(),
  /** From an event's arrival to its answer. */
  medianMs: z.number().nullable(),
  p95Ms: z.number().nullable(),
  /** All the cost, failures included, over the answered events. */
  costPerAnsweredUsd: z.number().nullable(),
  /** The share of input tokens that were read from the provider's cache, from 0 to 1. */
  cacheHitRate: z.number().nullable(),
  /** Those that a person decided, drafts included. */
  approvals: z.number(),
  denied: z.number(),
  /** Drafts of replies that a person decided. */
  drafts: z.number(),
  draftsEdited: z.number(),
});
export type Figures = z.infer<typeof figuresSchema>;

export const reportSchema = z.object({
  since: z.number(),
  total: figuresSchema,
  /** The dearest first, as in the next three. */
  agents: z.array(figuresSchema.extend({ agent: z.string() })),
  sources: z.array(figuresSchema.extend({ source: z.string() })),
  conversations: z.array(
    z.object({
      agent: z.string(),
      conversation: z.string(),
      costUsd: z.number(),
      turns: z.number(),
      lastTurnId: z.string(),
    }),
  ),
  /** Why turns failed, the commonest first. Reasons that differ only in their ids and figures count as one. */
  failures: z.array(
    z.object({ reason: z.string(), turns: z.number(), agents: z.array(z.string()), lastTurnId: z.string() }),
  ),
  /** Each UTC day of the period, oldest first. */
  days: z.array(z.object({ day: z.string(), ...outcomes })),
});
export type HomeReport = z.infer<typeof reportSchema>;

export const reportApi = {
  getReport: operation({
    method: "GET",
    path: "/homes/:home/report",
    role: "viewer",
    summary: "What came of a home's events since a time, and what they cost, by agent and by source",
    input: inHome.extend({ since: z.coerce.number().int().min(0).max(8e15) }),
    output: reportSchema,
  }),
};
