// A provider that breaks on demand, and keeps its own record of what it billed. It bills in full whatever it does not
// refuse, however little of the answer arrives. It repeats its key in every answer and error, so that only the proxy's
// mask keeps the key out of a sandbox.
import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { startUpstream } from "../support/upstream.ts";
import { type HostId, OUTPUT_TOKENS, PRICE } from "./config.ts";
import { ENDING, hostOf, type Model, type Saying } from "./model.ts";
import type { WaitFor } from "./waiting.ts";

const PIECES = 5;
const PIECE_MS = 80;
const FILLER = "la ".repeat(OUTPUT_TOKENS / PIECES);

interface Trouble {
  status?: number;
  stallMs?: number;
  /** The share of the stream after which the connection is dropped. */
  cutAt?: number;
  /** Not even the headers are ever sent. */
  hang?: boolean;
}

export interface Bill {
  agent: string;
  /** The marks of its prompt. */
  asked: string[];
  /** When the request arrived. */
  at: number;
  usd: number;
}

function lastChoiceOf({ content, calls, finish }: Saying) {
  if (!calls) return { delta: { content }, finish_reason: finish ?? "stop" };
  const tool_calls = calls.map(({ id, name, input }, index) => ({
    index,
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
  }));
  return { delta: { tool_calls }, finish_reason: "tool_calls" };
}

export async function startProvider({ key, model, waitFor }: { key: string; model: Model; waitFor: WaitFor }) {
  const bills: Bill[] = [];
  /** The requests that hang, for as long as Roost keeps them open. */
  const hanging = new Set<{ agent: string }>();
  const troubles = new Map<string, Trouble>();
  const callers = new Map<string, { agent: string }>();

  function refuse(response: ServerResponse, status: number, words: string): void {
    const headers = { "content-type": "application/json", ...(status === 429 && { "retry-after": "1" }) };
    response.writeHead(status, headers).end(JSON.stringify({ error: { message: `${words}, ${key}` } }));
  }

  async function answer(request: IncomingMessage, response: ServerResponse) {
    if (request.method !== "POST") {
      response.writeHead(404).end();
      return;
    }
    if (request.headers.authorization !== `Bearer ${key}`) {
      response.writeHead(401).end();
      return;
    }
    const body = await text(request);
    const { sighting, say } = model.hear(JSON.parse(body));
    const { agent, asked } = sighting;
    const caller = { agent };
    callers.set(hostOf(agent), caller);
    const { status, stallMs = 0, cutAt, hang } = troubles.get(hostOf(agent)) ?? {};
    troubles.delete(hostOf(agent));
    const usage = { prompt_tokens: Math.ceil(body.length / 4), completion_tokens: OUTPUT_TOKENS };
    const usd = (usage.prompt_tokens * PRICE.input + usage.completion_tokens * PRICE.output) / 1e6;
    const bill = { agent, asked, at: Date.now(), usd };
    if (hang) {
      bills.push(bill);
      if (!response.closed) hanging.add(caller);
      response.on("close", () => hanging.delete(caller));
      return;
    }
    const saying = status ? { error: "no luck" } : say();
    if (saying.error) {
      refuse(response, status ?? 400, saying.error);
      return;
    }

    bills.push(bill);
    const gone = new AbortController();
    response.on("close", () => gone.abort()).writeHead(200, { "content-type": "text/event-stream" });
    function write(choice: object, more = {}): void {
      const chunk = { id: "1", model: "mock", choices: [{ index: 0, ...choice }], ...more };
      response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    }
    // What comes before a cut would pass for an answer, but for its ending.
    if (cutAt !== undefined && saying.content) write({ delta: { content: saying.content.replace(ENDING, "") } });
    for (let piece = 0; piece < PIECES; piece++) {
      write({ delta: { reasoning_content: FILLER } });
      await sleep((saying.hasty ? 0 : PIECE_MS) + (piece === 1 ? stallMs : 0), undefined, { signal: gone.signal });
      if (cutAt !== undefined && piece >= Math.floor(cutAt * PIECES)) {
        response.destroy();
        return;
      }
    }
    write(lastChoiceOf(saying), { usage });
    response.end("data: [DONE]\n\n");
  }

  const upstream = await startUpstream({
    handler: (request, response) => void answer(request, response).catch(() => response.destroy()),
  });
  return {
    bills,
    hanging,
    port: upstream.port,
    close: upstream.close,
    lastCaller: (host: HostId) => callers.get(host)?.agent,
    /** Resolves when the host's next request has arrived, which shows that a turn is in flight there. */
    async nextRequest(host: HostId): Promise<void> {
      const before = callers.get(host);
      await waitFor(`a model request from ${host}`, () => callers.get(host) !== before);
    },
    /** Spoils the host's next request, and resolves when that has arrived. */
    async spoil(host: HostId, trouble: Trouble): Promise<undefined> {
      troubles.set(host, trouble);
      await waitFor(`a model request from ${host}`, () => !troubles.has(host));
    },
  };
}
