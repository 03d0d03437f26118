// A mailbox that Roost reads by IMAP. All of it happens in passes, one at a time, each on a connection of its own:
// new mail, then colleagues' answers in Sent, then the filing of Roost's own. A stored timer starts each pass, so
// none depends on a connection having lasted.
import type { ImapFlow } from "imapflow";
import { backoffMs } from "../../../../core/backoff.ts";
import type { EmailConfig, ImapConfig, PlaneConfig } from "../../../../core/config/types.ts";
import { readImapUrl } from "../../../../core/mail/server-url.ts";
import { MINUTE_MS, SECOND_MS } from "../../../../core/time.ts";
import { setDeadline } from "../../../kernel/deadline.ts";
import type { Kernel } from "../../../kernel/kernel.ts";
import type { Notices } from "../../../outgoing/notices.ts";
import { Blocked } from "../../../outgoing/outbox.ts";
import type { Store } from "../../../roster/store.ts";
import type { Vault } from "../../../roster/vault.ts";
import type { MailCalls } from "../accept.ts";
import type { Colleagues } from "../colleagues.ts";
import type { SentFolder } from "../sending.ts";
import { describeFailure, openFolder, serverOf, signIn } from "./connection.ts";
import { createFiling, findMessage } from "./filing.ts";
import { createMailFolders, type Queued } from "./folders.ts";
import { createReader } from "./reader.ts";
import { createAccessTokens } from "./tokens.ts";
import { createWatch } from "./watch.ts";

const POLL_MS = MINUTE_MS;
const RETRY = { firstMs: SECOND_MS, maxMs: POLL_MS };
/** Slower, since providers lock an account that keeps giving a wrong password. */
const RETRY_BLOCKED = { firstMs: 15 * SECOND_MS, maxMs: 15 * MINUTE_MS };
/** A server that is merely out of reach is news after this many failures in a row, which take about five minutes. */
const QUIET_FAILURES = 10;
/** How long a reply that is leaving waits for a look at Sent. */
const REPLY_WAITS_MS = 5 * SECOND_MS;
/** These file what is sent through them, a little later. */
const FILES_BY_ITSELF = /(?:^|\.)(?:gmail|office365|outlook)\.com$/;

const MIGRATIONS = [
  `CREATE TABLE imap_account (
     account TEXT NOT NULL, since INTEGER NOT NULL, read_at INTEGER, failures INTEGER NOT NULL DEFAULT 0, problem TEXT)`,
];

type Account = { account: string; since: number; read_at: number | null; failures: number; problem: string | null };
type WithImap = EmailConfig & { imap: ImapConfig };

export interface Mailbox extends SentFolder {
  status(): { readAt?: number; problem?: string };
}

interface Uses {
  notices: Notices;
  store: Store;
  vault: Vault;
  calls: MailCalls;
  colleagues: Colleagues;
}

/** Homes may share the file's `email`, and only one may read its mailbox, or each would answer. */
function readerOf({ homes }: PlaneConfig, { urlEnv }: ImapConfig): string | undefined {
  const sharing = homes.filter(({ email }) => email?.imap?.urlEnv === urlEnv);
  const named = sharing.find(({ agents, email }) => agents.some(({ id }) => id === email?.agentId));
  return (named ?? sharing.find(({ id }) => id === "default") ?? sharing[0])?.id;
}

async function findSent(client: ImapFlow): Promise<string | undefined> {
  return (await client.list()).find(({ specialUse }) => specialUse === "\\Sent")?.path;
}

/** Undefined once a reply has waited long enough. */
function briefly<T>(work: Promise<T>): Promise<T | undefined> {
  const late = Promise.withResolvers<undefined>();
  const cancel = setDeadline(REPLY_WAITS_MS, () => late.resolve(undefined));
  return Promise.race([work, late.promise]).finally(cancel);
}

