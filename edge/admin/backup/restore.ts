// Puts a backup's state into a home. Rows are set aside first, and one transaction swaps them in, so a restore
// that is refused or cut short changes nothing. The home then restarts, since its modules remember the old state.

import { BACKUP_VERSION, type Manifest, manifestSchema } from "../../../core/api/backup.ts";
import { api } from "../../../core/api/index.ts";
import { messageOf } from "../../../core/errors.ts";
import { VERSION } from "../../../core/version.ts";
import type { Holds } from "../../fleet/holds.ts";
import type { Hosts } from "../../fleet/hosts.ts";
import { identityOf } from "../../fleet/identity.ts";
import type { Placement } from "../../fleet/placement.ts";
import { apiError } from "../../kernel/errors.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import type { Gate } from "../../work/dispatch/dispatch.ts";
import type { Turns } from "../../work/turns/turns.ts";
import { dropScratch, stage, swapIn } from "./tables.ts";

const ABANDONED_AFTER_MS = 3_600_000;
/** Long enough for the answer to the commit to leave. */
const RESTART_AFTER_MS = 100;

const MIGRATIONS = [
  `CREATE TABLE restores (
     phase TEXT PRIMARY KEY, manifest TEXT NOT NULL, may_replace INTEGER NOT NULL DEFAULT 0,
     staged INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID`,
];

/** `swapped` lasts from the commit until the home has restarted. */
type Phase = "staging" | "swapped" | "done";

export interface Restore {
  /** Closed from the commit of a restore until the home has restarted. */
  gate: Gate;
}

interface Uses {
  hosts: Hosts;
  placement: Placement;
  holds: Holds;
  turns: Turns;
}

