// A light host that hands each turn to the test, which plays the agent.
import type { Client } from "../../console/client/client.ts";
import type { HomeCalls } from "../../core/protocol/link.ts";
import type { Peer } from "../../core/protocol/peer.ts";
import type { TurnStart } from "../../core/protocol/turn.ts";
import { startLightHost } from "./light-host.ts";
import { until } from "./until.ts";

const WAIT = { timeout: 60_000, interval: 25 };

export async function startPuppetHost(client: Client, where: { home: string; id: string }) {
  const untaken: TurnStart[] = [];
  const work = (turn: TurnStart) => new Promise<void>(() => untaken.push(turn));
  const { link, journal, isLinked, close } = await startLightHost(client, () => "", { ...where, work });
  link.serve({
    "turn.decide"() {},
    "turn.stop": ({ turnId }) => {
      journal.append({ kind: "turn.ended", turnId, outcome: { kind: "stopped" } });
    },
  });
  await until(isLinked, WAIT);
  const call: Peer<HomeCalls>["call"] = (...words) => link.home().call(...words);

  return {
    call,
    serve: link.serve,
    report: journal.append,
    /** Waits for a turn of this agent that the test has not yet taken. */
    async turnOf(agentId: string) {
      const at = () => untaken.findIndex(({ sandbox }) => sandbox.agentId === agentId);
      await until(() => at() >= 0, WAIT);
      const [{ turnId }] = untaken.splice(at(), 1);
      async function callTool(name: string, input: object): Promise<string> {
        const { text, failed } = await call("tools.call", { turnId, callId: crypto.randomUUID(), name, input });
        if (failed) throw new Error(text);
        return text;
      }
      return {
        turnId,
        callTool,
        /** A request to the model `mock`, which is charged for this many tokens. */
        async spend(tokens: number): Promise<void> {
          const reservationId = crypto.randomUUID();
          const demand = {
            api: "openai-chat",
            requestBytes: 100,
            input: "inline",
            answers: 1,
          } as const;
          await call("spend.reserve", { reservationId, process: "puppet", turnId, modelId: "mock", demand });
          const usage = { prompt_tokens: tokens, completion_tokens: 0 };
          const reading = { usage, finished: true, outputChars: 0, searches: 0 };
          journal.append({ kind: "spend.settled", reservationId, reading });
        },
        answer: (answer: string) =>
          journal.append({ kind: "turn.ended", turnId, outcome: { kind: "answered", answer } }),
        /** Resolves to the child's id. */
        async start(name: string, host: string): Promise<string> {
          const text = await callTool("start_agent", { name, host, task: `The task of ${name}.` });
          return /^Started (\S+)\./.exec(text)[1];
        },
      };
    },
    close,
  };
}
