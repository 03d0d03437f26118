// Roost's own sandbox image. Its tag is a hash of the recipe, so an image that has the tag is never stale.
import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type Docker from "dockerode";
import * as z from "zod";
import { messageOf } from "../../core/errors.ts";
import { RECIPE } from "./image-recipe.ts";
import { buildRootfs, rootfsObstacle } from "./image-rootfs.ts";
import { messages, pullImage } from "./progress.ts";
import { NOT_FOUND, unless } from "./refusals.ts";

/** An engine started with this label is never asked to pull. */
export const NO_PULL_LABEL = "roost.pull=never";

const REPOSITORY = "roost-sandbox";
const VERSION = createHash("sha256").update(JSON.stringify(RECIPE)).digest("hex").slice(0, 12);
export const IMAGE_TAG = `${REPOSITORY}:${VERSION}`;

const READ_CHUNK_BYTES = 1024 * 1024;
const EngineInfo = z.object({ Labels: z.array(z.string()).nullish() });

interface Options {
  docker: Docker;
  progress(line: string): void;
}

/** Builds the image if the engine lacks it, and resolves to its tag. Safe to call from several processes at once. */
export async function ensureImage(options: Options): Promise<string> {
  if (await hasImage(options.docker, IMAGE_TAG)) return IMAGE_TAG;
  const recipeDir = await mkdtemp(join(tmpdir(), "roost-image-"));
  try {
    for (const [name, text] of Object.entries(RECIPE)) await writeFile(join(recipeDir, name), text);
    const image = options.docker.getImage(await makeImage(options, recipeDir));
    // The first to finish keeps the tag, so that it never moves under a running sandbox.
    if (!(await hasImage(options.docker, IMAGE_TAG))) await image.tag({ repo: REPOSITORY, tag: VERSION });
    else if (!(await image.inspect()).RepoTags?.length) await image.remove();
    return IMAGE_TAG;
  } finally {
    await rm(recipeDir, { recursive: true, force: true });
  }
}

async function makeImage(options: Options, recipeDir: string): Promise<string> {
  const { docker, progress } = options;
  const rootfs = join(cacheDir(), "images", `sandbox-${VERSION}-${process.arch}.tar`);
  if (!existsSync(rootfs)) {
    const noBase = await pullBase(options);
    if (noBase === undefined) return buildFromBase(options, recipeDir);
    const obstacle = rootfsObstacle();
    if (obstacle) {
      throw new Error(
        `Cannot build the sandbox image: ${noBase}. It can be built from Debian's packages instead, but ${obstacle}. ` +
          "Or set `image:` in config.yaml to an image that the engine already has.",
      );
    }
    progress(`Building the sandbox image from Debian's packages, since ${noBase}. This takes a minute or two, once.`);
    await buildRootfs({ recipeDir, output: rootfs, progress });
  }
  progress("Loading the sandbox image into Docker");
  const tar = createReadStream(rootfs, { highWaterMark: READ_CHUNK_BYTES });
  return imageId(await docker.importImage(tar, { changes: settingsIn(RECIPE.Dockerfile) }), progress);
}

/** One setting each, since Podman would read all that follows the first `=` as that variable's value. */
export function settingsIn(dockerfile: string): string[] {
  return dockerfile.split("\n").flatMap((line) => {
    const [instruction = "", ...words] = line.split(" ");
    if (instruction === "ENV") return words.map((pair) => `ENV ${pair}`);
    return ["USER", "WORKDIR", "CMD"].includes(instruction) ? line : [];
  });
}

/** Gets the official Node image, or resolves to the reason why not. */
async function pullBase({ docker, progress }: Options): Promise<string | undefined> {
  const base = /^FROM (\S+)/m.exec(RECIPE.Dockerfile)?.[1];
  if (!base) throw new Error("deploy/images/Dockerfile has no FROM line.");
  if (await hasImage(docker, base)) return undefined;
  if (!(await mayPull(docker))) return "this engine does not pull images";
  progress(`Pulling ${base}`);
  try {
    await pullImage(docker, base);
    return undefined;
  } catch (error) {
    return `${base} could not be pulled (${messageOf(error).trim()})`;
  }
}

async function buildFromBase({ docker, progress }: Options, recipeDir: string): Promise<string> {
  progress("Building the sandbox image from the official Node image. This takes a minute or two, once.");
  // The host's network, because an engine that only runs sandboxes needs no bridge.
  const settings = { networkmode: "host", forcerm: true };
  return imageId(await docker.buildImage({ context: recipeDir, src: Object.keys(RECIPE) }, settings), progress);
}

async function imageId(answer: NodeJS.ReadableStream, progress: Options["progress"]): Promise<string> {
  let id: string | undefined;
  for await (const message of messages(answer)) {
    if (message.stream?.startsWith("Step ")) progress(`  ${message.stream.split("&&")[0]?.trim()}`);
    id = message.aux?.ID ?? (message.status?.startsWith("sha256:") ? message.status : id);
  }
  if (!id) throw new Error("Docker hung up before the sandbox image was finished. Check the engine's log.");
  return id;
}

export async function mayPull(docker: Docker): Promise<boolean> {
  return !EngineInfo.parse(await docker.info()).Labels?.includes(NO_PULL_LABEL);
}

export async function hasImage(docker: Docker, name: string): Promise<boolean> {
  return !!(await docker.getImage(name).inspect().catch(unless(NOT_FOUND)));
}

export function cacheDir(): string {
  const { ROOST_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  return resolve(ROOST_CACHE_DIR || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "roost"));
}
