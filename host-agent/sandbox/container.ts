// What a sandbox's container is: its name, its labels and its confinement. Nothing here calls Docker.

import { availableParallelism } from "node:os";
import { join, posix } from "node:path";
import type Docker from "dockerode";
import { FOLDER_KINDS } from "../../core/config/workspace.ts";
import { dependsOnAuthority } from "../../core/policy/authority.ts";
import { type AgentSpec, agentIn, isPublicSandbox, type SandboxRef } from "../../core/protocol/agent.ts";
import { HEAD_START_VARIABLE, type HeadStartHint, SANDBOX_PATHS, YOLO_VARIABLE } from "../../core/protocol/sandbox.ts";
import { folderNameOf, isInstalledByHost } from "../clis/packages.ts";
import { packagesOf } from "../workspace/packages.ts";
import { WAY_TO_PROXY } from "./environment.ts";
import { digest, hostsFileOf, type Mounts } from "./mounts.ts";
import { repositoryMount, seederOf } from "./repository.ts";

const DEFAULT_MEMORY_BYTES = 2 * 1024 ** 3;
const DEFAULT_CPUS = 2;
const MAX_PIDS = 1024;

export interface HostIdentity {
  deployment: string;
  home: string;
  id: string;
  /** 8 hex digits, the same for this host of this plane for ever, and different for any other. */
  instance: string;
}

/** A container to be made, all but its image. */
export interface Blueprint {
  name: string;
  socketDir: string;
  /** A digest of all that is fixed when the container is made. */
  settings: string;
  pinned: boolean;
  /** No part of `settings`, so that a running sandbox keeps the value that it started with. */
  yolo: boolean;
  /** Who it belongs to. Its volume carries these too. */
  labels: Record<string, string>;
  create: Docker.ContainerCreateOptions;
  /** The volume of the agent's repository, that of its public part if this sandbox mounts that, and what fills them. */
  repository: {
    name: string;
    publicName?: string;
    labels: Record<string, string>;
    seeder: Docker.ContainerCreateOptions;
  };
}

export interface FoundContainer extends Pick<Blueprint, "socketDir" | "settings" | "pinned" | "yolo"> {
  id: string;
  sandbox: SandboxRef;
  running: boolean;
  /** The folders of this host that it mounts. */
  mounted: string[];
}

export function hostLabels(host: HostIdentity): Record<string, string> {
  return {
    "roost.deployment": host.deployment,
    "roost.home": host.home,
    "roost.host": host.id,
    "roost.instance": host.instance,
  };
}

/** Those that all the containers and volumes of an agent carry, or those of one isolated sandbox. */
export function labelsOf(host: HostIdentity, { agentId, isolation }: SandboxRef): Record<string, string> {
  return {
    ...hostLabels(host),
    "roost.agent": agentId,
    ...(isolation === undefined ? {} : { "roost.isolation": isolation }),
  };
}

/** No agent's id has a full stop, so an isolated sandbox never takes another agent's name. */
export function shortNameOf({ agentId, isolation }: SandboxRef): string {
  return isolation === undefined ? agentId : `${agentId}.${digest(isolation)}`;
}

export function publicVolumeOf({ deployment, instance }: HostIdentity, agentId: string): string {
  return `${deployment}-${instance}-${agentId}.public`;
}

/** An agent's own variables would keep the runner from using it. No part of `settings`, since the runner checks it. */
function headStartOf({ cli, env, envFrom }: AgentSpec): string[] {
  const hasVariables = Object.keys({ ...env, ...envFrom, ...cli.env }).length > 0;
  if (cli.type !== "pi" || !isInstalledByHost(cli) || hasVariables) return [];
  const hint: HeadStartHint = { installDir: posix.join(SANDBOX_PATHS.clis, folderNameOf("pi")), env: WAY_TO_PROXY };
  return [`${HEAD_START_VARIABLE}=${JSON.stringify(hint)}`];
}

