// Installs a CLI from npm into the machine's cache, outside Docker, so that no image has to carry it.
import { resolve } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { ensureFolder } from "./folders.ts";
import locks from "./locks.json" with { type: "json" };
import { installLocked } from "./npm.ts";
import { folderNameOf, HOST_PACKAGES, type HostPackage } from "./packages.ts";

/** Resolves to the folder that holds the CLI's `node_modules`. Safe to call concurrently, also across processes. */
export async function ensureCli(options: {
  type: HostPackage;
  cacheDir: string;
  progress(line: string): void;
  signal?: AbortSignal;
}): Promise<string> {
  const { type, progress, signal } = options;
  const { version } = HOST_PACKAGES[type];
  const folder = resolve(options.cacheDir, "clis", folderNameOf(type));

  await ensureFolder(folder, async (draft) => {
    progress(`Installing ${type} ${version} from npm (first time only)`);
    try {
      await installLocked(locks[type], draft, signal);
    } catch (error) {
      throw new Error(
        `could not install ${type} ${version}. Check that this host has npm and can reach its registry. ` +
          messageOf(error).trim(),
      );
    }
    progress(`Installed ${type} ${version}`);
  });
  return folder;
}
