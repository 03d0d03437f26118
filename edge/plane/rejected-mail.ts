// Mail that reached no home, kept by the plane's object. Anyone can send it, so only the latest is kept.
import type { RejectedMail } from "../../core/api/mail.ts";
import { oneLine } from "../../core/mail/subject.ts";
import type { Database } from "../kernel/database.ts";
import { numberIn, toPage } from "../kernel/page.ts";

const KEPT = 1000;
const FIELD_CHARS = 320;

const MIGRATIONS = [
  `CREATE TABLE rejected_mail (
     seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, sender TEXT NOT NULL, recipient TEXT NOT NULL, reason TEXT NOT NULL)`,
];

export interface Rejections {
  add(mail: Omit<RejectedMail, "at">): void;
  list(page: { limit: number; cursor?: string }): { items: RejectedMail[]; next?: string };
}

export function createRejections({ db, now }: { db: Database; now: () => number }): Rejections {
  db.migrate("rejected-mail", MIGRATIONS);
  return {
    add({ from, to, reason }) {
      db.run("INSERT INTO rejected_mail (at, sender, recipient, reason) VALUES (:at, :sender, :recipient, :reason)", {
        at: now(),
        sender: oneLine(from, FIELD_CHARS),
        recipient: oneLine(to, FIELD_CHARS),
        reason: oneLine(reason, FIELD_CHARS),
      });
      db.run("DELETE FROM rejected_mail WHERE seq <= last_insert_rowid() - ?", KEPT);
    },
    list({ limit, cursor }) {
      const rows = db.all<RejectedMail & { seq: number }>(
        `SELECT seq, at, sender AS "from", recipient AS "to", reason FROM rejected_mail
         WHERE seq < ? ORDER BY seq DESC LIMIT ?`,
        numberIn(cursor),
        limit + 1,
      );
      return toPage(rows, { limit, cursorOf: (row) => row.seq, view: ({ seq: _, ...mail }) => mail });
    },
  };
}
