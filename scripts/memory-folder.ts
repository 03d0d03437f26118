// A temporary folder in memory, where Linux has one that is as good as /tmp. A container's is often small, or runs no programs.
import { mkdtempSync, readFileSync, statfsSync } from "node:fs";
import { join } from "node:path";

const SHARED_MEMORY = "/dev/shm";
const ENOUGH_BYTES = 2 ** 30;

export function makeFolderInMemory(): string | undefined {
  if (process.platform !== "linux") return undefined;
  const mounts = readFileSync("/proc/mounts", "utf8").split("\n");
  const options = mounts.findLast((line) => line.includes(` ${SHARED_MEMORY} tmpfs rw,`));
  if (!options || options.includes("noexec")) return undefined;
  const { bavail, bsize } = statfsSync(SHARED_MEMORY);
  return bavail * bsize < ENOUGH_BYTES ? undefined : mkdtempSync(join(SHARED_MEMORY, "roost-"));
}