export function createMailbox(kernel: Kernel, { notices, store, vault, calls, colleagues }: Uses): Mailbox {
  const { db } = kernel;
  db.migrate("imap-account", MIGRATIONS);
  const tokens = createAccessTokens(kernel, { vault });
  const folders = createMailFolders(kernel);
  const filing = createFiling(kernel, { notices });
  const reader = createReader(kernel, { calls, colleagues });
  const timer = kernel.timers.define("mail.imap", () => {
    if (!configured()) return;
    timer.set("", kernel.now() + POLL_MS);
    kernel.background("reading a mailbox", look);
  });
  let losses = { count: 0, at: 0 };
  const watch = createWatch(kernel, {
    onNews: () => timer.setByLatest("", kernel.now()),
    onLost() {
      losses = { count: kernel.now() - losses.at > 2 * POLL_MS ? 1 : losses.count + 1, at: kernel.now() };
      timer.setByLatest("", kernel.now() + backoffMs(losses.count, RETRY));
    },
  });
  let running: Promise<void> = Promise.resolve();
  let next: Promise<void> | undefined;

  const account = (): Account | undefined => db.get<Account>("SELECT * FROM imap_account");

  function configured(): WithImap | undefined {
    const email = store.view()?.email;
    if (!email?.imap || readerOf(kernel.file.config, email.imap) !== kernel.homeId) return undefined;
    return { ...email, imap: email.imap };
  }

  /** Another mailbox starts from now. A corrected password or server is the same mailbox, and goes on where it was. */
  function settleAccount(): void {
    const email = configured();
    const server = email && readImapUrl(kernel.secret(email.imap.urlEnv) ?? "");
    const known = account();
    const name = server ? `${server.user.toLowerCase()} ${server.folder}` : (known?.account ?? "");
    if (known && (!email || name !== known.account)) {
      db.run("DELETE FROM imap_account");
      folders.forgetAll();
      filing.forgetAll();
      watch.stop();
    }
    if (!email) return;
    if (!account()) db.run("INSERT INTO imap_account (account, since) VALUES (?, ?)", name, kernel.now());
    timer.set("", kernel.now());
  }

  async function drain(
    client: ImapFlow,
    folder: { path: string; since: number },
    handle: (message: Queued) => Promise<boolean>,
  ): Promise<void> {
    for (let more = true; more; ) {
      more = await folders.look(client, folder);
      for (let message = folders.take(folder.path); message; message = folders.take(folder.path)) {
        try {
          if (await handle(message)) folders.finish(message);
        } catch (error) {
          if (error instanceof Blocked) folders.putBack(message);
          if (error instanceof Blocked || !client.usable) throw error;
          const why = `message ${message.uid} of ${folder.path} will be tried again: ${describeFailure(error)}`;
          kernel.log.write({ kind: "mail.deferred", level: "warn", message: why });
        }
      }
    }
  }

  async function pass(email: WithImap, since: number): Promise<void> {
    const inbox = serverOf(kernel, email.imap).folder;
    const open = (): Promise<ImapFlow> => signIn(kernel, email.imap, tokens);
    const client = await open();
    try {
      await drain(client, { path: inbox, since }, (message) => reader.incoming(client, message, email));
      const sent = (await findSent(client)) ?? (await client.mailboxCreate("Sent")).path;
      await drain(client, { path: sent, since }, (message) => reader.sent(client, message));
      if (kernel.env.ROOST_SELFHOST) watch.keep([inbox, sent], open);
      await filing.fileDue(client, { inbox, sent });
      await client.logout();
    } finally {
      client.close();
    }
  }

  function failed(error: unknown, { address }: EmailConfig, before: Account): void {
    const [problem, failures, blocked] = [describeFailure(error), before.failures + 1, error instanceof Blocked];
    db.run("UPDATE imap_account SET failures = :failures, problem = :problem", { failures, problem });
    timer.set("", kernel.now() + backoffMs(failures, blocked ? RETRY_BLOCKED : RETRY));
    const title = `The mailbox ${address} cannot be read: ${problem}. Its mail waits there.`;
    const isNew = problem !== before.problem;
    if (isNew) kernel.log.write({ kind: "mail.unreadable", level: blocked ? "error" : "warn", message: title });
    if (blocked ? isNew : failures === QUIET_FAILURES)
      notices.send({ kind: "mail.unreadable", key: "imap", title, path: `/homes/${kernel.homeId}/mail` });
  }

  async function lookNow(): Promise<void> {
    const [email, before] = [configured(), account()];
    if (!email || !before) return;
    try {
      await pass(email, before.since);
    } catch (error) {
      failed(error, email, before);
      return;
    }
    db.run("UPDATE imap_account SET read_at = ?, failures = 0, problem = NULL", kernel.now());
    if (before.problem || !before.read_at)
      kernel.log.write({ kind: "mail.reading", message: `the mailbox ${email.address} is being read` });
    timer.setByLatest(
      "",
      Math.min(kernel.now() + POLL_MS, folders.nextDue() ?? Infinity, filing.nextDue() ?? Infinity),
    );
  }

  /** Resolves after a pass that began after this call. */
  function look(): Promise<void> {
    const start = (): Promise<void> => {
      next = undefined;
      running = lookNow();
      return running;
    };
    next ??= running.then(start, start);
    return next;
  }

  async function isInSent({ imap }: WithImap, messageId: string, since: number): Promise<boolean> {
    const client = await signIn(kernel, imap, tokens);
    try {
      const sent = await findSent(client);
      if (sent === undefined) return false;
      await openFolder(client, sent);
      return (await findMessage(client, messageId, since)).length > 0;
    } finally {
      client.close();
    }
  }

  kernel.signals.on("file.loaded", settleAccount);
  kernel.signals.on("home.restored", settleAccount);

  return {
    status: () => ({ readAt: account()?.read_at ?? undefined, problem: account()?.problem ?? undefined }),
    async accessToken() {
      const oauth = configured()?.imap.oauth;
      return oauth && tokens.get(oauth);
    },
    async catchUp() {
      // A mailbox that is out of reach holds up no reply.
      if (!configured() || account()?.problem) return;
      await briefly(look());
    },
    async holds(messageId, since) {
      const email = configured();
      if (!email || account()?.problem) return false;
      return (await briefly(isInSent(email, messageId, since).catch(() => false))) === true;
    },
    file(draft) {
      const email = configured();
      if (!email) return;
      const host = readImapUrl(kernel.secret(email.imap.urlEnv) ?? "")?.host ?? "";
      const due = kernel.now() + (email.carrier?.kind === "smtp" && FILES_BY_ITSELF.test(host) ? MINUTE_MS : 0);
      filing.add(draft, due);
      timer.setByLatest("", due);
    },
  };
}
