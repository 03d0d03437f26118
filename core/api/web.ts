import * as z from "zod";
import { inHome, ofAgent, operation } from "./operation.ts";

export const grantViewSchema = z.object({
  id: z.string(),
  /** With its scheme, port and path prefix, where it has them. */
  target: z.string(),
  /** Absent means all. */
  methods: z.array(z.string()).optional(),
  effect: z.string(),
  /** The names of the secrets that the proxy attaches, never their values. */
  credentials: z.array(z.string()),
  /** Its trust, its count for a turn and its tools, in words. */
  limits: z.array(z.string()),
  origin: z.enum(["file", "console"]),
  /** Such as `model:sonnet`. Absent when someone wrote it. */
  derivedFrom: z.string().optional(),
  /** The id of its row in the store, if it was added at the console. Removing that row closes it for all who hold it. */
  rowId: z.string().optional(),
});
export type GrantView = z.infer<typeof grantViewSchema>;

const chartSchema = z.object({
  /** Largest first. Where there are more than `most`, the last is all the others. */
  series: z.array(z.object({ name: z.string(), usd: z.number() })),
  /** Oldest first, with days of no spend. `parts` follows `series`. */
  days: z.array(z.object({ day: z.string(), usd: z.number(), parts: z.array(z.number()) })),
});
export type Chart = z.infer<typeof chartSchema>;

export const webApi = {
  chartSpend: operation({
    method: "GET",
    path: "/homes/:home/ledger/chart",
    role: "viewer",
    summary: "Spend by UTC day, split among the agents or the models that spent most. `agent` narrows it to that agent",
    input: inHome.extend({
      agent: z.string().optional(),
      by: z.enum(["agent", "model"]).default("agent"),
      days: z.coerce.number().int().min(1).max(366).default(30),
      most: z.coerce.number().int().min(1).max(20).default(6),
    }),
    output: chartSchema,
  }),
  createSignInLink: operation({
    method: "POST",
    path: "/sign-in-links",
    role: "viewer",
    anyHomes: true,
    summary: "Makes a code that signs one browser in, once, with the caller's own role. It needs a token, not a cookie",
    input: z.object({}),
    output: z.object({
      code: z.string(),
      expiresAt: z.number(),
      /** The file's, if it has one. */
      publicUrl: z.string().optional(),
    }),
  }),
  listGrants: operation({
    method: "GET",
    path: "/homes/:home/agents/:agent/grants",
    role: "viewer",
    summary: "The grants that hold for an agent now, each with its origin",
    input: ofAgent,
    output: z.object({ items: z.array(grantViewSchema) }),
  }),
};
