// The host stops a container after five idle minutes. This row stops it at once, which leaves the agent as asleep.
import Docker from "dockerode";
import { api } from "../../../core/api/index.ts";
import { until } from "../../support/until.ts";
import { ONE_CONVERSATION, startFirstRequest } from "../first-request.ts";
import { HOME, WAIT } from "../rig.ts";
import { interleave, type Row } from "../row.ts";

export const asleep: Row = {
  work: "Hook to first model request, agent asleep",
  unit: "ms",
  peer: "docker run of pi",
  score: { of: (roost, peer) => roost / peer, unit: "× the time", better: "lower" },
  target: 1.3,
  goal: 0.5,
  async measure(bench) {
    const { plane, hook, dockerRun } = await startFirstRequest(bench, ONE_CONVERSATION);
    const stateOf = async () => (await plane.client.call(api.getAgent, { ...HOME, agent: "scout" })).state;

    async function roost() {
      const sandboxes = (await plane.containers()).filter(({ Labels }) => Labels["roost.agent"]);
      for (const { Id } of sandboxes) await new Docker().getContainer(Id).stop();
      await until(async () => (await stateOf()) === "asleep", WAIT);
      return hook();
    }
    return interleave(bench, { rounds: 31, roost, peer: dockerRun });
  },
};