export function serveRestore(kernel: Kernel, uses: Uses): Restore {
  const { db } = kernel;
  const { hosts, placement, holds, turns } = uses;
  db.migrate("restore", MIGRATIONS);

  function find(phase: Phase): { manifest: Manifest; may_replace: number; staged: number } | undefined {
    const row = db.get<{ manifest: string; may_replace: number; staged: number }>(
      "SELECT * FROM restores WHERE phase = ?",
      phase,
    );
    return row && { ...row, manifest: manifestSchema.parse(JSON.parse(row.manifest)) };
  }

  function staging(id: string): NonNullable<ReturnType<typeof find>> {
    const found = find("staging");
    if (found?.manifest.id === id) return found;
    throw apiError(409, "that restore was abandoned, or another has begun. Nothing was changed. Run it again.");
  }

  function abandon(): void {
    dropScratch(db, "scratch_restore_");
    db.run("DELETE FROM restores WHERE phase = 'staging'");
  }

  function requireKnown({ version, modules, roost }: Manifest): void {
    const newer = Object.keys(modules).filter(
      (module) => (modules[module] ?? 0) > (db.modules.get(module)?.length ?? 0),
    );
    if (version <= BACKUP_VERSION && newer.length === 0) return;
    const what = version > BACKUP_VERSION ? "format" : `${newer.join(", ")} data`;
    throw apiError(
      409,
      `this backup is from Roost ${roost}, and its ${what} is newer than this plane's Roost ${VERSION} knows. Nothing was changed. Upgrade the plane.`,
    );
  }

  function requireEmpty(): void {
    if (!db.get("SELECT 1 FROM events LIMIT 1") && !db.get("SELECT 1 FROM store LIMIT 1")) return;
    throw apiError(
      409,
      `home ${kernel.homeId} already has events or console settings. Nothing was changed. --replace discards them.`,
    );
  }

  /** What this plane has enrolled or revoked stands above the backup, whose keys are good only under the same master key. */
  function swap(manifest: Manifest, sameKey: boolean): void {
    const own = [...hosts.records()].filter(([, record]) => record.public_key || record.revoked_at);
    swapIn(db, manifest.modules);
    if (!sameKey) db.run("DELETE FROM hosts");
    for (const [hostId, record] of own) hosts.update(hostId, record);
  }

  function renew({ id, createdAt }: Manifest): void {
    // A host may have finished these long ago, and would never say so again.
    for (const hostId of new Set(placement.list().map(({ host }) => host))) {
      for (const turn of turns.openOn(hostId)) {
        turns.interrupt(turn.id, { kind: "lost", reason: "the home was restored from a backup" });
      }
    }
    db.run("DELETE FROM restores WHERE phase != 'swapped'");
    db.run("UPDATE restores SET phase = 'done'");
    kernel.signals.emit("home.restored");
    const message = `the home was restored from backup ${id} of ${new Date(createdAt).toISOString()}`;
    kernel.log.write({ kind: "home.restored", level: "warn", message });
    kernel.confirmFile();
  }

  // After a commit this only makes sure that the home wakes.
  const timer = kernel.timers.define("restore", abandon);
  const swapped = find("swapped");
  if (swapped) kernel.background("finishing a restore", () => db.transaction(() => renew(swapped.manifest)));
  let restarting = false;

  kernel.routes.serve(api.getRestore, () => ({
    restored: restarting ? undefined : find("done")?.manifest.id,
    awaiting: placement.list().flatMap(({ agent }) => (holds.awaitsFiles(agent) ? agent : [])),
  }));

  kernel.routes.serve(api.beginRestore, async ({ manifest, replace, newKey }) => {
    requireKnown(manifest);
    if (manifest.home !== kernel.homeId)
      throw apiError(400, `this is a backup of home ${manifest.home}, and not of ${kernel.homeId}`);
    if (!newKey && manifest.homeKey !== (await identityOf(kernel)).homeKey) {
      throw apiError(
        409,
        "this backup was made under another ROOST_MASTER_KEY. Nothing was changed. Give this plane that key, or pass --new-key: " +
          "keys that were typed at the console are then unreadable, and each host must be added to this plane.",
      );
    }
    if (!replace) requireEmpty();
    db.transaction(() => {
      abandon();
      db.run(
        "INSERT INTO restores (phase, manifest, may_replace) VALUES ('staging', ?, ?)",
        JSON.stringify(manifest),
        Number(replace),
      );
      timer.set("", kernel.now() + ABANDONED_AFTER_MS);
    });
    return {};
  });

  kernel.routes.serve(api.stageRows, ({ id, ...batch }) =>
    db.transaction(() => {
      staging(id);
      if (batch.rows.some((row) => row.length !== batch.columns.length))
        throw apiError(400, "a row does not match its columns");
      stage(db, batch);
      db.run("UPDATE restores SET staged = staged + ? WHERE phase = 'staging'", batch.rows.length);
      timer.set("", kernel.now() + ABANDONED_AFTER_MS);
      return {};
    }),
  );

  kernel.routes.serve(api.commitRestore, async ({ id, total, withFiles }) => {
    const { homeKey } = await identityOf(kernel);
    const { manifest, may_replace, staged } = staging(id);
    if (staged !== total)
      throw apiError(409, `${staged} of the backup's ${total} rows arrived. Nothing was changed. Run it again.`);
    if (!may_replace) requireEmpty();
    try {
      db.transaction(() => {
        swap(manifest, manifest.homeKey === homeKey);
        db.run("INSERT OR REPLACE INTO restores (phase, manifest) VALUES ('swapped', ?)", JSON.stringify(manifest));
        db.run("UPDATE placements SET awake = 0");
        for (const { agent, host, stage } of placement.list()) {
          if (withFiles.includes(agent)) holds.set(agent, "expected");
          else if (stage === "filled") holds.set(agent, "unchecked");
          else if (!hosts.get(host)) placement.assign(agent, host, "tentative");
        }
        timer.set("", kernel.now() + 10 * RESTART_AFTER_MS);
      });
    } catch (error) {
      throw apiError(422, `the backup's rows do not fit this Roost (${messageOf(error)}). Nothing was changed.`);
    }
    restarting = true;
    setTimeout(
      () => kernel.background("restarting", () => kernel.restart("it was restored from a backup")),
      RESTART_AFTER_MS,
    );
    return {};
  });

  return { gate: () => (restarting ? "its home is restarting on a backup" : undefined) };
}
