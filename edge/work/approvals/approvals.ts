// Whatever waits for a person's yes. An approval leaves `pending` once, in one transaction with
// all that follows from it, and anything but a yes in time is a no.

import type { ApprovalState, ApprovalView } from "../../../core/api/approvals.ts";
import { hasRole } from "../../../core/api/operation.ts";
import type { BlobRef } from "../../kernel/blobs.ts";
import { apiError } from "../../kernel/errors.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import type { Agents } from "../../roster/agents.ts";
import { type Approval, type ApprovalKind, createKind, type Edit, type KindOptions, type Ruling } from "./kinds.ts";
import { type ApprovalRow, MIGRATIONS, viewOf } from "./rows.ts";
import { createWaits, type Waits } from "./waits.ts";

type Outcome = Edit & { state: Exclude<ApprovalState, "pending">; by?: string; note?: string };

interface Kind extends Pick<KindOptions<unknown>, "endsWithTurn" | "editable" | "holdsNothingUp" | "whyRefused"> {
  decided(row: ApprovalRow, edit: Edit): void;
}

export interface Approvals extends Waits {
  define<Data>(kind: string, options: KindOptions<Data>): ApprovalKind<Data>;
  get(approvalId: string): ApprovalView | undefined;
  /** Throws the API's 404. */
  require(approvalId: string): ApprovalView;
  /** The long body of a pending approval. Throws the API's 404 if there is none. */
  bodyOf(approvalId: string): BlobRef;
  /** The one way to answer. The same answer twice is harmless. Throws the API's error if it does not count. */
  decide(approvalId: string, ruling: Ruling): ApprovalView;
  /** Does nothing to one that is no longer pending. */
  withdraw(approvalId: string, reason: string): void;
}

interface Uses {
  agents: Agents;
}

export function createApprovals(kernel: Kernel, { agents }: Uses): Approvals {
  const { db, log, signals } = kernel;
  db.migrate("approvals", MIGRATIONS);
  const kinds = new Map<string, Kind>();
  const expiry = kernel.timers.define("approval.expiry", (approvalId) => close(approvalId, { state: "expired" }));

  /** Takes an approval out of `pending`, if it is still there. */
  const close = (approvalId: string, { state, by, note, text, attached }: Outcome): void =>
    db.transaction(() => {
      const row = db.get<ApprovalRow>(
        "UPDATE approvals SET state = :state, decided_at = :decidedAt, decided_by = :by, note = :note, edited = :edited WHERE id = :approvalId AND state = 'pending' RETURNING *",
        { state, decidedAt: kernel.now(), by, note: note || null, edited: text !== undefined, approvalId },
      );
      if (!row) return;
      expiry.clear(approvalId);
      if (row.body_blob) kernel.blobs.release(row.body_blob);
      const view = viewOf(row);
      const message = `approval ${approvalId} ${state}${by ? ` by ${by}` : ""}: ${view.title}`;
      log.write({ kind: "approval.decided", agentId: view.agentId, turnId: view.turnId, message });
      kinds.get(row.kind)?.decided(row, { text, attached });
      signals.emit("approval.decided", view);
    });

  const withdraw: Approvals["withdraw"] = (approvalId, note) => close(approvalId, { state: "withdrawn", note });

  function define<Data>(kind: string, { data, onDecided, ...traits }: KindOptions<Data>): ApprovalKind<Data> {
    const read = (row: ApprovalRow): Approval<Data> => ({
      ...viewOf(row),
      data: data.parse(JSON.parse(row.data).value),
    });
    kinds.set(kind, { ...traits, decided: (row, edit) => onDecided?.(read(row), edit) });
    return createKind(kernel, { kind, read, expiry });
  }

  function get(approvalId: string): ApprovalView | undefined {
    const row = db.get<ApprovalRow>("SELECT * FROM approvals WHERE id = ?", approvalId);
    return row && viewOf(row);
  }

  function require(approvalId: string): ApprovalView {
    const approval = get(approvalId);
    if (approval) return approval;
    throw apiError(404, `home ${kernel.homeId} has no approval "${approvalId}". \`roost approvals\` lists them.`);
  }

  function bodyOf(approvalId: string): BlobRef {
    const body = db.get<{ id: string; bytes: number }>(
      "SELECT body_blob AS id, body_bytes AS bytes FROM approvals WHERE id = ? AND state = 'pending' AND body_blob IS NOT NULL",
      approvalId,
    );
    if (body) return body;
    const why = require(approvalId).bodyBytes
      ? "has ended, and its body was not kept"
      : "has all of its body in its details";
    throw apiError(404, `approval ${approvalId} ${why}. \`roost approvals --all\` shows it.`);
  }

  function decide(approvalId: string, ruling: Ruling): ApprovalView {
    const { state, by, role, note, text, attached } = ruling;
    if (!hasRole({ role }, "approver"))
      throw apiError(403, `this needs the approver role, and ${by} is ${role}. Ask the owner.`);
    const asked = require(approvalId);
    const kind = kinds.get(asked.kind);
    if (text !== undefined && !(kind?.editable && state === "approved"))
      throw apiError(
        400,
        "text can be given only when you approve a draft of a reply. To tell the agent something, give a note.",
      );
    const refusal = kind?.whyRefused?.(ruling);
    if (refusal) throw apiError(400, refusal);
    // The alarm may be late, and a late yes must not count.
    if (asked.expiresAt <= kernel.now()) close(approvalId, { state: "expired" });
    close(approvalId, { state, by, note, text, attached });
    const approval = require(approvalId);
    // Words that come after the first answer change nothing, and must not seem to have been passed on.
    const lateWords = asked.state !== "pending" && kind?.editable && (text !== undefined || note !== approval.note);
    if (approval.state === state && !lateWords) return approval;
    const why = approval.decidedBy ? ` by ${approval.decidedBy}` : approval.note ? `: ${approval.note}` : "";
    throw apiError(409, `approval ${approvalId} is already ${approval.state}${why}. The agent has to ask again.`);
  }

  const waits = createWaits(kernel, { agents, traitsOf: (kind) => kinds.get(kind), require, withdraw });
  return { ...waits, define, get, require, bodyOf, decide, withdraw };
}
