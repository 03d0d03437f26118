// Copies an agent's volumes out of this host and into it, through a container that is never started,
// so nothing of the agent's runs. Only what carries this host's labels is ever touched.

import { once } from "node:events";
import { PassThrough } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import type Docker from "dockerode";
import type { Logger } from "pino";
import { formatBytes } from "../../core/bytes.ts";
import type { CallContext } from "../../core/protocol/peer.ts";
import { type HostIdentity, hostLabels, labelsOf } from "../sandbox/container.ts";
import { createEngine } from "../sandbox/engine.ts";
import { filtersOf } from "../sandbox/labelled.ts";
import type { Sandboxes } from "../sandbox/sandboxes.ts";
import type { Spares } from "../turns/spares.ts";
import { type ArchivedVolume, archiveHeader, openArchive } from "./archive.ts";
import type { Disk } from "./disk.ts";

const ROOT = "/agent";
const COPY_LABEL = "roost.copy";
const CHUNK_BYTES = 64 * 1024;
const CHECK_DISK_EVERY_BYTES = 16 * 1024 * 1024;

interface Target {
  agentId: string;
  image?: string;
}

export interface Volumes {
  agents(): Promise<string[]>;
  export(target: Target & { stop: boolean }, call: CallContext): Promise<void>;
  import(target: Target, call: CallContext): Promise<void>;
  copy(target: Target & { to: string; isolations: string[] }, call: CallContext): Promise<void>;
  remove(agentId: string): Promise<void>;
}

