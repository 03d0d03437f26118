// Has npm install the packages of a lock file: all that a sandbox needs of them, and no other version.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";

const INSTALL_TIMEOUT_MS = 15 * 60_000;
/** A sandbox's, which need not be the machine's. */
const PLATFORM = { os: "linux", cpu: process.arch, libc: "glibc" };

interface LockedPackage {
  version?: string;
  dependencies?: Record<string, string>;
  os?: string[];
  cpu?: string[];
  libc?: string[];
}

/** As npm writes it. A package's key is its path, and the key "" holds what was asked for. */
export interface PackageLock {
  packages: Record<string, LockedPackage>;
}

export async function installLocked(lock: PackageLock, folder: string, signal?: AbortSignal): Promise<void> {
  await writeFile(join(folder, "package.json"), JSON.stringify({ private: true, ...lock.packages[""] }));
  await writeFile(join(folder, "package-lock.json"), JSON.stringify(lock));
  const platform = Object.entries(PLATFORM).map(([key, value]) => `--${key}=${value}`);
  const quiet = ["--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"];
  await promisify(execFile)(
    "npm",
    ["ci", "--prefix", folder, "--global=false", "--ignore-scripts", "--include=optional", ...platform, ...quiet],
    {
      cwd: folder,
      // A service's PATH may lack the npm that came with this Node.
      env: { ...process.env, PATH: [dirname(process.execPath), process.env.PATH].join(delimiter) },
      timeout: INSTALL_TIMEOUT_MS,
      signal,
    },
  );

  // A CLI's binary is an optional package, and npm succeeds without one that it could not fetch.
  const missing = Object.entries(lock.packages)
    .filter(([path, locked]) => fitsSandbox(locked) && !existsSync(join(folder, path, "package.json")))
    .map(([path]) => path.replace(/^.*node_modules\//, ""));
  if (missing.length > 0) throw new Error(`npm could not fetch ${missing.join(", ")}.`);
}

const fitsSandbox = (locked: LockedPackage): boolean =>
  (["os", "cpu", "libc"] as const).every((key) => locked[key]?.includes(PLATFORM[key]) ?? true);
