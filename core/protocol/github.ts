// What passes between a home and a host about GitHub. A pull request's repository is named by its web address, in lowercase.
import * as z from "zod";

/** What is in the workspace before a turn begins. */
export const checkoutSchema = z.object({
  url: z.string(),
  /** The branch to be on. If the server has it, work goes on from there. */
  branch: z.string(),
  /** The repository's default branch, where a new one starts. */
  base: z.string(),
  /** A ref to start from instead, such as the head of a pull request. */
  from: z.string().optional(),
});
export type Checkout = z.infer<typeof checkoutSchema>;

const pull = z.object({
  agentId: z.string(),
  url: z.string(),
  number: z.number(),
  /** Names public work on an issue, by the branch that was checked out for it. */
  branch: z.string().optional(),
});

export const pullOpenedReport = pull.extend({ kind: z.literal("github.pull"), turnId: z.string().optional() });

const branches = z.object({ agentId: z.string(), url: z.string(), refs: z.array(z.string()) });

/** A push has made these refs. `eventId` names the work that did so, if that is public. */
export const branchesMadeReport = branches.extend({ kind: z.literal("git.made"), eventId: z.string().optional() });

export const githubCalls = {
  /** Those of the refs that this event's public work made. */
  "git.own": { params: branches.extend({ eventId: z.string() }), result: z.array(z.string()) },
  /** An installation token for one of the agent's repositories, with the permissions that its entry needs. */
  "github.token": {
    params: z.object({ agentId: z.string(), repo: z.string() }),
    result: z.union([z.object({ token: z.string(), validMs: z.number() }), z.object({ problem: z.string() })]),
  },
  /** Whether the agent opened this pull request, and did so in the work on `branch` if that is given. */
  "github.opened": { params: pull, result: z.boolean() },
};
