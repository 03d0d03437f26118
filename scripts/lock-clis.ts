// Rewrites host-agent/clis/locks.json, which has a lock file for each package that hosts install. Run it whenever a
// version in host-agent/clis/packages.ts changes:
//   node scripts/lock-clis.ts && npx biome format --write host-agent/clis
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DAY_MS } from "../core/time.ts";
import { HOST_PACKAGES } from "../host-agent/clis/packages.ts";
import { ROOT } from "./checkout.ts";
import { runStep } from "./run.ts";

/** By then a version has reached the registry's mirrors, and a bad one has had time to be withdrawn. */
const LEAST_AGE_MS = 7 * DAY_MS;

async function lockOf(type: string, { name, version }: { name: string; version: string }): Promise<unknown> {
  const folder = mkdtempSync(join(tmpdir(), "roost-lock-"));
  try {
    writeFileSync(join(folder, "package.json"), JSON.stringify({ name: type, dependencies: { [name]: version } }));
    const before = new Date(Date.now() - LEAST_AGE_MS).toISOString();
    // With no addresses in the lock, each host fetches from its own registry.
    const flags = ["--package-lock-only", "--omit-lockfile-registry-resolved", `--before=${before}`];
    await runStep("npm", ["install", ...flags, "--ignore-scripts", "--no-audit", "--no-fund"], { cwd: folder });
    return JSON.parse(readFileSync(join(folder, "package-lock.json"), "utf8"));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

const locks: Record<string, unknown> = {};
for (const [type, row] of Object.entries(HOST_PACKAGES)) locks[type] = await lockOf(type, row);
writeFileSync(join(ROOT, "host-agent/clis/locks.json"), JSON.stringify(locks, null, 2));
