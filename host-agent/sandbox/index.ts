// This host's sandboxes. Docker is their only record: none is used before the containers there have been adopted.

import { rm } from "node:fs/promises";
import type { Socket } from "node:net";
import { join } from "node:path";
import type Docker from "dockerode";
import type { Logger } from "pino";
import { messageOf } from "../../core/errors.ts";
import type { AgentSpec, SandboxRef } from "../../core/protocol/agent.ts";
import { createClis } from "../clis/index.ts";
import type { Journal } from "../journal.ts";
import { sandboxKey } from "../leases.ts";
import type { Link } from "../link/link.ts";
import type { LearnLimits } from "../model-limits.ts";
import type { Policy } from "../policy.ts";
import { tellHostPorts } from "../workspace/host-ports.ts";
import { packagesOf } from "../workspace/packages.ts";
import { createPrerequisites } from "../workspace/prerequisites.ts";
import { removeSavedSetups } from "../workspace/saved-setups.ts";
import { createUnusedSandboxes } from "../workspace/unused.ts";
import { createExec } from "./calls.ts";
import { blueprintOf, type HostIdentity, labelsOf, shortNameOf } from "./container.ts";
import { createEngine } from "./engine.ts";
import { environmentOf } from "./environment.ts";
import { launchOf } from "./launch.ts";
import { createMirrors } from "./mirrors.ts";
import { ensureHostsFile, prepareMounts, removeOldMounts } from "./mounts.ts";
import { keepPinnedAwake } from "./pinned.ts";
import { createSandbox, type Plan, type Sandbox } from "./sandbox.ts";
import type { Sandboxes } from "./sandboxes.ts";
import type { Runner } from "./sockets.ts";

const SLEEP_AFTER_MS = 5 * 60_000;
/** There may be thousands of isolated conversations, and few are spoken to twice in a row. */
const ISOLATED_SLEEP_AFTER_MS = 60_000;
const MAX_IDLE_ISOLATED = 4;
const ADOPT_RETRY_MS = 2000;

export interface SandboxesOptions {
  docker: Docker;
  stateDir: string;
  cacheDir: string;
  runnerDir: string;
  host: HostIdentity;
  proxy: { caCertificate: string; accept(socket: Socket, sandbox: SandboxRef): void };
  learnLimits?: LearnLimits;
  link?: Pick<Link, "home" | "events">;
  policy: Policy;
  journal: Journal;
  log: Logger;
  /** How long a sandbox that is not pinned stays awake with no turn or command. */
  sleepAfterMs?: number;
  /** Awaited before each wake, to put others to sleep. */
  makeRoom?(): Promise<void>;
}

