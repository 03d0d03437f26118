// Every call that sandboxes make to Docker. Each has a time limit, and a failure that says what to do.

import type Docker from "dockerode";
import type { Logger } from "pino";
import * as z from "zod";
import { messageOf } from "../../core/errors.ts";
import { NotReady } from "../workspace/not-ready.ts";
import { removeOldImages } from "../workspace/old-images.ts";
import { ensurePackages } from "../workspace/packages.ts";
import { abortable } from "./abortable.ts";
import {
  type Blueprint,
  type FoundContainer,
  type HostIdentity,
  hostLabels,
  publicVolumeOf,
  recognise,
} from "./container.ts";
import { awaitExitCode } from "./exit-code.ts";
import { ensureImage, IMAGE_TAG, mayPull } from "./image.ts";
import { filtersOf, removeLabelled } from "./labelled.ts";
import { pullImage } from "./progress.ts";
import { NOT_FOUND, NOT_MODIFIED, unless } from "./refusals.ts";

const CALL_TIMEOUT_MS = 60_000;
const IMAGE_TIMEOUT_MS = 30 * 60_000;
const STOP_GRACE_SECONDS = 4;
const LOG_LINES = 10;
const LOG_CHARS = 2000;

const unreachableSchema = z
  .object({ syscall: z.literal("connect") })
  .or(z.object({ code: z.enum(["ECONNRESET", "EPIPE"]) }));
const infoSchema = z.object({ Runtimes: z.record(z.string(), z.unknown()).nullish() });
const volumeSchema = z.object({ CreatedAt: z.string().optional() });

export interface Engine {
  /** This host's containers, running or not. */
  list(): Promise<FoundContainer[]>;
  /** The id of the named image, or of Roost's own, with these packages added. It is pulled or built if absent. */
  image(name: string | undefined, packages?: string[]): Promise<string>;
  /** Those with packages that nothing has used for some days. */
  removeOldImages(): Promise<void>;
  runtimes(): Promise<string[]>;
  hasVolume(name: string): Promise<boolean>;
  /** Starts the container, after replacing one that was made otherwise. Its volume stays. Resolves to its id. */
  start(blueprint: Blueprint, imageId: string): Promise<string>;
  stop(id: string): Promise<void>;
  /** The agent may have changed its repository, so the copy of its public part is out of date. */
  forgetPublicPart(agentId: string): void;
  /** Copies the public part again, if this sandbox mounts it and it is out of date. */
  refreshPublicPart(blueprint: Blueprint, image: string | undefined): Promise<void>;
  /** Removes the containers and volumes that carry all of these labels. */
  remove(labels: Record<string, string>): Promise<void>;
  /** How it ended, in words. Undefined while it runs. */
  exitOf(id: string): Promise<string | undefined>;
}

/** The engine gave no answer, so nothing was wrong with what it was asked. */
export class EngineDown extends Error {}

async function ask<T>(what: string, work: () => Promise<T>, timeoutMs = CALL_TIMEOUT_MS): Promise<T> {
  const timeout = AbortSignal.timeout(timeoutMs);
  try {
    return await abortable(work(), timeout);
  } catch (error) {
    if (error instanceof NotReady) throw error;
    const cause = messageOf(error).trim();
    if (!timeout.aborted && !unreachableSchema.safeParse(error).success) throw new Error(`could not ${what}: ${cause}`);
    // A call that ran out of time may have been too much work, such as an image that never builds.
    throw new (timeout.aborted ? Error : EngineDown)(
      `could not ${what}: the Docker engine does not answer (${cause}). ` +
        "Check that it is running on this host, and that the host-agent may use its socket.",
    );
  }
}

/** Docker puts eight bytes before each piece of a log, the last four being its length. */
function logText(framed: Buffer): string {
  let text = "";
  for (let at = 0; at + 8 <= framed.length; at += 8 + framed.readUInt32BE(at + 4)) {
    text += framed.toString("utf8", at + 8, at + 8 + framed.readUInt32BE(at + 4));
  }
  return text.trim().slice(-LOG_CHARS);
}

