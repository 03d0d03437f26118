import * as z from "zod";
import { machineLoadSchema } from "../protocol/machine.ts";
import { inHome, ofAgent, operation, pageOf, paging } from "./operation.ts";

/** Where a machine presents its single-use token. It lies outside the API, since the machine has no other. */
export const JOIN_PATH = "/link/join";

export const hostIdSchema = z.string().regex(/^[a-z0-9-]{1,63}$/, "use lowercase letters, digits and dashes");
const ofHost = inHome.extend({ host: hostIdSchema });

/** Ed25519, in base64url. */
export const publicKeySchema = z.string().length(43);

export const hostViewSchema = z.object({
  id: z.string(),
  home: z.string(),
  transport: z.enum(["ssh", "dial-out"]),
  /** It is the one that `roost up` runs. */
  local: z.boolean().optional(),
  /** `idle` is an SSH host that needs no tunnel just now. */
  link: z.enum(["up", "idle", "down"]),
  /** It has a key, and that key is not revoked. */
  enrolled: z.boolean(),
  /** It is given no new agents. */
  draining: z.boolean(),
  labels: z.array(z.string()),
  maxAwake: z.number().optional(),
  /** Those that are placed on it. */
  agents: z.number(),
  /** Those that are running now. */
  turns: z.number(),
  /** As the machine last said. */
  load: machineLoadSchema.optional(),
  version: z.string().optional(),
  lastSeenAt: z.number().optional(),
  /** Why the last link failed, until one succeeds. */
  error: z.string().optional(),
});
export type HostView = z.infer<typeof hostViewSchema>;

/** Whom a host serves. */
export const homeIdentitySchema = z.object({ deployment: z.string(), homeKey: z.string() });
export type HomeIdentity = z.infer<typeof homeIdentitySchema>;

export const enrolmentSchema = homeIdentitySchema.extend({
  /** The line for the SSH user's authorized_keys. */
  authorizedKey: z.string(),
  /** Lets a host that dials out reach its home, where it still has to prove its key. */
  ticket: z.string(),
});
export type Enrolment = z.infer<typeof enrolmentSchema>;

/** What a single-use token says. */
export const invitationSchema = homeIdentitySchema.extend({ home: z.string(), host: hostIdSchema, jti: z.string() });
export type Invitation = z.infer<typeof invitationSchema>;

export const moveResultSchema = z.object({
  agent: z.string(),
  /** Null for an agent that had no host yet. */
  from: z.string().nullable(),
  to: z.string(),
  bytes: z.number(),
});
export type MoveResult = z.infer<typeof moveResultSchema>;

export const hostsApi = {
  listHosts: operation({
    method: "GET",
    path: "/homes/:home/hosts",
    role: "viewer",
    summary: "A home's hosts, with their links and load",
    input: inHome.extend(paging),
    output: homeIdentitySchema.extend(pageOf(hostViewSchema).shape),
  }),
  checkHost: operation({
    method: "POST",
    path: "/homes/:home/hosts/:host/check",
    role: "operator",
    summary: "Links to a host now, waiting 20 seconds at most, and gives its state",
    input: ofHost,
    output: hostViewSchema,
  }),
  enrolHost: operation({
    method: "PUT",
    path: "/homes/:home/hosts/:host/enrolment",
    role: "owner",
    summary: "Records a host's public key, in place of any earlier one. It links only once the config names it",
    input: ofHost.extend({
      publicKey: publicKeySchema,
      /** Where it listens on its machine's loopback, if it is reached over SSH. */
      port: z.number().int().min(1).max(65535).optional(),
      /** Refuses to replace another key. */
      unlessTaken: z.boolean().optional(),
    }),
    output: enrolmentSchema,
  }),
  inviteHost: operation({
    method: "POST",
    path: "/homes/:home/hosts/:host/token",
    role: "owner",
    summary: "Issues a token with which one machine can enrol as this host, once. It voids any earlier one",
    input: ofHost,
    output: z.object({ token: z.string(), expiresAt: z.number() }),
  }),
  revokeHost: operation({
    method: "DELETE",
    path: "/homes/:home/hosts/:host/enrolment",
    role: "owner",
    summary: "Revokes a host's key and token. Without `force`, it refuses while the host has agents",
    input: ofHost.extend({ force: z.enum(["true", "false"]).default("false") }),
    output: z.object({ id: z.string(), stranded: z.array(z.string()) }),
  }),
  drainHost: operation({
    method: "PUT",
    path: "/homes/:home/hosts/:host/drain",
    role: "operator",
    summary: "Sets whether a host is closed to new agents, and names those that it still has",
    input: ofHost.extend({ draining: z.boolean() }),
    output: z.object({ agents: z.array(z.string()) }),
  }),
  moveAgent: operation({
    method: "POST",
    path: "/homes/:home/agents/:agent/move",
    role: "operator",
    summary: "Carries an agent's files and conversations to another host. The last line is the result, or an error",
    input: ofAgent.extend({
      /** Absent means the least loaded that fits. */
      host: z.string().optional(),
      /** Starts it there empty, for when its own host is gone. */
      withoutFiles: z.boolean().default(false),
    }),
    output: z.union([z.object({ progress: z.string() }), moveResultSchema]),
    stream: "lines",
  }),
};