/** Resolves once the running containers are adopted. If Docker is down, that is logged and tried until it is back. */
export async function createSandboxes(options: SandboxesOptions): Promise<Sandboxes> {
  const { docker, host, proxy, policy, journal, log, sleepAfterMs = SLEEP_AFTER_MS } = options;
  const mounts = await prepareMounts({ ...options, ca: proxy.caCertificate });
  const closer = new AbortController();
  const closing = closer.signal;
  const engine = createEngine({ docker, host, log });
  const mirrors = createMirrors({ docker, engine, host, mounts, proxy, policy, log, closing });
  const clis = createClis({ folder: mounts.clis, cacheDir: options.cacheDir, log, signal: closing });
  const prerequisites = createPrerequisites({
    engine,
    hostId: host.id,
    foldersDir: mounts.folders,
    link: options.link,
    closing,
  });
  const unused = createUnusedSandboxes(engine);
  const repositoryChanges = new Map<string, Promise<unknown>>();
  const all = new Map<string, { ref: SandboxRef; sandbox: Sandbox }>();
  const adopted = Promise.withResolvers<void>();
  /** By sandbox, or by agent for all of its sandboxes. None wakes while it is being removed. */
  const removals = new Map<string, Promise<unknown>>();
  let adoption: Promise<void> | undefined;
  let retry: NodeJS.Timeout | undefined;
  let kept: Set<string> | undefined;

  const wakePinnedLater: (agentId: string) => void = keepPinnedAwake({
    policy,
    log,
    closing,
    async wakeIfAsleep(agentId) {
      await adopt();
      const sandbox = sandboxOf({ agentId });
      const { awake, held } = sandbox.use();
      if (awake) return;
      // Whoever holds it is about to wake it, or to find that it has gone.
      if (held) return wakePinnedLater(agentId);
      const release = sandbox.hold();
      await wake({ agentId }).finally(release);
    },
  });

  function sandboxOf(ref: SandboxRef): Sandbox {
    const own = ref.isolation === undefined;
    const sandbox =
      all.get(sandboxKey(ref))?.sandbox ??
      createSandbox({
        engine,
        sleepAfterMs: own ? sleepAfterMs : Math.min(sleepAfterMs, ISOLATED_SLEEP_AFTER_MS),
        closing,
        log: log.child(ref),
        pinned: () => own && policy.agent(ref.agentId)?.pinned,
        onProxy: (socket) => proxy.accept(socket, ref),
        onState(awake, yolo) {
          journal.append({ kind: "sandbox.state", sandbox: ref, awake, yolo });
          if (own && !awake) wakePinnedLater(ref.agentId);
        },
      });
    all.set(sandboxKey(ref), { ref, sandbox });
    return sandbox;
  }

  function agentOf(agentId: string): AgentSpec {
    closing.throwIfAborted();
    const agent = policy.agent(agentId);
    if (!agent) throw new Error(`the home has not placed the agent ${agentId} on the host ${host.id}`);
    return agent;
  }

  function sleep(ref: SandboxRef, reason: string): Promise<void> {
    return sandboxOf(ref)
      .sleep(reason)
      .catch((error: unknown) => log.warn(ref, messageOf(error)));
  }

  function stopDropped(agentIds: Set<string>): void {
    kept = agentIds;
    for (const { ref } of all.values()) {
      if (!kept.has(ref.agentId) && !policy.agent(ref.agentId)) void sleep(ref, "its agent was taken off this host");
    }
  }

  async function adoptAll(): Promise<void> {
    const containers = await engine.list();
    for (const found of containers) {
      closing.throwIfAborted();
      await sandboxOf(found.sandbox)
        .adopt(found)
        .catch((error: unknown) => log.warn(found.sandbox, `could not adopt a sandbox: ${messageOf(error)}`));
    }
    if (kept) stopDropped(kept);
    // A stopped container with older mounts is replaced, not started, so only running ones count.
    const mounted = containers.flatMap((found) => (found.running ? found.mounted : []));
    await removeOldMounts(mounts, mounted).catch((error: unknown) => log.warn(messageOf(error)));
    adopted.resolve();
  }

  function adopt(): Promise<void> {
    adoption ??= adoptAll().catch((error: unknown) => {
      adoption = undefined;
      clearTimeout(retry);
      if (!closing.aborted) retry = setTimeout(() => adopt().catch(() => undefined), ADOPT_RETRY_MS).unref();
      throw error;
    });
    return adoption;
  }

  const list: Sandboxes["list"] = () => Array.from(all.values(), ({ ref, sandbox }) => ({ ref, ...sandbox.use() }));

  function sleepOlderIsolated(agentId: string): void {
    const idle = list().filter(({ ref, awake, held }) => ref.agentId === agentId && ref.isolation && awake && !held);
    for (const { ref } of idle.sort((a, b) => b.usedAt - a.usedAt).slice(MAX_IDLE_ISOLATED)) {
      void sleep(ref, "newer conversations took its place");
    }
  }

  /** With no `isolation`, all of the agent's. */
  function remove(scope: SandboxRef): Promise<void> {
    const { agentId, isolation } = scope;
    const key = sandboxKey(scope);
    const overlapping = [...removals].filter(
      ([other]) => other === key || other === agentId || other.startsWith(`${key}/`),
    );
    const removal = Promise.all(overlapping.map(([, over]) => over)).then(async () => {
      await adopt();
      const own = list().filter(({ ref }) => ref.agentId === agentId && (!isolation || ref.isolation === isolation));
      if (isolation && own.some(({ held }) => held)) throw new Error("the sandbox is in use");
      await Promise.all(own.map(({ ref }) => sandboxOf(ref).sleep("it was removed")));
      await engine.remove(labelsOf(host, scope));
      if (!isolation) await removeSavedSetups(mounts.setups, agentId);
      for (const ref of [scope, ...own.map((each) => each.ref)]) {
        unused.markUsed(ref);
        await rm(join(mounts.sockets, shortNameOf(ref)), { recursive: true, force: true });
        if (!sandboxOf(ref).use().held) all.delete(sandboxKey(ref));
      }
    });
    const over: Promise<unknown> = removal
      .catch(() => undefined)
      .then(() => removals.get(key) === over && removals.delete(key));
    removals.set(key, over);
    return removal;
  }

  function hold(ref: SandboxRef): () => void {
    const release = sandboxOf(ref).hold();
    return () => {
      release();
      if (ref.isolation === undefined) engine.forgetPublicPart(ref.agentId);
    };
  }

  async function wake(ref: SandboxRef, repoUrl?: string): Promise<Runner> {
    await adopt();
    await Promise.all([removals.get(ref.agentId), removals.get(sandboxKey(ref))]);
    const provided = agentOf(ref.agentId);
    await Promise.all([prerequisites.provide(provided), ensureHostsFile(mounts, ref.agentId)]);
    if (ref.isolation !== undefined) {
      await repositoryChanges.get(ref.agentId);
      sleepOlderIsolated(ref.agentId);
    }
    await options.makeRoom?.();
    function plan(): Plan {
      // Newer folders may not be here yet.
      const agent = { ...agentOf(ref.agentId), skills: provided.skills, knowledge: provided.knowledge };
      const own = blueprintOf({ host, mounts, sandbox: ref, agent });
      const blueprint = ref.isolation === undefined ? own : mirrors.addTo(own, agent, repoUrl);
      return { blueprint, image: agent.image, packages: packagesOf(agent) };
    }
    if (!sandboxOf(ref).use().awake) await unused.noteIfNew(ref, provided, plan().blueprint);
    const runner = await sandboxOf(ref).wake(plan);
    const { blueprint, image } = plan();
    await Promise.all([engine.refreshPublicPart(blueprint, image), tellHostPorts(runner, agentOf(ref.agentId), log)]);
    return runner;
  }

  const envOf = (sandbox: SandboxRef): Record<string, string> =>
    environmentOf(agentOf(sandbox.agentId), { sandbox, policy });

  policy.events.on("kept", stopDropped);
  await adopt().catch((error: unknown) => log.error(messageOf(error)));

  return {
    wake,
    sleep,
    mirrors,
    closing,
    list,
    remove: (ref) =>
      ref.isolation ? remove(ref) : Promise.reject(new Error("only an isolated sandbox is removed alone")),
    purge: (agentId) => remove({ agentId }),
    hold,
    exec: createExec({ hold, wake, markUsed: unused.markUsed }, envOf),
    environmentOf: envOf,
    check: (agentId) => prerequisites.check(agentOf(agentId)),
    runtimes: engine.runtimes,
    unused: unused.find,
    markUsed: unused.markUsed,
    setupsDir: mounts.setups,
    startOthersAfter: (agentId, change) =>
      repositoryChanges.set(
        agentId,
        change.catch(() => undefined),
      ),
    attach: (ref) => adopted.promise.then(() => sandboxOf(ref).attach()),
    launch: async (sandbox, conversation) =>
      launchOf(agentOf(sandbox.agentId), { ...conversation, sandbox }, { ...options, clis }),
    delayConnections: (ref) => sandboxOf(ref).delayConnections(),
    async close({ stopContainers }) {
      closer.abort(new Error("the host-agent is stopping"));
      clearTimeout(retry);
      policy.events.off("kept", stopDropped);
      await Promise.all(
        [...all.values()].map(async ({ ref, sandbox }) => {
          if (stopContainers) await sleep(ref, "the host-agent stopped");
          await sandbox.detach();
        }),
      );
    },
  };
}
