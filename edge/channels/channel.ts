// A channel turns an outside service's requests into events, and agents' answers into that service's calls.
// It has two halves. One runs in the Worker and checks who sent a request, so that unproven traffic reaches no home.
// The other runs in each home: it passes arrivals to `intake.accept`, and answers to the outbox.

import type { Hono } from "hono";
import type { ApprovalView } from "../../core/api/approvals.ts";
import type { Need } from "../../core/api/overview.ts";
import type { ChannelConfig, PlaneConfig } from "../../core/config/types.ts";
import type { Env } from "../env.ts";
import type { GithubTokens } from "../fleet/github/tokens.ts";
import type { BlobRef } from "../kernel/blobs.ts";
import type { Kernel } from "../kernel/kernel.ts";
import type { MemoryShares } from "../kernel/memory.ts";
import type { Notices } from "../outgoing/notices.ts";
import type { Outbox } from "../outgoing/outbox.ts";
import type { Isolations } from "../policies/isolation/isolations.ts";
import type { Renames } from "../policies/renames/renames.ts";
import type { Caps } from "../policies/spend/caps.ts";
import type { Agents } from "../roster/agents.ts";
import type { Store } from "../roster/store.ts";
import type { Vault } from "../roster/vault.ts";
import type { Approvals } from "../work/approvals/approvals.ts";
import type { Bookings } from "../work/bookings.ts";
import type { Conversations } from "../work/conversations.ts";
import type { Dispatch } from "../work/dispatch/dispatch.ts";
import type { ReplyAddress, StoredEvent } from "../work/inbox/event.ts";
import type { Inbox } from "../work/inbox/inbox.ts";
import type { Intake } from "../work/intake.ts";
import type { Tools } from "../work/tools/tools.ts";
import type { EndedTurn, OpenedTurn, Turns } from "../work/turns/turns.ts";
import type { ReplyRoutes } from "./hooks/reply-routes.ts";

/** All that a channel may use of its home. Each names the part that it needs. */
export interface ChannelUses {
  outbox: Outbox;
  notices: Notices;
  replyRoutes: ReplyRoutes;
  store: Store;
  agents: Agents;
  renames: Pick<Renames, "presentName">;
  vault: Vault;
  githubTokens: GithubTokens;
  /** For looking at events. A channel adds one only through `intake`. */
  inbox: Pick<Inbox, "get" | "hasQueued" | "queuedIn" | "settle" | "whyFull">;
  intake: Intake;
  conversations: Pick<Conversations, "find">;
  turns: Pick<Turns, "get" | "eventsOf" | "openOf" | "interrupt">;
  dispatch: Pick<Dispatch, "heldBack" | "waitingFor">;
  bookings: Bookings;
  approvals: Approvals;
  tools: Tools;
  caps: Caps;
  isolations: Pick<Isolations, "end">;
}

export interface AnswerFile {
  name: string;
  type: string;
  /** Nothing holds it any more, so a channel that keeps it must. */
  blob: BlobRef;
}

export interface Answer {
  agentId: string;
  turnId: string;
  text: string;
  /** What the agent attached. Empty unless the channel has `maxFileBytes`. */
  files: AnswerFile[];
  /** The question with which the text ends, for a channel that can show its choices as buttons. */
  question?: ApprovalView;
  /** Those that the turn answered, oldest first. */
  events: StoredEvent[];
}

export interface Channel<Address = ReplyAddress, Calls = object> {
  /** What its half in the Worker may call, through `callsOf`. */
  calls?: Calls;
  /** Puts an answer in the outbox. It runs in the transaction that ends the turn. */
  send?(to: Address, answer: Answer): void;
  /** What the files of one answer may come to. Without it, agents are not offered `attach_file` here. */
  maxFileBytes?: number;
  /** Whether a person reads what goes there and can write back, so that a question can be put to them. Default: yes. */
  hasPerson?(to: Address): boolean;
  /** Other kinds of reply address that the same service reaches, by their `kind`. */
  others?: Record<string, Channel>;
  /** What waits for a person here, beside approvals and the outbox: `most` of each kind, if there are so many. */
  needs?(most: number): Need[];
  /** What keeps it from working, as sentences. */
  problems?(): string[];
  /** For showing progress, in the transactions that open and end a turn whose answer would go to this channel. */
  turnOpened?(opened: OpenedTurn): void;
  turnEnded?(ended: EndedTurn): void;
}

export type Webhook = (request: Request, env: Env) => Promise<Response>;

export interface HomeHalf {
  /** Also the `kind` of its reply addresses. */
  name: string;
  open(kernel: Kernel, uses: ChannelUses): Channel;
}

export interface ChannelKind extends Pick<HomeHalf, "name"> {
  /** Imports its half in a home. */
  load(): Promise<Pick<HomeHalf, "open">>;
  /** Public routes, from the root. */
  routes?(config: PlaneConfig, memory: MemoryShares): Hono<{ Bindings: Env }>;
  /** For one entry of `channels`, at POST /channels/<id>. Undefined for another kind's entry. */
  webhook?(channel: ChannelConfig, plane: { config: PlaneConfig; memory: MemoryShares }): Webhook | undefined;
}