export function createEngine({ docker, host, log }: { docker: Docker; host: HostIdentity; log: Logger }): Engine {
  const resolving = new Map<string, Promise<string>>();

  /** By volume. Each resolves to when it was made, since another may be made under the same name. */
  const seeded = new Map<string, Promise<string | undefined>>();
  /** By repository, its latest seeder. */
  const seeding = new Map<string, Promise<unknown>>();

  async function resolveImage(name: string | undefined): Promise<string> {
    const image = docker.getImage(name ?? IMAGE_TAG);
    const present = await image.inspect().catch(unless(NOT_FOUND));
    if (present) return present.Id;
    await (name ? pull(name) : ensureImage({ docker, progress: (line) => log.info(line) }));
    return (await image.inspect()).Id;
  }

  async function addPackages(name: string | undefined, packages: string[]): Promise<string> {
    return resolveImage(await ensurePackages({ docker, log, packages, baseId: await image(name) }));
  }

  function image(name: string | undefined, packages: string[] = []): Promise<string> {
    const key = JSON.stringify([name, ...packages]);
    const resolve = (): Promise<string> => (packages.length > 0 ? addPackages(name, packages) : resolveImage(name));
    const what = name ? `get the image ${name}` : "get the sandbox image";
    const shared = resolving.get(key) ?? ask(what, resolve, IMAGE_TIMEOUT_MS).finally(() => resolving.delete(key));
    resolving.set(key, shared);
    return shared;
  }

  /** Podman makes the container under its default runtime, whichever was asked for. */
  async function requireRuntime(container: Docker.Container, wanted: string | undefined): Promise<void> {
    if (wanted === undefined || (await container.inspect()).HostConfig.Runtime === wanted) return;
    throw new NotReady(`this engine would not run the sandbox under the runtime "${wanted}". Use Docker for that.`);
  }

  async function pull(tag: string): Promise<void> {
    if (!(await mayPull(docker))) {
      throw new Error("this engine lacks it and does not pull images. Load it there, or change `image` in the config.");
    }
    log.info(`Pulling ${tag}`);
    await pullImage(docker, tag);
  }

  async function runSeeder({ name: volume, labels, seeder }: Blueprint["repository"], imageId: string): Promise<void> {
    const name = `${volume}.seed`;
    const remove = (): Promise<unknown> =>
      docker.getContainer(name).remove({ force: true, v: true }).catch(unless(NOT_FOUND));
    await remove();
    const container = await docker.createContainer({ ...seeder, name, Labels: labels, Image: imageId });
    try {
      await container.start();
      if ((await awaitExitCode(container)) !== 0)
        throw new Error(`its repository could not be made: ${await exitOf(container.id)}`);
    } finally {
      await remove();
    }
  }

  async function createdAtOf(volume: string): Promise<string | undefined> {
    return volumeSchema.parse(await docker.getVolume(volume).inspect()).CreatedAt;
  }

  async function seed(repository: Blueprint["repository"], imageId: string): Promise<void> {
    const { name, publicName, labels } = repository;
    const volume = publicName ?? name;
    await Promise.all([...new Set([name, volume])].map((Name) => docker.createVolume({ Name, Labels: labels })));
    const known = seeded.get(volume);
    const isReplaced = known !== undefined && (await known) !== (await createdAtOf(volume));
    if (isReplaced && seeded.get(volume) === known) seeded.delete(volume);
    if (!seeded.has(volume)) {
      // The time is read afterwards, since Docker 20 gives that of the last change to the volume's folder.
      const run = (): Promise<string | undefined> => runSeeder(repository, imageId).then(() => createdAtOf(volume));
      // An agent's two seeders share its repository, so one waits for the other.
      const done = (seeding.get(name) ?? Promise.resolve()).then(run, run);
      seeding.set(name, done);
      seeded.set(volume, done);
      done.catch(() => seeded.delete(volume));
    }
    await seeded.get(volume);
  }

  async function remove(labels: Record<string, string>): Promise<void> {
    for (const volume of await removeLabelled(docker, labels)) {
      seeded.delete(volume);
      seeding.delete(volume);
    }
  }

  async function start({ name, settings, labels, create, repository }: Blueprint, imageId: string): Promise<string> {
    const old = await docker.getContainer(name).inspect().catch(unless(NOT_FOUND));
    let id = old?.Id;
    if (
      !id ||
      old?.Image !== imageId ||
      old.Config.Labels["roost.settings"] !== settings ||
      old.Config.Labels["roost.yolo"] !== create.Labels?.["roost.yolo"] ||
      old.State.Status !== "exited"
    ) {
      // `v` takes only the nameless volumes that an image declares.
      if (id) await docker.getContainer(id).remove({ force: true, v: true });
      await Promise.all([docker.createVolume({ Name: name, Labels: labels }), seed(repository, imageId)]);
      id = (await docker.createContainer({ ...create, Image: imageId })).id;
    }
    const container = docker.getContainer(id);
    const started = requireRuntime(container, create.HostConfig?.Runtime).then(() => container.start());
    await started.catch(async (error: unknown) => {
      // One that an engine was starting when it died can never be started again, so the next wake makes another.
      await container.remove({ force: true, v: true }).catch(() => undefined);
      throw error;
    });
    return id;
  }

  async function exitOf(id: string): Promise<string | undefined> {
    const container = docker.getContainer(id);
    const state = (await container.inspect().catch(unless(NOT_FOUND)))?.State;
    if (!state) return "its container was removed";
    if (state.Running) return undefined;
    if (state.OOMKilled) return "it ran out of memory. Raise the agent's memoryBytes";
    const since = Date.parse(state.StartedAt) / 1000;
    // The log only adds detail, and is gone if the container is being removed.
    const said = await container.logs({ stderr: true, tail: LOG_LINES, since }).then(logText, () => "");
    return `its container exited with code ${state.ExitCode}${said && `: ${said}`}`;
  }

  return {
    async list() {
      const filters = filtersOf(hostLabels(host));
      const all = await ask("list the sandboxes", () => docker.listContainers({ all: true, filters }));
      return all.flatMap((info) => recognise(info) ?? []);
    },
    image,
    removeOldImages: () => ask("remove old images", () => removeOldImages(docker)),
    runtimes: () =>
      ask("list the runtimes", async () => Object.keys(infoSchema.parse(await docker.info()).Runtimes ?? {})),
    hasVolume: (name) =>
      ask("find a volume", async () => !!(await docker.getVolume(name).inspect().catch(unless(NOT_FOUND)))),
    start: (blueprint, imageId) => ask(`start the sandbox ${blueprint.name}`, () => start(blueprint, imageId)),
    forgetPublicPart(agentId) {
      seeded.delete(publicVolumeOf(host, agentId));
    },
    async refreshPublicPart({ repository }, image) {
      const { publicName } = repository;
      if (!publicName) return;
      await ask(
        "copy the public part of a repository",
        async () => seeded.get(publicName) ?? seed(repository, await resolveImage(image)),
      );
    },
    async stop(id) {
      const container = docker.getContainer(id);
      await ask("stop a sandbox", () =>
        container.stop({ t: STOP_GRACE_SECONDS }).catch(unless(NOT_MODIFIED, NOT_FOUND)),
      );
    },
    remove: (labels) => ask("remove a sandbox", () => remove(labels)),
    exitOf: (id) => ask("inspect a sandbox", () => exitOf(id)),
  };
}
