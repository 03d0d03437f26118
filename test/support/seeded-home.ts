// A real plane with a long history. Each agent really takes a turn, and the rest of the history is copies of those.
import { EventEmitter, once } from "node:events";
import { globSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { api } from "../../core/api/index.ts";
import type { TurnStart } from "../../core/protocol/turn.ts";
import { startLightHost } from "./light-host.ts";
import type { Plane } from "./plane.ts";
import { repeatHistory } from "./repeat-history.ts";
import { until } from "./until.ts";

/** Each of `events` has a turn of its own. `messages` of them are the operator's to TALKER, and the rest are hooks. */
export interface Size {
  agents: number;
  events: number;
  messages: number;
}

export const USUAL: Size = { agents: 100, events: 10_000, messages: 1000 };
export const LARGE: Size = { agents: 1000, events: 100_000, messages: 10_000 };

/** Each agent has a hook of the same name. */
export const agentId = (n: number) => `agent-${String(n).padStart(4, "0")}`;
export const TALKER = agentId(0);

const HOME = { home: "default" };
const SENDERS = 32;
const REAL_MESSAGES = 20;
const ANSWER = "I read it, and there is **nothing** to do.";
const MODEL = { id: "mock", api: "openai-chat", baseUrl: "https://model.test/v1", price: { input: 1, output: 1 } };

/** For a plane that is started with `--no-host`. */
export function configOf({ agents }: Size) {
  const ids = Array.from({ length: agents }, (_, n) => agentId(n));
  return {
    turnsPerHour: 1_000_000,
    models: [MODEL],
    defaults: { limitUsd: 100 },
    agents: ids.map((id) => ({ id, description: `Looks after the deliveries of ${id}` })),
    hooks: ids.map((id) => ({ id, agentId: id, secretEnv: "HOOK_SECRET", ratePerMinute: 1_000_000 })),
  };
}

/** A host on which each turn makes one metered, audited model call and says one line. No request leaves it. */
export async function startBusyHost({ client }: Plane, options: { id?: string; port?: number } = {}) {
  const turns = new EventEmitter<Record<string, [TurnStart]>>();
  const host = await startLightHost(client, () => ANSWER, {
    ...options,
    async work(turn, { link, journal }) {
      const { turnId, sandbox } = turn;
      turns.emit(sandbox.agentId, turn);
      const reservationId = crypto.randomUUID();
      const demand = { api: "openai-chat", requestBytes: 100, input: "inline", answers: 1 } as const;
      const asked = { reservationId, process: "p", turnId, modelId: MODEL.id, demand };
      // The link may end first, when the plane stops.
      if (!(await link.home()?.call("spend.reserve", asked).catch(Boolean))?.admitted) return;
      const usage = { prompt_tokens: 10, completion_tokens: 10 };
      const reading = { usage, finished: true, outputChars: 0, searches: 0 };
      const sent = { method: "POST", host: "model.test", path: "/v1/chat/completions", bytesOut: 100, bytesIn: 100 };
      const record = { ...sent, at: Date.now(), agentId: sandbox.agentId, turnId, reservationId, status: 200 };
      journal.append({ kind: "turn.output", turnId, output: { type: "text", text: ANSWER } });
      journal.append({ kind: "spend.settled", reservationId, reading });
      journal.append({ kind: "audit", records: [{ ...record, verdict: "allowed", reason: "" }] });
    },
  });
  /** Resolves when the host is next given a turn of this agent. */
  return { ...host, nextTurn: (agent: string) => once(turns, agent, { signal: AbortSignal.timeout(120_000) }) };
}
export type BusyHost = Awaited<ReturnType<typeof startBusyHost>>;

/** The events that wait, and the turns that are open. */
export async function workLeft({ client }: Plane): Promise<number> {
  const gauges = await new Response(await client.bytes(api.getMetrics, {})).text();
  const counts = gauges.matchAll(/^roost_(?:events_queued|turns_open)\{.*\} (\d+)$/gm);
  return counts.reduce((sum, [, count]) => sum + Number(count), 0);
}

export const untilQuiet = (plane: Plane) =>
  until(async () => (await workLeft(plane)) === 0, { timeout: 300_000, interval: 100 });

/** Resolves to the id of its event. */
export async function sendHook(plane: Plane, agent: string): Promise<string> {
  const body = JSON.stringify({ delivery: crypto.randomUUID(), text: "A deploy has finished. ".repeat(8) });
  const response = await plane.hook(agent, body);
  const said = await response.text();
  if (response.status !== 202) throw new Error(`a hook was answered with ${response.status} ${said}`);
  return JSON.parse(said).eventId;
}

/** The database of a plane's only home. */
export function databaseOf({ stateDir }: Plane): string {
  const [path] = globSync(join(stateDir, "edge/**/*HomeObject/[0-9a-f]*.sqlite"));
  if (!path) throw new Error(`no home has a database in ${stateDir}`);
  return path;
}

async function takeRealTurns(plane: Plane, { agents }: Size): Promise<void> {
  const host = await startBusyHost(plane);
  try {
    const waiting = Array.from({ length: agents }, (_, n) => agentId(n)).values();
    const sendInTurn = async () => {
      for (const agent of waiting) await sendHook(plane, agent);
    };
    await Promise.all(Array.from({ length: SENDERS }, sendInTurn));
    await untilQuiet(plane);
    for (let n = 1; n <= REAL_MESSAGES; n++) {
      const text = `How did deploy ${n} go?`;
      await Promise.all([host.nextTurn(TALKER), plane.client.call(api.wake, { ...HOME, agent: TALKER, text })]);
    }
    await untilQuiet(plane);
  } finally {
    host.close();
  }
}

/** Fills a plane that runs `configOf(size)`, and starts it again. It has no host afterwards: see `startBusyHost`. */
export async function seed(plane: Plane, size: Size, { recent = false } = {}): Promise<void> {
  await takeRealTurns(plane, size);
  await plane.stop();
  const db = new DatabaseSync(databaseOf(plane));
  db.exec("PRAGMA cache_size = -200000; BEGIN");
  const query = (sql: string, ...values: string[]) => db.prepare(sql).all(...values);
  repeatHistory(query, { recent, conversation: "hook:%", copies: (size.events - size.messages) / size.agents - 1 });
  repeatHistory(query, { recent, conversation: "operator", copies: size.messages / REAL_MESSAGES - 1 });
  const { stored } = query("SELECT count(*) AS stored FROM events WHERE state = 'answered'")[0];
  if (stored !== size.events) throw new Error(`the home has ${stored} answered events, and not ${size.events}`);
  db.exec("COMMIT");
  db.close();
  await plane.start();
}
