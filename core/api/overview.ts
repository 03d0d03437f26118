// What a person who runs a home looks at first: what waits for them, each conversation, each way in, and its risk.
import * as z from "zod";
import { eventStateSchema } from "./events.ts";
import { inHome, ofAgent, operation, paging } from "./operation.ts";
import { replyStateSchema } from "./outbox.ts";

/** The most pressing first. */
export const NEED_KINDS = [
  "approval",
  "question",
  "draft",
  "host",
  "channel",
  "cap",
  "waiting",
  "reply",
  "dead letter",
  "thread",
  "held mail",
  "schedule",
  "note",
  "near cap",
] as const;
const needKindSchema = z.enum(NEED_KINDS);
export type NeedKind = z.infer<typeof needKindSchema>;

const needSchema = z.object({
  kind: needKindSchema,
  /** Of the approval, host, channel, agent, outgoing message, event, thread, mail or schedule. */
  id: z.string(),
  /** It and the detail may hold a sender's or an agent's text, so they are shown as plain text. */
  title: z.string(),
  detail: z.string().optional(),
  agentId: z.string().optional(),
  at: z.number().optional(),
});
export type Need = z.infer<typeof needSchema>;

const caseSchema = z.object({
  agentId: z.string(),
  conversation: z.string(),
  /** These three are of the event that began it. */
  source: z.string(),
  from: z.string().optional(),
  about: z.string(),
  /** These four are of its latest event. */
  eventId: z.string(),
  at: z.number(),
  state: eventStateSchema,
  replyState: replyStateSchema.optional(),
  /** An approval or a question on which it waits. */
  approvalId: z.string().optional(),
  turns: z.number(),
  usd: z.number(),
  /** Its issue or its chat, at that service. */
  url: z.string().optional(),
  threadId: z.string().optional(),
});
export type Case = z.infer<typeof caseSchema>;

const channelViewSchema = z.object({
  /** Such as `hook:deploys`, `channel:slack` or `mail`. */
  id: z.string(),
  kind: z.string(),
  agentId: z.string().optional(),
  /** Absent if none is among the latest 1,000 events of its agent, or for mail, of its home. */
  lastEventAt: z.number().optional(),
  /** Events that have had no turn yet. */
  queued: z.number(),
  /** What is known to be wrong. The service itself is not asked. */
  problems: z.array(z.string()),
});
export type ChannelView = z.infer<typeof channelViewSchema>;

export const overviewApi = {
  listNeeds: operation({
    method: "GET",
    path: "/homes/:home/needs",
    role: "viewer",
    summary: "All that waits for a person, the most pressing kind first. `more` names the kinds that `limit` cut short",
    input: inHome.extend({ limit: paging.limit }),
    output: z.object({ items: z.array(needSchema), more: z.array(needKindSchema) }),
  }),
  listCases: operation({
    method: "GET",
    path: "/homes/:home/cases",
    role: "viewer",
    summary: "Conversations, the latest first. `search` finds a phrase in their senders, names, messages and answers",
    input: inHome.extend({
      agent: z.string().optional(),
      search: z.string().trim().max(200).default(""),
      limit: paging.limit,
    }),
    output: z.object({ items: z.array(caseSchema), more: z.boolean() }),
  }),
  listChannels: operation({
    method: "GET",
    path: "/homes/:home/channels",
    role: "viewer",
    summary: "Each hook, channel and mailbox of a home, and how it is doing",
    input: inHome,
    output: z.object({ items: z.array(channelViewSchema) }),
  }),
  getExposure: operation({
    method: "GET",
    path: "/homes/:home/agents/:agent/exposure",
    role: "viewer",
    summary:
      "What a stranger can make the agent do, with what was added at the console. For a child, it is that of its topmost ancestor",
    input: ofAgent,
    output: z.object({ exposed: z.boolean(), lines: z.array(z.string()) }),
  }),
};
