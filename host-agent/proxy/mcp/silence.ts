// Remembers the servers that left an agent's handshake unanswered, so that its later turns do not wait for them.
// A turn's handshake is still sent, and an answer to it, even a late one, ends the memory.
import type { Dispatcher } from "undici";
import { originOf } from "../../../core/policy/target.ts";
import { MINUTE_MS } from "../../../core/time.ts";
import { abortable } from "../../sandbox/abortable.ts";
import type { Exchange } from "../exchange.ts";
import type { Limits } from "../limits.ts";
import { Refusal } from "../refusal.ts";

const LATE_ANSWER_MS = MINUTE_MS;
/** An agent that wakes less often than this loses little by waiting, and would lose a slow server's tools for a turn. */
const REMEMBER_MS = 30 * MINUTE_MS;

export type SendOnce = (signal: AbortSignal) => Promise<Dispatcher.ResponseData>;
type Request = { server: string; method?: string; attempt: SendOnce };

export interface Silences {
  /** Throws for a server that is silent. */
  requireAnswering(exchange: Exchange, server: string): void;
  /** `method` is the message's. Only a handshake is ever cut short. */
  send(exchange: Exchange, request: Request): ReturnType<SendOnce>;
}

function stillSilent(server: string): Refusal {
  const fix = "Go on without its tools. It is tried again at the next turn.";
  return new Refusal({ status: 504, code: "server_silent", reason: `the server ${server} does not answer`, fix });
}

export function createSilences({ silentAfterMs, silentWaitMs }: Limits): Silences {
  const silent = new Map<string, { expiry: NodeJS.Timeout; retryAt: number }>();
  // By agent, so that nothing which one provokes can take a server from another.
  const keyOf = (exchange: Exchange, server: string): string => `${exchange.agent.id} ${server} ${originOf(exchange)}`;

  function forget(key: string): void {
    clearTimeout(silent.get(key)?.expiry);
    silent.delete(key);
  }

  function remember(key: string, retryAt = 0): void {
    forget(key);
    silent.set(key, { retryAt, expiry: setTimeout(() => forget(key), REMEMBER_MS).unref() });
  }

  async function briefly(key: string, { server, attempt }: Request, decides: boolean): ReturnType<SendOnce> {
    const answered = attempt(AbortSignal.timeout(LATE_ANSWER_MS)).then((answer) => {
      forget(key);
      return answer;
    });
    const patience = AbortSignal.timeout(silentWaitMs);
    return abortable(answered, patience).catch((error: unknown) => {
      if (!patience.aborted) throw error;
      // A client tries up to three times in a row, and each would wait anew.
      if (decides) remember(key, performance.now() + silentAfterMs);
      // Nobody is left to hear how it ends.
      answered.then(({ body }) => body.dump()).catch(() => undefined);
      throw stillSilent(server);
    });
  }

  return {
    requireAnswering(exchange, server) {
      if (silent.has(keyOf(exchange, server))) throw stillSilent(server);
    },
    async send(exchange, request) {
      const { server, method, attempt } = request;
      // Silence on discovery proves nothing: a client soon gives up on it, and an older server may ignore it.
      const decides = method === "initialize";
      const key = keyOf(exchange, server);
      const known = decides || method === "server/discover" ? silent.get(key) : undefined;
      if (known && performance.now() < known.retryAt) throw stillSilent(server);
      if (known) return briefly(key, request, decides);
      if (!decides) return attempt(exchange.flight.signal);
      const overdue = setTimeout(() => remember(key), silentAfterMs);
      const answer = await attempt(exchange.flight.signal).finally(() => clearTimeout(overdue));
      forget(key);
      return answer;
    },
  };
}
