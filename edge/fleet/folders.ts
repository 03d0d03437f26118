// The archives of skills and knowledge, which hosts fetch from here. The file names each by its hash, so the API can
// store no others, and an agent waits until its own have come.

import { createHash } from "node:crypto";
import type { AgentConfig } from "../../core/config/types.ts";
import { FOLDER_KINDS, folderOf, type WorkspaceSettings } from "../../core/config/workspace.ts";
import { MAX_ARCHIVE_BYTES } from "../../core/folder-archive.ts";
import { StorageFull } from "../kernel/blobs.ts";
import { apiError } from "../kernel/errors.ts";
import type { Kernel } from "../kernel/kernel.ts";
import type { Agents } from "../roster/agents.ts";
import type { Links } from "./link/links.ts";

const MIGRATIONS = ["CREATE TABLE folders (hash TEXT PRIMARY KEY, blob TEXT NOT NULL) WITHOUT ROWID"];

export interface FolderArchives {
  missing(): string[];
  /** Resolves to its size. Throws the API's error for any but an archive that the file names. */
  put(hash: string, archive: AsyncIterable<Uint8Array>): Promise<number>;
  gate(agent: AgentConfig): string | undefined;
}

interface Uses {
  agents: Agents;
  links: Links;
}

export function createFolderArchives(kernel: Kernel, { agents, links }: Uses): FolderArchives {
  const { db, blobs, signals } = kernel;
  db.migrate("folders", MIGRATIONS);
  const blobOf = (hash: string): string | undefined =>
    db.get<{ blob: string }>("SELECT blob FROM folders WHERE hash = ?", hash)?.blob;
  const hashesOf = (agent: WorkspaceSettings): string[] =>
    FOLDER_KINDS.flatMap((kind) => folderOf(kernel.file.config, agent, kind)?.hash ?? []);
  const named = (): Set<string> =>
    new Set(
      kernel.config && [kernel.config.defaults, ...kernel.config.agents, ...agents.contributed()].flatMap(hashesOf),
    );

  links.serve("folder.read", async ({ hash }, { write }) => {
    const blob = blobOf(hash);
    if (!blob) throw new Error("the home no longer has them");
    for (const chunk of blobs.read(blob)) await write(chunk);
  });

  function dropUnnamed(): void {
    const wanted = named();
    for (const { hash, blob } of db.all<{ hash: string; blob: string }>("SELECT * FROM folders")) {
      if (wanted.has(hash)) continue;
      db.run("DELETE FROM folders WHERE hash = ?", hash);
      blobs.release(blob);
    }
  }
  signals.on("file.loaded", dropUnnamed);
  // A rehearsal may have brought its own.
  signals.on("purge.confirmed", dropUnnamed);

  return {
    missing: () => [...named()].filter((hash) => !blobOf(hash)),
    gate: (agent) =>
      hashesOf(agent).every(blobOf)
        ? undefined
        : "its skills or knowledge have not arrived. If this lasts, run `roost reload` or `roost deploy` again",
    async put(hash, archive) {
      if (!named().has(hash)) throw apiError(404, "the config that this home runs names no such skills or knowledge.");
      const digest = createHash("sha256");
      async function* checked(): AsyncGenerator<Uint8Array> {
        let bytes = 0;
        for await (const chunk of archive) {
          bytes += chunk.length;
          if (bytes > MAX_ARCHIVE_BYTES) throw apiError(413, "this is larger than any skills or knowledge can be.");
          digest.update(chunk);
          yield chunk;
        }
      }
      const blob = await blobs.putStream(checked()).catch((error: unknown) => {
        throw error instanceof StorageFull ? apiError(503, error.message) : error;
      });
      if (digest.digest("hex") !== hash)
        throw apiError(409, "a file of the skills or knowledge changed while it was sent. Try again.");
      db.transaction(() => {
        if (blobOf(hash)) return;
        db.run("INSERT INTO folders VALUES (?, ?)", hash, blob.id);
        blobs.hold(blob.id);
        signals.emit("agents.changed");
      });
      return blob.bytes;
    },
  };
}
