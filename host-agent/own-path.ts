// The engine mounts a sandbox's sockets and certificates by their paths on its own machine. A host-agent in a
// container must therefore see its state folder at the path that the engine does.

import { readFile } from "node:fs/promises";
import { posix } from "node:path";
import { messageOf } from "../core/errors.ts";
import { openDocker } from "./find-engine.ts";
import { NOT_FOUND, unless } from "./sandbox/refusals.ts";

const ENGINE_TIMEOUT_MS = 15_000;

interface Mount {
  Source: string;
  Destination: string;
  RW: boolean;
}

/** An engine binds each container's /etc/hostname from a folder that is named by the container's id. */
export function containerIdIn(mountinfo: string): string | undefined {
  return /\/([0-9a-f]{64})\/(?:userdata\/)?hostname \/etc\/hostname /.exec(mountinfo)?.[1];
}

/** Why `stateDir` is not the same folder inside and outside a container with these mounts, if it is not. */
export function misbinding(stateDir: string, mounts: Mount[]): string | undefined {
  const [mount] = mounts
    .filter(({ Destination }) => `${stateDir}/`.startsWith(posix.join(Destination, "/")))
    .sort((a, b) => b.Destination.length - a.Destination.length);
  if (!mount?.Source) return "it exists only inside the container";
  const outside = posix.resolve(mount.Source, posix.relative(mount.Destination, stateDir));
  if (outside !== stateDir) return `on the machine it is ${outside}`;
  return mount.RW ? undefined : "it is bound read-only";
}

export async function requireOwnPath(stateDir: string, warn: (line: string) => void): Promise<void> {
  if (process.env.DOCKER_HOST?.startsWith("ssh://")) {
    throw new Error(
      "a host-agent runs beside its engine, so DOCKER_HOST cannot be an ssh:// address. Add that machine with `roost host add`.",
    );
  }
  const id = containerIdIn(await readFile("/proc/self/mountinfo", "utf8").catch(() => ""));
  if (!id) return;
  const self = await openDocker({ timeout: ENGINE_TIMEOUT_MS })
    .getContainer(id)
    .inspect()
    // An engine that does not know this container runs inside it, and sees the same paths.
    .catch(unless(NOT_FOUND))
    .catch((error: unknown) => {
      warn(`could not check how ${stateDir} is bound: ${messageOf(error)}`);
    });
  const reason = self && misbinding(stateDir, self.Mounts);
  if (!reason) return;
  throw new Error(
    `the host-agent runs in a container, and its stateDir ${stateDir} is not bound at its own path: ${reason}. ` +
      `Docker mounts each sandbox's sockets and certificates from there by path. Bind it as ${stateDir}:${stateDir}.`,
  );
}
