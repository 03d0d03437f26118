// What passes between a home and a host about providers and MCP servers.
import * as z from "zod";
import { grantSchema } from "../policy/grant.ts";
import { trustSchema } from "../policy/trust.ts";

/** A key that was given at the console. Whichever grant names it, it goes to this origin alone. */
export const boundSecretSchema = z.object({ name: z.string(), origin: z.string(), value: z.string() });

/**
 * Sends one request for the home, from where agents' requests leave and under the same rules on addresses.
 * Its bulk output is a line of `fetchedHeadSchema`, and then the body. No redirect is followed.
 */
export const fetchCall = {
  params: z.object({
    grant: grantSchema,
    secrets: z.record(z.string(), z.string()),
    boundSecrets: z.array(boundSecretSchema),
    method: z.string(),
    url: z.string(),
    headers: z.record(z.string(), z.string()),
    body: z.string().optional(),
    /** Puts the request in this turn's audit. */
    auditAs: z
      .object({ agentId: z.string(), turnId: z.string(), trust: trustSchema, eventId: z.string().optional() })
      .optional(),
  }),
  result: z.void(),
};
/** Ends that call's error if the host never had a connection to the server, which then has nothing to bill. */
export const NOT_SENT = "Nothing was sent.";
export const fetchedHeadSchema = z.object({ status: z.number(), headers: z.record(z.string(), z.string()) });

/** The access token of a server that the agent holds. `rejected` is one that the server has just refused. */
export const tokenCall = {
  params: z.object({ agentId: z.string(), server: z.string(), rejected: z.string().optional() }),
  result: z.union([
    z.object({ token: z.string(), origin: z.string(), validMs: z.number().optional() }),
    z.object({ problem: z.string() }),
  ]),
};

export const troubleSchema = z.object({
  kind: z.enum([
    "missing_key",
    "rejected_key",
    "no_workspace",
    "no_credit",
    "no_model",
    "busy",
    "unreachable",
    "silent",
  ]),
  status: z.number().optional(),
  retryAfterMs: z.number().optional(),
});
export type Trouble = z.infer<typeof troubleSchema>;

/** Sent for each model request that met trouble, and with none for the first that succeeds afterwards. */
export const modelReport = z.object({
  kind: z.literal("model.answered"),
  turnId: z.string(),
  modelId: z.string(),
  trouble: troubleSchema.optional(),
});
