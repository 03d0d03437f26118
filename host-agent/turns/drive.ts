// Takes one turn from its record to its outcome, on the runner that was first given it and on no other.

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../core/errors.ts";
import type { Checkout } from "../../core/protocol/github.ts";
import { ConnectionLost } from "../../core/protocol/peer.ts";
import { type Launch, MAX_REASON_CHARS } from "../../core/protocol/runner.ts";
import type { TurnOutcome } from "../../core/protocol/turn.ts";
import { isDiskFull } from "../database.ts";
import type { Journal } from "../journal.ts";
import type { Link } from "../link/link.ts";
import type { Policy } from "../policy.ts";
import { clip } from "../runner/clip.ts";
import { abortable } from "../sandbox/abortable.ts";
import { EngineDown } from "../sandbox/engine.ts";
import type { Sandboxes } from "../sandbox/sandboxes.ts";
import type { Runner } from "../sandbox/sockets.ts";
import { NotReady } from "../workspace/not-ready.ts";
import { createScreenshots } from "../workspace/screenshots.ts";
import type { SetUp } from "../workspace/setup.ts";
import type { Asks } from "./asks.ts";
import { checkOut, checkoutOf } from "./checkout.ts";
import { deliverFiles } from "./files.ts";
import type { IdleClock } from "./idle-clock.ts";
import type { ModelWatch } from "./model-watch.ts";
import type { Records, TurnRecord } from "./records.ts";
import type { Spares, SpareUse } from "./spares.ts";
import type { ToolTimeouts } from "./tool-timeouts.ts";

/** A CLI that was told to stop gets this long. Then its sandbox is stopped. */
const STOP_GRACE_MS = 10_000;
/** The least time between two reads, however fast a runner answers. */
const READ_PAUSE_MS = 10;

/** No fault of the turn's events, so they keep their retries. */
export const DISK_FULL: TurnOutcome = { kind: "deferred", reason: "its host's disk is full. Free some space there." };

export interface DriveOptions {
  record: TurnRecord;
  /** Left open by an earlier host-agent, so the home may not have sent its agent yet. */
  restored: boolean;
  records: Records;
  sandboxes: Sandboxes;
  policy: Policy;
  link: Link;
  journal: Journal;
  setUp?: SetUp;
  spares?: Spares;
  clock: IdleClock;
  asks: Asks;
  models: ModelWatch;
  timeouts: ToolTimeouts;
  /** Aborted once `record.ending` is set. */
  stopping: AbortSignal;
  /** Aborted when the host-agent is closing. What this then resolves to means nothing. */
  closing: AbortSignal;
}

