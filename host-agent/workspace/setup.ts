// Runs an agent's `setup` once in each workspace, before its first event. A result is saved only from a sandbox that
// this host has just made, in which nothing else has run and no conversation chose what is checked out.
// The sandbox's word counts only for whether it needs the command itself.

import type { EventEmitter } from "node:events";
import { posix } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { DEFAULT_DISK_BYTES } from "../../core/config/workspace.ts";
import { messageOf } from "../../core/errors.ts";
import { dependsOnAuthority, grantsUnder, LEAST_AUTHORITY } from "../../core/policy/authority.ts";
import { type AgentSpec, agentIn, isPublicSandbox } from "../../core/protocol/agent.ts";
import type { Checkout } from "../../core/protocol/github.ts";
import { ConnectionLost } from "../../core/protocol/peer.ts";
import type { AuditRecord } from "../../core/protocol/reports.ts";
import { SANDBOX_PATHS } from "../../core/protocol/sandbox.ts";
import type { TurnOutput, TurnStart } from "../../core/protocol/turn.ts";
import { MINUTE_MS } from "../../core/time.ts";
import type { Journal } from "../journal.ts";
import type { Policy } from "../policy.ts";
import { sandboxMask } from "../proxy/audit.ts";
import { execIn } from "../sandbox/calls.ts";
import { environmentOf } from "../sandbox/environment.ts";
import { digest } from "../sandbox/mounts.ts";
import type { Sandboxes } from "../sandbox/sandboxes.ts";
import type { Runner } from "../sandbox/sockets.ts";
import { type SavedSetup, savedSetup } from "./saved-setups.ts";
import { HASH_LOCK_FILES, IS_AT_BASE, READ_MARK, RESTORE, SAVE, WRITE_MARK } from "./setup-scripts.ts";
import type { UnusedSandbox } from "./unused.ts";

const MAX_SETUP_MS = 30 * MINUTE_MS;
/** Masked before it is cut to what is shown, so that no half of a secret is left. */
const KEPT_BYTES = 64 * 1024;
const SHOWN_CHARS = 1500;
const SHOWN_HOSTS = 8;

export interface SetupTurn {
  start: TurnStart;
  /** What has been checked out for it. */
  checkout: Checkout | undefined;
  runner: Runner;
  signal: AbortSignal;
}

export type SetUp = (turn: SetupTurn) => Promise<void>;

export interface SetupOptions {
  sandboxes: Pick<Sandboxes, "setupsDir" | "unused" | "markUsed">;
  policy: Policy;
  journal: Pick<Journal, "append">;
  requests: EventEmitter<{ refused: [AuditRecord] }>;
}

function describeRefusals(agentId: string, refused: Map<string, AuditRecord>): string[] {
  const lines = Array.from(refused.values().take(SHOWN_HOSTS), ({ host, missingGrant, reason }) =>
    missingGrant
      ? `It was refused ${host}. Add \`- host: ${missingGrant}\` to its grants, or run: roost grant ${agentId} ${missingGrant}`
      : `It was refused ${host}: ${reason.slice(0, 120)}`,
  );
  return refused.size > SHOWN_HOSTS ? [...lines, "`roost audit --verdict refused` has the other hosts."] : lines;
}