export function createVolumes(options: {
  docker: Docker;
  host: HostIdentity;
  sandboxes: Pick<Sandboxes, "list" | "sleep" | "purge">;
  spares: Pick<Spares, "drop" | "has">;
  disk: Disk;
  log: Logger;
}): Volumes {
  const { docker, host, sandboxes, disk } = options;
  const engine = createEngine(options);
  const queues = new Map<string, Promise<unknown>>();

  const nameOf = (agentId: string): string => `${host.deployment}-${host.instance}-${agentId}`;
  const volumesWith = async (labels: Record<string, string>): Promise<Docker.VolumeInspectInfo[]> =>
    (await docker.listVolumes({ filters: filtersOf(labels) })).Volumes ?? [];

  /** A cancelled import may still be clearing up when the next begins. */
  function inOrder<T>(agentId: string, work: () => Promise<T>): Promise<T> {
    const result = (queues.get(agentId) ?? Promise.resolve()).then(work, work);
    queues.set(agentId, result);
    return result.finally(() => queues.get(agentId) === result && queues.delete(agentId));
  }

  async function stop(agentId: string): Promise<void> {
    const own = sandboxes.list().filter(({ ref }) => ref.agentId === agentId);
    await Promise.all(own.map(({ ref }) => sandboxes.sleep(ref, "its files are being moved")));
  }

  async function through(
    { agentId, image }: Target,
    volumes: ArchivedVolume[],
    work: (container: Docker.Container) => Promise<unknown>,
  ): Promise<void> {
    const container = await docker.createContainer({
      Image: await engine.image(image),
      StopSignal: "SIGKILL",
      // Podman gives the files that it copies to the container's user.
      User: "1000:1000",
      Entrypoint: ["node", "--eval", "setInterval(() => {}, 1e9)"],
      Labels: { ...hostLabels(host), [COPY_LABEL]: agentId },
      HostConfig: {
        NetworkMode: "none",
        CapDrop: ["ALL"],
        Binds: volumes.map(({ suffix }) => `${nameOf(agentId)}${suffix}:${ROOT}/volume${suffix}:nocopy`),
      },
    });
    try {
      // Docker copies through the volumes of a container that has never started, and Podman only through a running one's.
      const { Components = [] } = await docker.version();
      if (Components.some(({ Name }) => Name.startsWith("Podman"))) await container.start();
      await work(container);
    } finally {
      await container.remove({ force: true, v: true });
    }
  }

  /** A file that shrinks while Docker reads it would cut the archive short, so nothing may write meanwhile. */
  async function frozen(agentId: string, work: () => Promise<void>): Promise<void> {
    const list = (): Promise<Docker.ContainerInfo[]> =>
      docker.listContainers({ filters: filtersOf(labelsOf(host, { agentId })) });
    const paused: Docker.Container[] = [];
    try {
      for (const { Id, State } of await list()) {
        if (State !== "paused") await docker.getContainer(Id).pause();
        paused.push(docker.getContainer(Id));
      }
      await work();
      if ((await list()).some(({ State }) => State === "running")) {
        throw new Error(`${agentId} woke while its files were copied. Try again.`);
      }
    } finally {
      // One that was stopped meanwhile needs no thawing.
      await Promise.allSettled(paused.map((container) => container.unpause()));
    }
  }

  async function pack(
    target: Target & { stop: boolean; isolations?: string[] },
    { write, signal }: Pick<CallContext, "write" | "signal">,
  ): Promise<void> {
    const { agentId } = target;
    await options.spares.drop(agentId);
    if (target.stop) await stop(agentId);
    const isWanted = ({ Labels: { "roost.isolation": isolation } }: Docker.VolumeInspectInfo): boolean =>
      isolation === undefined || (target.isolations?.includes(isolation) ?? !options.spares.has(isolation));
    const volumes = (await volumesWith(labelsOf(host, { agentId }))).filter(isWanted).map(({ Name, Labels }) => ({
      suffix: Name.slice(nameOf(agentId).length),
      labels: Object.fromEntries(Object.entries(Labels).filter(([key]) => !(key in labelsOf(host, { agentId })))),
    }));
    await write(archiveHeader(volumes));
    if (volumes.length === 0) return;
    const send = async (chunks: AsyncIterable<Uint8Array>): Promise<void> => {
      for await (const chunk of chunks) await write(chunk);
    };
    await through(target, volumes, (container) =>
      frozen(agentId, async () => {
        const tar = await container.getArchive({ path: ROOT });
        await pipeline(tar, createGzip({ level: 1, chunkSize: CHUNK_BYTES }), send, { signal });
      }),
    );
  }

  async function* whileThereIsRoom(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    let unchecked = Infinity;
    for await (const chunk of chunks) {
      unchecked += chunk.length;
      if (unchecked >= CHECK_DISK_EVERY_BYTES) {
        unchecked = 0;
        const { freeBytes, floorBytes } = await disk.space();
        if (freeBytes < floorBytes) throw new Error(`host ${host.id} has only ${formatBytes(freeBytes)} of disk left`);
      }
      yield chunk;
    }
  }

  async function unpack(target: Target, { input, signal }: Pick<CallContext, "input" | "signal">): Promise<void> {
    const { agentId } = target;
    const { volumes, body } = await openArchive(input);
    await sandboxes.purge(agentId);
    if (volumes.length === 0) return;
    try {
      for (const { suffix, labels } of volumes) {
        await docker.createVolume({
          Name: nameOf(agentId) + suffix,
          Labels: { ...labels, ...labelsOf(host, { agentId }) },
        });
      }
      await through(target, volumes, async (container) => {
        const tar = new PassThrough();
        const failed = new AbortController();
        const abortSignal = AbortSignal.any([signal, failed.signal]);
        await Promise.all([
          pipeline(body, createGunzip({ chunkSize: CHUNK_BYTES }), whileThereIsRoom, tar, { signal: abortSignal }),
          container.putArchive(tar, { path: "/", abortSignal }),
        ]).catch((error: unknown) => {
          failed.abort();
          throw error;
        });
      });
    } catch (error) {
      await sandboxes.purge(agentId);
      throw error;
    }
  }

  const copy: Volumes["copy"] = async ({ to, ...from }, call) => {
    const failed = new AbortController();
    const signal = AbortSignal.any([call.signal, failed.signal]);
    const archive = new PassThrough({ signal }).on("error", () => undefined);
    async function write(chunk: Uint8Array): Promise<void> {
      if (!archive.write(chunk)) await once(archive, "drain", { signal });
    }
    await Promise.all([
      inOrder(from.agentId, () => pack({ ...from, stop: true }, { write, signal })).then(() => archive.end()),
      inOrder(to, () => unpack({ agentId: to, image: from.image }, { input: archive, signal })),
    ]).catch((error: unknown) => {
      failed.abort(error);
      throw error;
    });
  };

  return {
    copy,
    agents: async () => [
      ...new Set((await volumesWith(hostLabels(host))).flatMap(({ Labels }) => Labels["roost.agent"] ?? [])),
    ],
    export: (target, call) => inOrder(target.agentId, () => pack(target, call)),
    import: (target, call) => inOrder(target.agentId, () => unpack(target, call)),
    remove: (agentId) => inOrder(agentId, () => sandboxes.purge(agentId)),
  };
}

/** Undoes what a host-agent that died in the middle of a copy left: frozen sandboxes, and the copy's container. */
export async function clearCopies(docker: Docker, host: HostIdentity): Promise<void> {
  const filters = filtersOf(hostLabels(host));
  for (const { Id, Labels, State } of await docker.listContainers({ all: true, filters })) {
    if (COPY_LABEL in Labels) await docker.getContainer(Id).remove({ force: true, v: true });
    else if (State === "paused") await docker.getContainer(Id).unpause();
  }
}