export function blueprintOf(options: {
  host: HostIdentity;
  mounts: Mounts;
  sandbox: SandboxRef;
  agent: AgentSpec;
}): Blueprint {
  const { host, mounts, agent } = options;
  const { agentId, isolation } = options.sandbox;
  const prefix = `${host.deployment}-${host.instance}`;
  const name = `${prefix}-${shortNameOf(options.sandbox)}`;
  const socketDir = join(mounts.sockets, shortNameOf(options.sandbox));
  const labels = labelsOf(host, options.sandbox);
  const volume = `${prefix}-${agentId}.self`;
  const publicName = isPublicSandbox(options.sandbox) ? publicVolumeOf(host, agentId) : undefined;
  const repository = {
    name: volume,
    publicName,
    labels: labelsOf(host, { agentId }),
    seeder: seederOf(agent, volume, publicName),
  };
  const readOnly = (Source: string, Target: string): Docker.MountSettings => ({
    Type: "bind",
    Source,
    Target,
    ReadOnly: true,
  });
  const memoryBytes = agent.memoryBytes ?? DEFAULT_MEMORY_BYTES;
  const create: Docker.ContainerCreateOptions = {
    Entrypoint: ["node", posix.join(SANDBOX_PATHS.runner, "main.mjs")],
    User: "1000:1000",
    Hostname: agentId,
    WorkingDir: SANDBOX_PATHS.home,
    // On the volume, the compile cache lasts through a sleep and shortens the next wake.
    Env: [`HOME=${SANDBOX_PATHS.home}`, `NODE_COMPILE_CACHE=${SANDBOX_PATHS.home}/.cache/node-compile-cache`],
    Healthcheck: { Test: ["NONE"] },
    // Spares Docker's own set-up of the empty network, which is half of a start. /etc/hosts is then ours to give.
    NetworkDisabled: true,
    HostConfig: {
      NetworkMode: "none",
      Runtime: agent.runtime,
      CapDrop: ["ALL"],
      SecurityOpt: ["no-new-privileges"],
      ReadonlyRootfs: true,
      Init: true,
      Memory: memoryBytes,
      MemorySwap: memoryBytes,
      NanoCpus: agent.nanoCpus ?? Math.min(DEFAULT_CPUS, availableParallelism()) * 1e9,
      PidsLimit: MAX_PIDS,
      Tmpfs: { "/tmp": "rw,exec,nosuid,nodev,mode=1777,size=512m" },
      LogConfig: { Type: "json-file", Config: { "max-size": "1m" } },
      Mounts: [
        { Type: "volume", Source: name, Target: SANDBOX_PATHS.home },
        repositoryMount(publicName ?? volume, { readOnly: isolation !== undefined }),
        readOnly(socketDir, SANDBOX_PATHS.sockets),
        readOnly(mounts.runner, SANDBOX_PATHS.runner),
        readOnly(mounts.clis, SANDBOX_PATHS.clis),
        readOnly(mounts.certificates, SANDBOX_PATHS.certificates),
        readOnly(hostsFileOf(mounts, agentId), "/etc/hosts"),
        ...FOLDER_KINDS.flatMap((kind) =>
          agent[kind] ? readOnly(join(mounts.folders, agent[kind]), SANDBOX_PATHS[kind]) : [],
        ),
      ],
    },
  };
  // `pinned` is a label because a restarted host-agent may go long without hearing from its home.
  const pinned = agent.pinned && isolation === undefined;
  const { yolo } = agent;
  // A process that earlier work left in a shared sandbox must not live to use a grant that is kept from such work.
  const guarded =
    isolation === undefined ? agent.grants.filter(dependsOnAuthority).map(({ id, trust }) => [id, trust]) : [];
  const settings = digest(JSON.stringify([create, labels, agent.image, packagesOf(agent), pinned, ...guarded]));
  const Labels = { ...labels, "roost.settings": settings, "roost.pinned": String(pinned), "roost.yolo": String(yolo) };
  const Env = [...(create.Env ?? []), `${YOLO_VARIABLE}=${yolo}`, ...headStartOf(agentIn(options.sandbox, agent))];
  return { name, socketDir, settings, pinned, yolo, labels, repository, create: { ...create, name, Labels, Env } };
}

/** Reads a sandbox back from its container. Undefined for one that `blueprintOf` did not describe. */
export function recognise({ Id, Labels, Mounts, State }: Docker.ContainerInfo): FoundContainer | undefined {
  const { "roost.agent": agentId, "roost.isolation": isolation, "roost.settings": settings } = Labels;
  const socketDir = Mounts.find((mount) => mount.Destination === SANDBOX_PATHS.sockets)?.Source;
  if (!agentId || !settings || !socketDir) return undefined;
  return {
    id: Id,
    sandbox: isolation === undefined ? { agentId } : { agentId, isolation },
    running: State === "running" || State === "paused",
    pinned: Labels["roost.pinned"] === "true",
    mounted: Mounts.map((mount) => mount.Source),
    yolo: Labels["roost.yolo"] === "true",
    socketDir,
    settings,
  };
}
