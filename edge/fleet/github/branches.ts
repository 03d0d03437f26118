// The branches that public work has made, as its host's proxy saw them. They are all that it may move or delete.
import type { Kernel } from "../../kernel/kernel.ts";
import type { Links } from "../link/links.ts";
import type { Placement } from "../placement.ts";
import type { Reports } from "../reports.ts";

const KEEP_DAYS = 400;

const MIGRATIONS = [
  `CREATE TABLE made_branches (
     agent TEXT NOT NULL, url TEXT NOT NULL, ref TEXT NOT NULL, event TEXT NOT NULL, at INTEGER NOT NULL,
     PRIMARY KEY (agent, url, ref)) WITHOUT ROWID;
   CREATE INDEX made_branches_by_time ON made_branches (at)`,
];

const THESE = "agent = :agentId AND url = :url AND ref IN (SELECT value FROM json_each(:refs))";

interface Uses {
  reports: Reports;
  links: Links;
  placement: Placement;
}

export function recordBranches(kernel: Kernel, { reports, links, placement }: Uses): void {
  const { db } = kernel;
  db.migrate("made-branches", MIGRATIONS);
  kernel.retention.keep({ table: "made_branches", key: "agent, url, ref", column: "at", days: KEEP_DAYS });

  reports.on("git.made", ({ agentId, url, refs, eventId }, hostId) => {
    if (placement.hostOf(agentId) !== hostId) return;
    const these = { agentId, url, refs: JSON.stringify(refs) };
    db.run(`DELETE FROM made_branches WHERE ${THESE}`, these);
    if (eventId === undefined) return;
    db.run("INSERT OR IGNORE INTO made_branches SELECT :agentId, :url, value, :eventId, :at FROM json_each(:refs)", {
      ...these,
      eventId,
      at: kernel.now(),
    });
  });
  links.serve("git.own", ({ refs, ...rest }) =>
    db
      .all<{ ref: string }>(`SELECT ref FROM made_branches WHERE ${THESE} AND event = :eventId`, {
        ...rest,
        refs: JSON.stringify(refs),
      })
      .map(({ ref }) => ref),
  );
  kernel.signals.on("agent.retired", (agentId) => db.run("DELETE FROM made_branches WHERE agent = ?", agentId));
}