export function createSetup({ sandboxes, policy, journal, requests }: SetupOptions): SetUp {
  const marks = new WeakMap<Runner, string>();

  async function prepare(agent: AgentSpec, command: string, turn: SetupTurn): Promise<void> {
    const { start, runner, checkout } = turn;
    const { turnId, sandbox, authority = LEAST_AUTHORITY } = start;
    const timeout = AbortSignal.timeout(MAX_SETUP_MS);
    const signal = AbortSignal.any([turn.signal, timeout]);
    const callId = `setup-${turnId}`;
    const show = (output: TurnOutput): void => journal.append({ kind: "turn.output", turnId, output });

    async function sh(script: string, argument = "", onStdout?: (bytes: Uint8Array) => Promise<void>) {
      let kept = Buffer.alloc(0);
      const exitCode = await execIn(runner, {
        command: ["sh", "-c", script, "sh", argument],
        env: environmentOf(agent, { sandbox, policy }),
        signal,
        async output(stream, bytes) {
          if (onStdout && stream === "stdout") await onStdout(bytes);
          else kept = Buffer.concat([kept, bytes]).subarray(-KEPT_BYTES);
        },
      }).catch((error: unknown) => (timeout.aborted ? undefined : Promise.reject(error)));
      const text = sandboxMask(policy, agent.id).text(stripVTControlCharacters(kept.toString()));
      return { exitCode, tail: text.trim().slice(-SHOWN_CHARS) };
    }

    async function must(...args: Parameters<typeof sh>): Promise<string> {
      const { exitCode, tail } = await sh(...args);
      if (exitCode !== 0) throw new Error(tail || `a command ended with ${exitCode}`);
      return tail;
    }

    /** A step that only saves time resolves to why it failed. */
    const attempt = (step: Promise<void>): Promise<string | undefined> =>
      step.then(
        () => undefined,
        (error: unknown) =>
          error instanceof ConnectionLost || turn.signal.aborted ? Promise.reject(error) : messageOf(error),
      );

    /** What one conversation may fetch or read, another may not, so those share no result. */
    async function savedFor({ imageId }: UnusedSandbox): Promise<SavedSetup> {
      const held = grantsUnder(agent.grants.filter(dependsOnAuthority), authority);
      const seesMemory = !isPublicSandbox(sandbox);
      const locks = checkout && (await must(HASH_LOCK_FILES));
      const { env, envFrom, skills, knowledge } = agentIn(sandbox, agent);
      const inputs = [
        command,
        await imageId(),
        checkout?.url,
        locks,
        env,
        envFrom,
        skills,
        knowledge,
        held,
        seesMemory,
      ];
      return savedSetup(sandboxes.setupsDir, agent.id, digest(JSON.stringify(inputs)));
    }

    async function run(): Promise<string> {
      const refused = new Map<string, AuditRecord>();
      const note = (record: AuditRecord): void => {
        if (record.turnId === turnId && refused.size <= SHOWN_HOSTS) refused.set(record.host, record);
      };
      requests.on("refused", note);
      const { exitCode, tail } = await sh(command).finally(() => requests.off("refused", note));
      if (exitCode === 0) return tail;
      const how = exitCode === undefined ? `ran for ${MAX_SETUP_MS / MINUTE_MS} minutes` : `ended with ${exitCode}`;
      const ending = tail ? `The end of its output:\n${tail}` : "It printed nothing.";
      const reason = [`its setup command ${how}.`, ...describeRefusals(agent.id, refused), ending].join("\n");
      show({ type: "toolResult", callId, output: reason, failed: true });
      throw new Error(reason);
    }

    async function restoreOrRun(): Promise<string> {
      const unused = sandboxes.unused(sandbox);
      const saved = unused && (await savedFor(unused));
      if (unused && saved?.exists()) {
        const restore = async (name: string): Promise<void> => {
          await must(RESTORE, posix.join(SANDBOX_PATHS.sockets, name));
        };
        if (!(await attempt(saved.lend(unused.socketDir, restore)))) return "[Its saved result was reused.]";
      }
      // A conversation or a stranger may have written any other commit, and once its code has run nothing here is sure.
      if (saved && checkout && (await sh(IS_AT_BASE, checkout.base)).exitCode !== 0) sandboxes.markUsed(sandbox);
      const output = await run();
      // Asked again, since an operator may also have come in meanwhile.
      if (!saved || !sandboxes.unused(sandbox)) return output;
      const failure = await attempt(
        saved.save(agent.diskBytes ?? DEFAULT_DISK_BYTES, async (write) => {
          await must(SAVE, checkout ? "checkout" : "", write);
        }),
      );
      return `${output}\n[Its result ${failure ? `was not saved: ${failure}` : "was saved for later conversations."}]`.trim();
    }

    if ((await must(READ_MARK)) === digest(command)) return;
    show({ type: "tool", callId, name: "setup", input: JSON.stringify({ command }) });
    const output = await restoreOrRun();
    await must(WRITE_MARK, digest(command));
    show({ type: "toolResult", callId, output, failed: false });
  }

  return async (turn) => {
    const agent = policy.agent(turn.start.sandbox.agentId);
    if (agent?.setup === undefined || marks.get(turn.runner) === agent.setup) return;
    await prepare(agent, agent.setup, turn);
    marks.set(turn.runner, agent.setup);
  };
}
