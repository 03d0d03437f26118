// What a host knows of an agent. It is held in memory only, and sent again on every new link.

import * as z from "zod";
import { cliSchema, modelSchema } from "../config/model.ts";
import { PROVIDER_TOOLS } from "../models/request-tools.ts";
import { grantSchema } from "../policy/grant.ts";
import { mcpServerSchema } from "./mcp.ts";
import { boundSecretSchema } from "./services.ts";
import { workspaceSpecSchema } from "./workspace.ts";

export const agentSpecSchema = z.object({
  id: z.string(),
  description: z.string().optional(),
  grants: z.array(grantSchema),
  /** Its writes are caught, and not sent. */
  shadow: z.boolean().optional(),
  /** In a rehearsal, those of the file on trial. They can refuse a request, and never carry one. */
  candidateGrants: z.array(grantSchema).optional(),
  /** Its repository begins as a copy of this agent's, which is on the same host. */
  repositoryFrom: z.string().optional(),
  /** Every model of the home. */
  models: z.array(modelSchema),
  cli: cliSchema,
  mcp: z.array(mcpServerSchema).optional(),
  providerTools: z.array(z.enum(PROVIDER_TOOLS)).optional(),
  yolo: z.boolean(),
  pinned: z.boolean(),
  env: z.record(z.string(), z.string()),
  envFrom: z.record(z.string(), z.string()),
  image: z.string().optional(),
  memoryBytes: z.number().optional(),
  nanoCpus: z.number().optional(),
  ...workspaceSpecSchema.shape,
  /** What the edge holds of the secrets that this agent needs. The host's own environment comes first. */
  secrets: z.record(z.string(), z.string()),
  /** They come after both, and never enter a sandbox. */
  boundSecrets: z.array(boundSecretSchema).optional(),
  /** A GitHub channel listens, so what the agent writes there must be known for an agent's. */
  marksComments: z.boolean().optional(),
  /** A GitHub channel gives its conversations branches, which other public work must leave alone. */
  isGivenBranches: z.boolean().optional(),
  /** The labels that start a GitHub channel's work, which the agent may not set under a person's name. */
  triggerLabels: z.array(z.string()).optional(),
  /** The servers that it holds and that the home has a token for. */
  logins: z.array(z.string()).optional(),
});
export type AgentSpec = z.infer<typeof agentSpecSchema>;

/** Names one sandbox: the agent's own, or that of one of its isolated conversations. */
export const sandboxRefSchema = z.object({
  agentId: z.string(),
  isolation: z.string().optional(),
  /** For an isolated one: it sees all of the agent's repository, and not only the public part. No part of its name. */
  seesMemory: z.boolean().optional(),
});
export type SandboxRef = z.infer<typeof sandboxRefSchema>;

/** A stranger's isolated sandbox, which gets nothing private: neither the agent's memory nor its `envFrom`. */
export const isPublicSandbox = ({ isolation, seesMemory }: SandboxRef): boolean =>
  isolation !== undefined && !seesMemory;

/** The agent as one of its sandboxes may know it. */
export const agentIn = (sandbox: SandboxRef, agent: AgentSpec): AgentSpec =>
  isPublicSandbox(sandbox) ? { ...agent, envFrom: {} } : agent;
