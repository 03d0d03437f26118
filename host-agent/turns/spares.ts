// While public conversations follow each other closely, the next one's sandbox is started ahead. The home names that
// conversation's session, so a spare is the very sandbox that it would have got, and serves no other. Until its first
// turn a spare has seen no event, and its connections to the proxy wait. One that is not needed soon is removed.

import type { DatabaseSync } from "node:sqlite";
import type { Logger } from "pino";
import { messageOf } from "../../core/errors.ts";
import type { SandboxRef } from "../../core/protocol/agent.ts";
import type { TurnStart } from "../../core/protocol/turn.ts";
import { migrate } from "../database.ts";
import type { Policy } from "../policy.ts";
import type { Sandboxes } from "../sandbox/sandboxes.ts";

/** An agent is busy while a public conversation has its first turn, and for this long after. */
export const BUSY_AFTER_MS = 10_000;
/** pi waits a minute for an MCP server's answer, which a spare does not get. */
const MAX_AGE_MS = 45_000;
const REMOVE_AGAIN_MS = 5000;

/** The home has no record of a spare, so this one tells the next host-agent what to remove. */
const MIGRATIONS = ["CREATE TABLE spares (session TEXT PRIMARY KEY, agent TEXT NOT NULL) WITHOUT ROWID"];

export interface SpareUse {
  /** Call it once the turn has heard from its model, so that the two starts do not slow each other. */
  startNext(): void;
  end(): void;
}

export interface Spares {
  /** For every turn, once it is open and holds its sandbox. If that is a spare, it is the turn's from now on. */
  begin(turn: TurnStart): SpareUse | undefined;
  has(isolation: string): boolean;
  /** Removes the agent's spare, if it has one. Never rejects. */
  drop(agentId: string): Promise<void>;
}

interface Spare {
  ref: Required<Pick<SandboxRef, "agentId" | "isolation">>;
  /** It is to be removed, as when its agent has changed or an earlier host-agent started it. */
  isStale: boolean;
  started?: Promise<void>;
  connect?(): void;
  expiry?: NodeJS.Timeout;
}

interface Busy {
  turns: number;
  nextSessionId?: string;
  over?: NodeJS.Timeout;
}

export function createSpares(options: {
  db: DatabaseSync;
  sandboxes: Sandboxes;
  policy: Policy;
  maxAwake(): number | undefined;
  log: Logger;
}): Spares {
  const { db, sandboxes, policy, log } = options;
  migrate(db, "spares", MIGRATIONS);
  /** By session. */
  const spares = new Map<string, Spare>();
  const busy = new Map<string, Busy>();
  const isSpare = (spare: Spare): boolean => spares.get(spare.ref.isolation) === spare && !sandboxes.closing.aborted;

  function forget(spare: Spare): void {
    db.prepare("DELETE FROM spares WHERE session = ?").run(spare.ref.isolation);
    spares.delete(spare.ref.isolation);
    clearTimeout(spare.expiry);
    spare.connect?.();
  }

  function removeIn(ms: number, spare: Spare): void {
    clearTimeout(spare.expiry);
    spare.expiry = setTimeout(() => remove(spare), ms).unref();
  }

  async function remove(spare: Spare): Promise<void> {
    spare.isStale = true;
    await spare.started;
    try {
      if (isSpare(spare)) await sandboxes.remove(spare.ref);
      if (isSpare(spare)) forget(spare);
    } catch (error) {
      log.debug(spare.ref, `a spare sandbox was not removed: ${messageOf(error)}`);
      if (isSpare(spare)) removeIn(REMOVE_AGAIN_MS, spare);
    }
  }

  async function drop(agentId: string): Promise<void> {
    await Promise.all([...spares.values()].filter(({ ref }) => ref.agentId === agentId).map(remove));
  }

  async function wake(spare: Spare, { model, system, idleMs }: TurnStart): Promise<void> {
    const sessionId = spare.ref.isolation;
    const [launch, { peer }] = await Promise.all([
      sandboxes.launch(spare.ref, { modelId: model, sessionId, trust: "public" }),
      sandboxes.wake(spare.ref),
    ]);
    // The other CLIs give up on an MCP server sooner than a spare may have to wait.
    if (launch.cli.type === "pi") await peer.call("cli.start", { launch, sessionId, system, idleMs });
  }

  function start(ref: Spare["ref"], like: TurnStart): void {
    const agent = policy.agent(ref.agentId);
    const known = sandboxes.list();
    const hasRoom = known.filter(({ awake, held }) => awake || held).length < (options.maxAwake() ?? Infinity);
    const isBegun = known.some((sandbox) => sandbox.ref.isolation === ref.isolation);
    // `setup` must have run before a CLI reads the workspace, and it runs under a turn's grants.
    if (!agent || agent.setup !== undefined || !hasRoom || isBegun) return;
    void drop(ref.agentId);
    db.prepare("INSERT INTO spares VALUES (:isolation, :agentId)").run(ref);
    const spare: Spare = { ref, isStale: false, connect: sandboxes.delayConnections(ref) };
    spares.set(ref.isolation, spare);
    removeIn(MAX_AGE_MS, spare);
    const release = sandboxes.hold(ref);
    spare.started = wake(spare, like)
      .catch((error: unknown) => log.debug(ref, `a spare sandbox did not start: ${messageOf(error)}`))
      .finally(release);
  }

  function claim(spare: Spare): void {
    // The turn then starts it again, with all its settings as they are now.
    if (spare.isStale) void sandboxes.sleep(spare.ref, "it was out of date");
    forget(spare);
  }

  function beginBusy(turn: TurnStart, nextSessionId: string): SpareUse {
    const { agentId } = turn.sandbox;
    const before = busy.get(agentId);
    const state = before ?? { turns: 0 };
    busy.set(agentId, state);
    clearTimeout(state.over);
    state.turns += 1;
    // One event alone is no sign that another will follow.
    state.nextSessionId = before && nextSessionId;
    return {
      startNext() {
        if (state.nextSessionId !== nextSessionId) return;
        state.nextSessionId = undefined;
        try {
          start({ agentId, isolation: nextSessionId }, turn);
        } catch (error) {
          log.debug({ agentId }, `a spare sandbox was not started: ${messageOf(error)}`);
        }
      },
      end() {
        if (--state.turns > 0) return;
        state.over = setTimeout(() => {
          busy.delete(agentId);
          void drop(agentId);
        }, BUSY_AFTER_MS).unref();
      },
    };
  }

  policy.events.on("change", drop);
  for (const { session, agent } of db.prepare("SELECT session, agent FROM spares").all()) {
    const spare = { ref: { agentId: String(agent), isolation: String(session) }, isStale: true };
    spares.set(spare.ref.isolation, spare);
    removeIn(0, spare);
  }

  return {
    drop,
    has: (isolation) => spares.has(isolation),
    begin(turn) {
      const spare = spares.get(turn.sandbox.isolation ?? "");
      if (spare) claim(spare);
      return turn.nextSessionId === undefined ? undefined : beginBusy(turn, turn.nextSessionId);
    },
  };
}
