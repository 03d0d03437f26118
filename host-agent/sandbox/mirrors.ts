// One copy of each repository on this host, from which workspaces are filled. A sandbox mounts it read-only, and only for
// a checkout that its grants allow. It is written by a container that runs git and nothing of any agent's, and that
// reaches GitHub through the proxy as the sandbox that needs it.
import { rm } from "node:fs/promises";
import type { Socket } from "node:net";
import { join, posix } from "node:path";
import type Docker from "dockerode";
import type { Logger } from "pino";
import { messageOf } from "../../core/errors.ts";
import { matchesTarget } from "../../core/policy/match.ts";
import { targetOfUrl } from "../../core/policy/target.ts";
import type { AgentSpec, SandboxRef } from "../../core/protocol/agent.ts";
import { PROXY_SOCKET, RELAY_PORT } from "../../core/protocol/runner.ts";
import { SANDBOX_PATHS } from "../../core/protocol/sandbox.ts";
import { MINUTE_MS } from "../../core/time.ts";
import type { Policy } from "../policy.ts";
import { abortable } from "./abortable.ts";
import { type Blueprint, type HostIdentity, hostLabels } from "./container.ts";
import type { Engine } from "./engine.ts";
import { awaitExitCode } from "./exit-code.ts";
import { filtersOf } from "./labelled.ts";
import { digest, type Mounts } from "./mounts.ts";
import { openSockets } from "./sockets.ts";

const MIRROR_LABEL = "roost.mirror";
/** A workspace fetches what the mirror lacks, so an older one costs only time. */
const FRESH_MS = 10 * MINUTE_MS;
export const FETCH_TIMEOUT_MS = 30 * MINUTE_MS;
const MEMORY_BYTES = 2 * 1024 ** 3;

/** Its refs are named as a clone's are, and are all in one file. It is the only writer, so any lock is a dead one's. */
const FETCH_SCRIPT = `set -e
cd ${SANDBOX_PATHS.mirror}
find . '(' -name '*.lock' -o -name 'tmp_*' ')' -type f -delete
git init -q --bare
git -c fetch.unpackLimit=1 -c gc.autoDetach=false fetch -q --prune "$URL" '+refs/heads/*:refs/remotes/origin/*' '+refs/tags/*:refs/tags/*'
git pack-refs --all`;

/** git knows a proxy only by its port. */
const FETCHER = `const net = require("node:net");
const relay = net.createServer({ allowHalfOpen: true }, (git) => {
  const proxy = net.connect({ path: process.env.SOCKET, allowHalfOpen: true });
  require("node:stream").pipeline(git, proxy, git, () => {});
});
relay.listen(${RELAY_PORT}, "127.0.0.1", () => {
  require("node:child_process").spawn("sh", ["-c", process.env.SCRIPT], { stdio: "inherit" }).on("exit", (code) => process.exit(code ?? 1));
});`;

export interface Mirrors {
  /** The blueprint of an isolated sandbox, with the mirror of `url` if that is given. */
  addTo(blueprint: Blueprint, agent: AgentSpec, url: string | undefined): Blueprint;
  /** Does the work once the mirror has been filled, or that has failed. An old one is brought up to date afterwards. */
  use<T>(sandbox: SandboxRef, url: string, work: () => Promise<T>): Promise<T>;
}

