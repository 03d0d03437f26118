// Which messages of a folder are new. Each is queued in the transaction that moves the folder's last UID past it, and
// leaves the queue only once it is dealt with. When UIDVALIDITY changes, the UIDs mean nothing any more, so the folder
// is gone through again, and a message is known by its header.
import type { FetchMessageObject, ImapFlow } from "imapflow";
import { sha256Hex } from "../../../../core/bytes.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../../../core/time.ts";
import type { Kernel } from "../../../kernel/kernel.ts";
import { openFolder, required } from "./connection.ts";

/** Of the mail that a folder held at the start, how much is remembered by its header. */
const REMEMBERED = 2000;
const BATCH = 200;
/** How far the server's clock may be behind. */
const CLOCK_SLACK_MS = 15 * MINUTE_MS;
const LISTING = { uid: true, envelope: true, size: true, internalDate: true };

const MIGRATIONS = [
  `CREATE TABLE imap_folders (
     folder TEXT PRIMARY KEY, validity TEXT NOT NULL, last_uid INTEGER NOT NULL, renumbered_to INTEGER NOT NULL,
     all_remembered INTEGER NOT NULL) WITHOUT ROWID;
   CREATE TABLE imap_seen (folder TEXT NOT NULL, name TEXT NOT NULL, size INTEGER NOT NULL, PRIMARY KEY (folder, name, size)) WITHOUT ROWID;
   CREATE TABLE imap_queue (
     folder TEXT NOT NULL, uid INTEGER NOT NULL, name TEXT NOT NULL, size INTEGER NOT NULL, message_id TEXT,
     tries INTEGER NOT NULL DEFAULT 0, due INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (folder, uid)) WITHOUT ROWID`,
];

type Position = { validity: string; last_uid: number; renumbered_to: number; all_remembered: number };
type Listed = { uid: number; name: string; size: number; messageId?: string; arrivedAt: number; writtenAt: number };
export type Queued = {
  folder: string;
  uid: number;
  name: string;
  size: number;
  message_id: string | null;
  tries: number;
};

export interface MailFolders {
  /** Opens the folder, and queues what has come since `since`. Resolves to whether there is more to queue. */
  look(client: ImapFlow, folder: { path: string; since: number }): Promise<boolean>;
  /** The next that is due. Its try is counted now, so that a message that ends the object is not tried without end. */
  take(path: string): Queued | undefined;
  /** Takes back a try that failed for a reason that is not the message's. */
  putBack(message: Queued): void;
  finish(message: Queued): void;
  nextDue(): number | undefined;
  forgetAll(): void;
}

async function listed({ uid, size = 0, envelope, internalDate }: FetchMessageObject): Promise<Listed> {
  const { messageId, from, subject, date } = envelope ?? {};
  const [arrivedAt, writtenAt] = [
    new Date(internalDate ?? Number.NaN).getTime(),
    new Date(date ?? Number.NaN).getTime(),
  ];
  // Without an id, only the time tells two mails with one subject apart.
  const name = await sha256Hex(
    JSON.stringify([messageId ?? (writtenAt || arrivedAt), from?.[0]?.address, subject, writtenAt]),
  );
  return { uid, name: name.slice(0, 32), size, messageId, arrivedAt, writtenAt };
}

