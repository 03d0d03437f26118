// Mail. An answer goes to the sender of its thread.

import { MAX_REPLY_FILE_BYTES } from "../../../core/mail/limits.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import type { Channel, ChannelUses } from "../channel.ts";
import { createMailCalls, type MailCalls } from "./accept.ts";
import { serveMail } from "./api.ts";
import { installSenderCaps } from "./caps.ts";
import { createColleagues } from "./colleagues.ts";
import { createDirectMail } from "./direct.ts";
import { createDrafts } from "./drafts.ts";
import { createHeldMail } from "./held.ts";
import { createMailbox } from "./imap/mailbox.ts";
import { createMailNeeds } from "./needs.ts";
import { createPairing } from "./pairing.ts";
import { createPost, type MailAddress } from "./post.ts";
import { createProgress } from "./progress.ts";
import { createMailRecords } from "./records.ts";
import { createReplies } from "./replies.ts";
import { createSending } from "./sending.ts";
import { installStatus } from "./status.ts";
import { createThreads } from "./threads.ts";
import { serveTrial } from "./trial.ts";

export function open(kernel: Kernel, uses: ChannelUses): Channel<MailAddress, MailCalls> {
  const { outbox, notices, store, agents, renames, vault, inbox, intake, approvals, dispatch, caps } = uses;
  const threads = createThreads(kernel);
  const records = createMailRecords(kernel);
  const progress = createProgress({ outbox, agents, inbox, approvals, dispatch, threads, records });
  const post = createPost(kernel, { notices, intake, threads, records, progress });
  const heldMail = createHeldMail(kernel, { notices, records, post });
  const pairing = createPairing(kernel, { store, agents });
  const calls = createMailCalls(kernel, { store, agents, renames, intake, records, post, heldMail, pairing });
  const colleagues = createColleagues(kernel, { threads, records, progress, heldMail });
  const mailbox = createMailbox(kernel, { notices, store, vault, calls, colleagues });
  const sending = createSending(kernel, { outbox, notices, store, threads, records, sentFolder: mailbox });
  const drafts = createDrafts({ approvals, threads, records, progress, post, sending });
  const replies = createReplies(kernel, { notices, store, threads, records, progress, post, sending, drafts });
  installSenderCaps({ store, caps, threads });
  const problems = installStatus(kernel, { store, records, heldMail, mailbox });
  serveMail(kernel, { store, agents, threads, records, heldMail, pairing, post, progress, replies });
  serveTrial(kernel, { store, agents, threads, post });
  const email = createDirectMail(kernel, { replyRoutes: uses.replyRoutes, outbox, store, sending });
  const needs = createMailNeeds({ threads, records, progress });
  return { calls, needs, problems, send: replies.byAgent, maxFileBytes: MAX_REPLY_FILE_BYTES, others: { email } };
}