export async function driveTurn(options: DriveOptions): Promise<TurnOutcome> {
  const { record, records, sandboxes, policy, clock, asks, models, timeouts, stopping, closing } = options;
  const { turnId, sandbox, sessionId, oneOff, system, prompt, excerpt, eventId, idleMs, model } = record.start;
  const giveUp = new AbortController();
  const preparing = AbortSignal.any([stopping, closing]);
  const running = AbortSignal.any([giveUp.signal, closing]);
  const withScreenshots = createScreenshots(options.journal, turnId);
  const trust = record.start.authority?.trust ?? "public";
  let current: Runner | undefined;
  let spare: SpareUse | undefined;
  let grace: NodeJS.Timeout | undefined;

  const allowedCheckout = (): Checkout | undefined => checkoutOf(record.start, policy.agent(sandbox.agentId));

  function askToStop(): void {
    grace ??= setTimeout(() => giveUp.abort(), STOP_GRACE_MS);
    // If this is lost it is sent again on the next connection, and the grace covers a runner that ignores it.
    current?.peer.call("turn.stop", { turnId }, { signal: running }).catch(() => undefined);
  }

  async function agentKnown(): Promise<void> {
    while (options.restored && !policy.agent(sandbox.agentId))
      await once(policy.events, "change", { signal: preparing });
  }

  async function prepare(): Promise<Launch> {
    await agentKnown();
    return abortable(sandboxes.launch(sandbox, { modelId: model, sessionId, trust }), preparing);
  }

  async function follow(runner: Runner, launch?: Launch): Promise<TurnOutcome> {
    const { peer } = runner;
    const signal = running;
    const begin = async (how: Launch): Promise<void> => {
      const checkout = allowedCheckout();
      const { mirrors } = sandboxes;
      if (checkout) await checkOut(record.start, checkout, { runner, env: how.env, mirrors, clock, signal: preparing });
      await options.setUp?.({ start: record.start, checkout, runner, signal: preparing }).finally(clock.pause());
      sandboxes.markUsed(sandbox);
      await deliverFiles(record.start, { link: options.link, runner, clock, signal: preparing });
      stopping.throwIfAborted();
      const turn = { turnId, sessionId, oneOff, system, prompt, excerpt, eventId, idleMs };
      await peer.call("turn.start", { ...turn, launch: how, isTrusted: trust !== "public" }, { signal });
    };
    current = runner;
    if (launch) await begin(launch);
    else if (stopping.aborted) askToStop();
    for (;;) {
      const askId = asks.waitingOn(runner);
      const progress = await peer.call("turn.read", { turnId, from: record.outputsRead, askId }, { signal });
      signal.throwIfAborted();
      if (progress) {
        clock.reset();
        records.addOutputs(record, await withScreenshots(progress.outputs, runner, signal));
        if (progress.outputs.length > 0 || progress.outcome) spare?.startNext();
        if (progress.outcome) return progress.outcome;
        timeouts.follow(progress.outputs, runner);
        if (progress.ask) asks.take(progress.ask, runner);
        if (progress.wantsEndings) {
          const stopped = record.ending?.kind === "stopped";
          await models.handOver((endings) => peer.call("turn.endings", { turnId, endings, stopped }, { signal }));
        }
      } else await begin(await prepare());
      await sleep(READ_PAUSE_MS);
    }
  }

  async function run(): Promise<TurnOutcome> {
    let first: [Launch, Runner] | undefined;
    if (record.runnerId === undefined) {
      await agentKnown();
      preparing.throwIfAborted();
      first = await Promise.all([prepare(), abortable(sandboxes.wake(sandbox, allowedCheckout()?.url), preparing)]);
      records.update(record, { runnerId: first[1].id });
    }
    clock.reset();
    for (; ; first = undefined) {
      try {
        if (first) return await follow(first[1], first[0]);
        const resume = clock.pause();
        const found = await abortable(sandboxes.attach(sandbox), running).finally(resume);
        if (!found.runner) return { kind: "lost", reason: `the sandbox went away: ${found.gone}` };
        if (found.runner.id !== record.runnerId) return { kind: "lost", reason: "the sandbox was restarted" };
        return await follow(found.runner);
      } catch (error) {
        if (!(error instanceof ConnectionLost)) throw error;
        await sleep(READ_PAUSE_MS);
      }
    }
  }

  const release = sandboxes.hold(sandbox);
  if (stopping.aborted) askToStop();
  stopping.addEventListener("abort", askToStop, { once: true });
  try {
    spare = options.spares?.begin(record.start);
    return await run();
  } catch (error) {
    // A runner that broke the protocol, or will not stop, may still be at work.
    const unruly = giveUp.signal.aborted || (current !== undefined && error !== stopping.reason);
    if (unruly && !closing.aborted) await sandboxes.sleep(sandbox, "its turn could not be ended otherwise");
    if (isDiskFull(error)) return DISK_FULL;
    const reason = clip(messageOf(error), MAX_REASON_CHARS);
    if (error instanceof NotReady) return { kind: "deferred", reason, notReady: true };
    return error instanceof EngineDown ? { kind: "deferred", reason, engineDown: true } : { kind: "failed", reason };
  } finally {
    stopping.removeEventListener("abort", askToStop);
    clearTimeout(grace);
    spare?.end();
    release();
  }
}
