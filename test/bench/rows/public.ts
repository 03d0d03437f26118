// A hook with default settings, so each event gets a new sandbox, a new volume and a new CLI. None is started ahead.
import { setTimeout as sleep } from "node:timers/promises";
import { BUSY_AFTER_MS } from "../../../host-agent/turns/spares.ts";
import { until } from "../../support/until.ts";
import { startFirstRequest } from "../first-request.ts";
import { leftBehind, WAIT } from "../rig.ts";
import { interleave, type Row } from "../row.ts";

/** They take turns, so that none is busy when its event comes, and neither side starts on a machine that has been idle. */
const AGENTS = ["a", "b", "c", "d", "e"];

export const publicEvent: Row = {
  work: "Public event to first model request",
  unit: "ms",
  peer: "docker run of pi",
  score: { of: (roost, peer) => roost / peer, unit: "× the time", better: "lower" },
  target: 1.3,
  goal: 0.25,
  async measure(bench) {
    const { plane, hookTo, dockerRun, dropCompileCache } = await startFirstRequest(bench, {}, AGENTS);
    const answeredAt = AGENTS.map(() => performance.now());

    async function roost(round: number) {
      const at = round % AGENTS.length;
      const untilIdleMs = answeredAt[at] + BUSY_AFTER_MS + 500 - performance.now();
      await sleep(Math.max(0, untilIdleMs), undefined, { signal: bench.signal });
      if ((await leftBehind(plane)) > 0) throw new Error("a sandbox was started ahead");
      const ms = await hookTo(AGENTS[at]);
      answeredAt[at] = performance.now();
      // So that the removal falls into nobody's sample.
      await until(async () => (await leftBehind(plane)) === 0, WAIT);
      return ms;
    }
    function peer() {
      dropCompileCache();
      return dockerRun();
    }
    return interleave(bench, { rounds: 31, roost, peer });
  },
};
