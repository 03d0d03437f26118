// A home that can be made larger within a test, and the work whose cost must not grow with it.
import { expect } from "vitest";
import type { TurnStart } from "../../../core/protocol/turn.ts";
import { DAY_MS } from "../../../core/time.ts";
import { repeatHistory } from "../../support/repeat-history.ts";
import { BASIC, startEdge, until } from "../support.ts";
import { countRows } from "./row-count.ts";

export const agentId = (n: number) => `agent-${String(n).padStart(4, "0")}`;
export const agentIds = (count: number) => Array.from({ length: count }, (_, n) => agentId(n));

/** Each agent has a hook of its name. `late-0` and so on have had no work, and so no host. */
function fileOf(agents: number, host: object) {
  const ids = [...agentIds(agents), "late-0", "late-1", "late-2", "late-3"];
  return {
    models: BASIC.models,
    turnsPerHour: 1000,
    defaults: { limitUsd: 100 },
    hosts: [{ id: "local", dialOut: true, ...host }],
    agents: ids.map((id) => ({ id })),
    hooks: ids.map((id) => ({ id, agentId: id, secretEnv: "HOOK_SECRET" })),
  };
}

export type BusyHome = Awaited<ReturnType<typeof startBusyHome>>;

export async function startBusyHome(agents: number, hostSettings: object = {}) {
  const edge = await startEdge(fileOf(agents, hostSettings));
  // To the start of a day, so that no sweep and no new day falls into a count by chance.
  await edge.advance(DAY_MS - (Date.now() % DAY_MS));
  const host = await edge.host();
  const rows = await countRows(edge);

  async function callModel({ turnId, sandbox: { agentId } }: TurnStart) {
    const reservationId = crypto.randomUUID();
    const demand = { api: "openai-chat", requestBytes: 100, input: "inline", answers: 1 } as const;
    const asked = { reservationId, process: "p1", turnId, modelId: "mock", demand };
    expect(await host.call("spend.reserve", asked)).toEqual({ admitted: true });
    const usage = { prompt_tokens: 10, completion_tokens: 10 };
    const reading = { usage, finished: true, outputChars: 0, searches: 0 };
    const request = { method: "POST", host: "model.test", path: "/v1/chat/completions", bytesOut: 100, bytesIn: 100 };
    const record = {
      at: Date.now(),
      agentId,
      turnId,
      reservationId,
      verdict: "allowed",
      reason: "",
      ...request,
    } as const;
    await host.report({ kind: "spend.settled", reservationId, reading }, { kind: "audit", records: [record] });
  }

  /** Stores a delivery for each, as the Worker does once it has checked the signature. */
  const deliver = (ids: string[]) =>
    edge.inHome(async ({ channels }) => {
      const hooks = channels.get("hook").calls;
      for (const hookId of ids) await hooks.deliver({ hookId, bytes: 2, receipts: [crypto.randomUUID()], text: "hi" });
    });

  /** Answers the next turns, each after `work`. */
  async function answer(count: number, work: (turn: TurnStart) => Promise<unknown> = async () => {}) {
    const turns: TurnStart[] = [];
    while (turns.length < count) turns.push(await host.nextTurn());
    await Promise.all(turns.map((turn) => work(turn).then(() => host.answer(turn))));
    return turns;
  }

  async function hook(id: string) {
    expect((await edge.hook(id, crypto.randomUUID())).status).toBe(202);
  }

  return {
    edge,
    host,
    rows,
    callModel,
    deliver,
    answer,
    hook,
    /** A hook and its turn. */
    job: (id: string, work?: (turn: TurnStart) => Promise<unknown>) => hook(id).then(() => answer(1, work)),
    async resize(count: number) {
      await edge.deploy(fileOf(count, hostSettings));
      await until(() => edge.inHome(({ db }) => !db.get("SELECT 1 FROM stale_hosts")));
    },
    repeatHistory: (copies: number) => edge.inHome(({ db }) => repeatHistory(db.all, { conversation: "%", copies })),
  };
}