export function createMailFolders(kernel: Kernel): MailFolders {
  const { db } = kernel;
  db.migrate("imap-folders", MIGRATIONS);

  async function list(client: ImapFlow, range: string | number[], options: { uid: boolean }): Promise<Listed[]> {
    return Promise.all((await client.fetchAll(range, LISTING, options)).map(listed));
  }

  const remember = (folder: string, { name, size }: { name: string; size: number }): void =>
    db.run("INSERT OR IGNORE INTO imap_seen VALUES (:folder, :name, :size)", { folder, name, size });

  function save(folder: string, position: Position): Position {
    db.run(
      "INSERT OR REPLACE INTO imap_folders VALUES (:folder, :validity, :last_uid, :renumbered_to, :all_remembered)",
      { folder, ...position },
    );
    return position;
  }

  /** All that came before `since` is old. More than that has come if the first sign-ins failed. */
  async function begin(
    client: ImapFlow,
    { path, since }: { path: string; since: number },
    now: { validity: string; exists: number; lastUid: number },
  ): Promise<Position> {
    const latest =
      now.exists === 0
        ? []
        : await list(client, `${Math.max(1, now.exists - REMEMBERED + 1)}:${now.exists}`, { uid: false });
    const isNew = ({ arrivedAt }: Listed): boolean => arrivedAt > since && arrivedAt < kernel.now() + HOUR_MS;
    const lastUid = Math.min(now.lastUid, ...latest.filter(isNew).map(({ uid }) => uid - 1));
    return db.transaction(() => {
      for (const message of latest) if (!isNew(message)) remember(path, message);
      return save(path, {
        validity: now.validity,
        last_uid: lastUid,
        renumbered_to: 0,
        all_remembered: Number(now.exists <= REMEMBERED),
      });
    });
  }

  function isOld(message: Listed, { path, since }: { path: string; since: number }, position: Position): boolean {
    // So is mail from long ago that someone moves back into the folder.
    if (message.arrivedAt < since - CLOCK_SLACK_MS) return true;
    const renumbered = message.uid <= position.renumbered_to;
    // Moving a mailbox to another server may change each message's size, and its time of arrival.
    if (renumbered && !position.all_remembered && message.writtenAt < since - CLOCK_SLACK_MS) return true;
    const { name, size } = message;
    const query = "SELECT 1 FROM imap_seen WHERE folder = :path AND name = :name AND (:renumbered OR size = :size)";
    return db.get(query, { path, name, size, renumbered }) !== undefined;
  }

  return {
    async look(client, folder) {
      const { path, since } = folder;
      const { uidValidity, uidNext, exists } = await openFolder(client, path);
      const now = { validity: String(uidValidity), exists, lastUid: uidNext - 1 };
      let position =
        db.get<Position>("SELECT * FROM imap_folders WHERE folder = ?", path) ?? (await begin(client, folder, now));
      if (position.validity !== now.validity) {
        db.run("DELETE FROM imap_queue WHERE folder = ?", path);
        position = save(path, { ...position, validity: now.validity, last_uid: 0, renumbered_to: now.lastUid });
      }
      const after = position.last_uid;
      if (now.lastUid <= after) return false;
      // SINCE counts whole days, in the server's time zone.
      const query = { uid: `${after + 1}:${now.lastUid}`, since: new Date(since - 2 * DAY_MS) };
      const uids = required(await client.search(query, { uid: true }), "search").toSorted((a, b) => a - b);
      const batch = uids.slice(0, BATCH);
      const messages = batch.length > 0 ? await list(client, batch, { uid: true }) : [];
      db.transaction(() => {
        for (const message of messages) {
          if (isOld(message, folder, position)) continue;
          const { uid, name, size, messageId } = message;
          db.run(
            "INSERT OR IGNORE INTO imap_queue (folder, uid, name, size, message_id) VALUES (:path, :uid, :name, :size, :messageId)",
            { path, uid, name, size, messageId },
          );
        }
        save(path, { ...position, last_uid: uids.length > BATCH ? Math.max(...batch) : now.lastUid });
      });
      return uids.length > BATCH;
    },
    take: (path) =>
      db.get<Queued>(
        `UPDATE imap_queue SET tries = tries + 1, due = :now + (:firstWait << min(tries, 5))
         WHERE folder = :path AND uid = (SELECT min(uid) FROM imap_queue WHERE folder = :path AND due <= :now) RETURNING *`,
        { path, now: kernel.now(), firstWait: MINUTE_MS / 2 },
      ),
    putBack: ({ folder, uid }) =>
      db.run("UPDATE imap_queue SET due = 0, tries = tries - 1 WHERE folder = :folder AND uid = :uid", { folder, uid }),
    finish(message) {
      const { folder, uid } = message;
      remember(folder, message);
      db.run("DELETE FROM imap_queue WHERE folder = :folder AND uid = :uid", { folder, uid });
    },
    nextDue: () => db.get<{ due: number | null }>("SELECT min(due) AS due FROM imap_queue")?.due ?? undefined,
    forgetAll() {
      for (const table of ["imap_folders", "imap_seen", "imap_queue"]) db.run(`DELETE FROM ${table}`);
    },
  };
}