export function createMirrors(options: {
  docker: Docker;
  engine: Engine;
  host: HostIdentity;
  mounts: Mounts;
  proxy: { accept(socket: Socket, sandbox: SandboxRef): void };
  policy: Policy;
  log: Logger;
  closing: AbortSignal;
}): Mirrors {
  const { docker, engine, host, mounts, proxy, policy, log, closing } = options;
  const fetchedAt = new Map<string, number>();
  const fetching = new Map<string, Promise<void>>();

  /** The fetcher runs in the agent's image, so agents with different images share no mirror. */
  function mountOf({ image }: AgentSpec, address: string): Docker.MountSettings {
    const url = address.toLowerCase();
    const Source = `${host.deployment}-${host.instance}.mirror.${digest(JSON.stringify([url, image]))}`;
    const Labels = { ...hostLabels(host), [MIRROR_LABEL]: url };
    const VolumeOptions = { NoCopy: true, Labels, DriverConfig: { Name: "local", Options: {} } };
    return { Type: "volume", Source, Target: SANDBOX_PATHS.mirror, ReadOnly: true, VolumeOptions };
  }

  function fetcherOf(mount: Docker.MountSettings, url: string, socketDir: string): Docker.ContainerCreateOptions {
    const relay = `http://127.0.0.1:${RELAY_PORT}`;
    return {
      Labels: hostLabels(host),
      Entrypoint: ["node", "-e", FETCHER],
      // A new volume belongs to root.
      User: "0:0",
      WorkingDir: "/",
      Env: [
        `SCRIPT=${FETCH_SCRIPT}`,
        `URL=${url}.git`,
        `SOCKET=${posix.join(SANDBOX_PATHS.sockets, PROXY_SOCKET)}`,
        `GIT_SSL_CAINFO=${SANDBOX_PATHS.authority}`,
        `http_proxy=${relay}`,
        `https_proxy=${relay}`,
        "HOME=/nonexistent",
      ],
      Healthcheck: { Test: ["NONE"] },
      NetworkDisabled: true,
      HostConfig: {
        NetworkMode: "none",
        CapDrop: ["ALL"],
        SecurityOpt: ["no-new-privileges"],
        ReadonlyRootfs: true,
        Memory: MEMORY_BYTES,
        LogConfig: { Type: "json-file", Config: { "max-size": "1m" } },
        Mounts: [
          { ...mount, ReadOnly: false },
          { Type: "bind", Source: socketDir, Target: SANDBOX_PATHS.sockets, ReadOnly: true },
          { Type: "bind", Source: mounts.certificates, Target: SANDBOX_PATHS.certificates, ReadOnly: true },
        ],
      },
    };
  }

  async function fetchInto(agent: AgentSpec, sandbox: SandboxRef, url: string): Promise<void> {
    const mount = mountOf(agent, url);
    const folder = join(mounts.sockets, `.mirror.${digest(mount.Source)}`);
    const sockets = await openSockets({ folder, onProxy: (socket) => proxy.accept(socket, sandbox), log });
    const name = `${mount.Source}.fetch`;
    // It is not there, unless an earlier host-agent left it.
    const remove = (): Promise<unknown> =>
      docker
        .getContainer(name)
        .remove({ force: true, v: true })
        .catch(() => undefined);
    try {
      await remove();
      const Image = await engine.image(agent.image);
      const fetcher = await docker.createContainer({ ...fetcherOf(mount, url, folder), name, Image });
      await fetcher.start();
      const timely = AbortSignal.any([closing, AbortSignal.timeout(FETCH_TIMEOUT_MS)]);
      if ((await abortable(awaitExitCode(fetcher), timely)) !== 0) throw new Error(await engine.exitOf(fetcher.id));
      fetchedAt.set(mount.Source, performance.now());
    } finally {
      await remove();
      sockets.close();
      await rm(folder, { recursive: true, force: true });
    }
  }

  /** Never rejects: without a mirror, a workspace fetches everything itself. */
  function refresh(agent: AgentSpec, sandbox: SandboxRef, url: string): Promise<void> {
    const name = mountOf(agent, url).Source;
    const done =
      fetching.get(name) ??
      fetchInto(agent, sandbox, url)
        .catch((error: unknown) => log.warn(sandbox, `the mirror of ${url} was not updated: ${messageOf(error)}`))
        .finally(() => fetching.delete(name));
    fetching.set(name, done);
    return done;
  }

  /** Docker refuses while a sandbox still mounts one, and it is then tried at the next change. */
  async function removeUnheld(agentIds: Set<string>): Promise<void> {
    const grants = [...agentIds].flatMap((agentId) => policy.agent(agentId)?.grants ?? []);
    const held = new Set(grants.map(({ github }) => github?.url));
    const filters = { label: [...filtersOf(hostLabels(host)).label, MIRROR_LABEL] };
    for (const { Name, Labels } of (await docker.listVolumes({ filters })).Volumes ?? []) {
      if (held.has(Labels[MIRROR_LABEL])) continue;
      fetchedAt.delete(Name);
      await docker
        .getVolume(Name)
        .remove()
        .catch((error: unknown) => log.debug(messageOf(error)));
    }
  }

  policy.events.on("kept", (agentIds) => {
    removeUnheld(agentIds).catch((error: unknown) => log.debug(`mirrors were not cleared up: ${messageOf(error)}`));
  });

  return {
    addTo(blueprint, agent, url) {
      const held = agent.grants.flatMap(({ github, trust }) => (github ? `${github.url} ${trust}` : []));
      if (held.length === 0) return blueprint;
      const sites = agent.grants.flatMap(({ github }) => (github ? targetOfUrl(github.url) : []));
      const bars = agent.grants.filter(
        (grant) => grant.effect !== "allow" && sites.some((site) => matchesTarget(grant, site)),
      );
      // A container keeps its mount when a command wakes it, and is replaced when the agent's repos, or what bars them, change.
      const settings = digest(JSON.stringify([blueprint.settings, ...new Set(held), ...bars]));
      const { Labels, HostConfig } = blueprint.create;
      const Mounts = [...(HostConfig?.Mounts ?? []), ...(url === undefined ? [] : [mountOf(agent, url)])];
      const changed = { Labels: { ...Labels, "roost.settings": settings }, HostConfig: { ...HostConfig, Mounts } };
      return { ...blueprint, settings, create: { ...blueprint.create, ...changed } };
    },
    async use(sandbox, url, work) {
      const agent = policy.agent(sandbox.agentId);
      if (!agent) return work();
      const at = fetchedAt.get(mountOf(agent, url).Source);
      if (at === undefined) await refresh(agent, sandbox, url);
      const result = await work();
      if (at !== undefined && performance.now() - at > FRESH_MS) void refresh(agent, sandbox, url);
      return result;
    },
  };
}
