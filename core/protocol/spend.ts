// What a host says of a model request: before it leaves, and once it has ended. The host counts, and the home prices.
import * as z from "zod";
import { modelApiSchema } from "../config/model.ts";

const count = z.number().int().min(0);

/** All that bounds the cost of a request. */
export const demandSchema = z.object({
  api: modelApiSchema,
  requestBytes: count,
  /**
   * Whether the request's size bounds its input. `media`: it has images or the like. `expands`: it has a tool that the
   * provider runs. `stored`: it continues history that the provider keeps.
   */
  input: z.enum(["inline", "media", "expands", "stored"]),
  /** For each answer. Absent when the request sets no limit. */
  maxOutputTokens: count.optional(),
  answers: count,
  serviceTier: z.string().max(40).optional(),
});
export type Demand = z.infer<typeof demandSchema>;

/** What was seen of a response that the provider may have billed. */
export const readingSchema = z.object({
  /** The provider's own usage object, merged over a stream. */
  usage: z.record(z.string(), z.unknown()).optional(),
  /** The provider said that the answer was over, so `usage` is its last word. */
  finished: z.boolean(),
  outputChars: count,
  /** Searches that the provider ran and does not count in `usage`. */
  searches: count,
  serviceTier: z.string().max(40).optional(),
  /** How long an unfinished answer ran, if its provider is known to have stopped writing then. */
  stoppedAfterMs: count.optional(),
});
export type UsageReading = z.infer<typeof readingSchema>;

/** Idempotent. It is held while other open requests could use up the cap. */
export const reserveCall = {
  params: z.object({
    reservationId: z.string(),
    /** Differs with each start of the host-agent. */
    process: z.string(),
    turnId: z.string(),
    modelId: z.string(),
    demand: demandSchema,
  }),
  result: z.union([
    z.object({ admitted: z.literal(true) }),
    z.object({
      admitted: z.literal(false),
      code: z.enum(["cap_reached", "no_price", "no_turn", "unknown_model"]),
      reason: z.string(),
      fix: z.string(),
    }),
  ]),
};

/** With no reading, the request cost nothing: it never left, or the provider refused it. */
export const settledReport = z.object({
  kind: z.literal("spend.settled"),
  reservationId: z.string(),
  reading: readingSchema.optional(),
});

/** It follows all that earlier host-agents journalled, so what they left open will never be settled. */
export const restartedReport = z.object({ kind: z.literal("spend.restarted"), process: z.string() });
