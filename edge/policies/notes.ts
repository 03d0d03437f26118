// An isolated conversation cannot write to its agent's memory. It can propose a note, and only a person's yes puts that
// there, in the folder of those who may see it. A proposal holds nothing up while it waits.
import * as z from "zod";
import type { ApprovalView } from "../../core/api/approvals.ts";
import { noteText, PROPOSAL } from "../../core/api/memory.ts";
import {
  AUDIENCE_WORDS,
  AUDIENCES,
  type Audience,
  MAX_NOTE_CHARS,
  MEMORY_FOLDERS,
} from "../../core/protocol/memory.ts";
import { DAY_MS } from "../../core/time.ts";
import type { Specs } from "../fleet/specs.ts";
import { apiError } from "../kernel/errors.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { type Outbox, Undeliverable } from "../outgoing/outbox.ts";
import type { Agents } from "../roster/agents.ts";
import type { Approvals } from "../work/approvals/approvals.ts";
import type { Ruling } from "../work/approvals/kinds.ts";
import { ToolError, type Tools } from "../work/tools/tools.ts";

const EXPIRES_IN_MS = 30 * DAY_MS;
const MAX_WAITING = { agent: 50, conversation: 3 };
const MAX_SLUG_CHARS = 50;

const proposalSchema = z.object({
  title: z.string(),
  text: z.string(),
  audience: z.enum(AUDIENCES),
  conversation: z.string(),
});

interface Accepted {
  agentId: string;
  path: string;
  text: string;
  by: string;
  summary: string;
}

export interface Notes {
  /** A yes that may change who sees the note. */
  accept(approvalId: string, ruling: Omit<Ruling, "state">, audience?: Audience): ApprovalView & { audience: Audience };
}

interface Uses {
  outbox: Outbox;
  agents: Agents;
  specs: Specs;
  approvals: Approvals;
  tools: Tools;
}

function fileNameOf(title: string, approvalId: string): string {
  const words = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const slug = words.join("-").slice(0, MAX_SLUG_CHARS).toWellFormed();
  return `${slug || "note"}-${approvalId.slice(-6).toLowerCase()}.md`;
}

export function createNotes(kernel: Kernel, { outbox, agents, specs, approvals, tools }: Uses): Notes {
  const store = outbox.define<Accepted>("note", async ({ agentId, ...note }, { signal }) => {
    const agent = agents.get(agentId);
    if (!agent) throw new Undeliverable(`${agentId} was removed`);
    const request = { action: "add" as const, ...note };
    await specs.withAgent(agent, (link) => link.peer.call("memory", { agentId, request }, { signal }));
    return `${note.path} is in the memory of ${agentId}`;
  });

  const proposals = approvals.define(PROPOSAL.kind, {
    data: proposalSchema,
    editable: true,
    holdsNothingUp: true,
    whyRefused({ state, text = "", note }) {
      if (text.length > MAX_NOTE_CHARS) return `a note may have ${MAX_NOTE_CHARS} characters. Shorten it.`;
      if (state === "approved" && note)
        return "approving stores the note as it is. To change its words, give them as text.";
    },
    onDecided({ id, agentId, state, decidedBy = "an approver", data }, edit) {
      if (state !== "approved") return;
      const path = `${MEMORY_FOLDERS[data.audience]}/${fileNameOf(data.title, id)}`;
      const summary = `Accept a note from ${data.conversation}, for ${AUDIENCE_WORDS[data.audience]}`;
      store({ agentId, path, text: `${(edit.text ?? data.text).trim()}\n`, by: decidedBy, summary }, { agentId });
    },
  });

  tools.define({
    name: "propose_note",
    description: "Propose a fact to remember, for a person to review. No personal data.",
    input: z.object({ title: z.string().trim().min(1).max(100), text: noteText }),
    // A child's memory goes with it.
    offered: ({ agent, turn }) => Boolean(turn.isolated) && agent.parent === undefined,
    run({ title, text }, { agent, turn: { conversation }, trust }) {
      const waiting = proposals.pendingOf(agent.id);
      const own = waiting.filter(({ data }) => data.conversation === conversation);
      const done = "It is proposed. No conversation sees it unless a person accepts it.";
      if (own.some(({ data }) => data.text === text)) return done;
      if (own.length >= MAX_WAITING.conversation || waiting.length >= MAX_WAITING.agent)
        throw new ToolError("too many of your notes wait for a person. Go on without this one.");
      const audience = trust === "public" ? "everyone" : "trusted";
      proposals.request({
        agentId: agent.id,
        expiresInMs: EXPIRES_IN_MS,
        title: `${agent.id} proposes a note for its memory: ${title}`,
        details: [
          { label: PROPOSAL.text, value: text },
          { label: PROPOSAL.audience, value: AUDIENCE_WORDS[audience] },
          { label: "Learned in", value: `${conversation}, with ${trust} trust` },
        ],
        data: { title, text, audience, conversation },
      });
      return done;
    },
  });

  return {
    accept(approvalId, ruling, given) {
      const { kind, agentId, state } = approvals.require(approvalId);
      if (kind !== PROPOSAL.kind) throw apiError(400, `${approvalId} is not a note. Answer it with \`roost approve\`.`);
      const proposal = proposals.pendingOf(agentId).find(({ id }) => id === approvalId);
      if (!proposal) throw apiError(409, `the note ${approvalId} is already ${state}.`);
      const audience = given ?? proposal.data.audience;
      return kernel.db.transaction(() => {
        proposals.update(approvalId, { ...proposal.data, audience });
        return { ...approvals.decide(approvalId, { ...ruling, state: "approved" }), audience };
      });
    },
  };
}
