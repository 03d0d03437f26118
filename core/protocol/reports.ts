// What a host tells its home. Each is journalled until the home has stored it, and takes effect once.

import * as z from "zod";
import { trustSchema } from "../policy/trust.ts";
import { sandboxRefSchema } from "./agent.ts";
import { askSchema } from "./ask.ts";
import { caughtReport } from "./caught.ts";
import { branchesMadeReport, pullOpenedReport } from "./github.ts";
import { diskReportSchema } from "./machine.ts";
import { modelReport } from "./services.ts";
import { restartedReport, settledReport } from "./spend.ts";
import { turnOutcomeSchema, turnOutputSchema } from "./turn.ts";
import { workspaceReports } from "./workspace-calls.ts";

/** A record's path and reason are cut at this length. */
export const MAX_AUDIT_CHARS = 400;

export const auditRecordSchema = z.object({
  at: z.number(),
  agentId: z.string(),
  turnId: z.string().optional(),
  /** The trust under which it was judged, and the event from outside with which its work began. */
  trust: trustSchema.optional(),
  eventId: z.string().optional(),
  method: z.string(),
  /** Absent from the records of release 0.1.0, as `trust` and `eventId` are. */
  scheme: z.enum(["http", "https"]).optional(),
  host: z.string(),
  /** Without its query. */
  path: z.string(),
  /** The tool that it calls, on a request to an MCP server that has a list of tools. */
  tool: z.string().optional(),
  verdict: z.enum(["allowed", "refused", "failed"]),
  reason: z.string(),
  grant: z.string().optional(),
  /** Its grant allowed it, but its agent was in shadow. So the proxy answered it, and nothing was sent. */
  caught: z.boolean().optional(),
  /** The credential's name, never its value. */
  credential: z.string().optional(),
  status: z.number().optional(),
  bytesOut: z.number(),
  bytesIn: z.number(),
  /** When no grant matched: the host, or with an unusual port the origin, that a grant would have to name. */
  missingGrant: z.string().optional(),
  /** On a metered request. The home puts its cost in place of this. */
  reservationId: z.string().optional(),
});
export type AuditRecord = z.infer<typeof auditRecordSchema>;

export const reportSchema = z.discriminatedUnion("kind", [
  diskReportSchema,
  ...workspaceReports,
  settledReport,
  restartedReport,
  modelReport,
  pullOpenedReport,
  branchesMadeReport,
  caughtReport,
  z.object({ kind: z.literal("turn.output"), turnId: z.string(), output: turnOutputSchema }),
  z.object({ kind: z.literal("turn.ended"), turnId: z.string(), outcome: turnOutcomeSchema }),
  /** Sent again by each host-agent that finds the prompt still waiting. */
  z.object({ kind: z.literal("turn.asked"), turnId: z.string(), ask: askSchema }),
  /** `yolo` is the value that an awake one was started with. */
  z.object({
    kind: z.literal("sandbox.state"),
    sandbox: sandboxRefSchema,
    awake: z.boolean(),
    yolo: z.boolean().optional(),
  }),
  /** Records that a host could not keep while its link was down. */
  z.object({ kind: z.literal("audit.dropped"), count: z.number(), from: z.number(), to: z.number() }),
  z.object({ kind: z.literal("audit"), records: z.array(auditRecordSchema) }),
]);
export type Report = z.infer<typeof reportSchema>;
