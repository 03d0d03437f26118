// Has the home reserve a model request's cost before it leaves, and journals what was seen of it afterwards.
// Whatever the home may have reserved is settled, by this host-agent or as an orphan of the next.
import { randomUUID } from "node:crypto";
import type { Demand, UsageReading } from "../../core/protocol/spend.ts";
import { mayBeBilled } from "../../core/spend/billed.ts";
import { createUsageReader, type UsageReader } from "../../core/spend/reader.ts";
import type { Journal } from "../journal.ts";
import { sandboxKey } from "../leases.ts";
import type { Exchange } from "./exchange.ts";
import { type HomeLink, withHome } from "./home.ts";
import { Refusal } from "./refusal.ts";
import { createModelWatch } from "./trouble.ts";

export type Reserve = (
  exchange: Exchange,
  request: { turnId: string; modelId: string; demand: Demand; stopsWhenCut: boolean },
) => Promise<void>;

export interface ReserveOptions {
  link: HomeLink;
  journal: Journal;
  /** Keeps the wait for a reservation from counting as a turn's silence, until the function is called. */
  pauseIdleClock?(turnId: string): () => void;
}

interface Ending {
  ranMs: number;
  stopsWhenCut: boolean;
}

/** A provider that fails before it has written anything has refused the request, whatever status it began with. */
function readingOf(reader: UsageReader, { ranMs, stopsWhenCut }: Ending): UsageReading | undefined {
  const reading = reader.end();
  if (!reader.failure()) return stopsWhenCut ? { ...reading, stoppedAfterMs: ranMs } : reading;
  if (reading.outputChars > 0) return { ...reading, stoppedAfterMs: ranMs };
  return reading.usage && { ...reading, finished: true };
}

export function createReserve({ link, journal, pauseIdleClock }: ReserveOptions): Reserve {
  const process = randomUUID();
  const watch = createModelWatch(journal);
  link.events.once("up", () => journal.append({ kind: "spend.restarted", process }));
  // One call at a time for each sandbox: its requests keep their order, and cannot crowd the link.
  const queues = new Map<string, Promise<unknown>>();

  function inOrder<T>(key: string, task: () => Promise<T>): Promise<T> {
    const result = (queues.get(key) ?? Promise.resolve()).then(task);
    const last: Promise<unknown> = Promise.allSettled([result]).then(
      () => queues.get(key) === last && queues.delete(key),
    );
    queues.set(key, last);
    return result;
  }

  return async (exchange, { stopsWhenCut, ...request }) => {
    const { signal, record } = exchange.flight;
    const { verdict, reason: granted } = record;
    const reservationId = randomUUID();
    const reader = createUsageReader(request.demand.api);
    let mayBeReserved = false;
    let admittedAt = 0;
    let status: number | undefined;
    const isAnswer = (): boolean => status !== undefined && status < 300;
    const unread: Buffer[] = [];
    const read = (): void => unread.splice(0).forEach(reader.push);

    exchange.observers.push({
      head(answered) {
        status = answered;
      },
      data(chunk) {
        // Read once it has been passed on, so that the meter does not delay it.
        if (isAnswer() && unread.push(chunk) === 1) setImmediate(read);
      },
      end() {
        read();
        if (!mayBeReserved) return;
        const isBilled = exchange.sent && (status === undefined || mayBeBilled(status));
        const ending = { ranMs: Math.round(performance.now() - admittedAt), stopsWhenCut };
        const reading = isBilled ? readingOf(reader, ending) : undefined;
        journal.append({ kind: "spend.settled", reservationId, reading });
        // SDKs hang up once they have read the last event, without waiting for the stream to close.
        if (reading?.finished && signal.reason instanceof Refusal && signal.reason.details.code === "cut_off")
          Object.assign(record, { verdict, reason: granted });
      },
    });

    const resume = pauseIdleClock?.(request.turnId);
    const answer = await inOrder(sandboxKey(exchange.sandbox), () =>
      withHome(link, signal, (home) => {
        signal.throwIfAborted();
        mayBeReserved = true;
        return home.call("spend.reserve", { ...request, reservationId, process }, { signal });
      }),
    ).finally(resume);
    if (!answer.admitted) {
      const { code, reason, fix } = answer;
      // Anthropic's and OpenAI's SDKs obey this header, and retry neither status in any case.
      const headers = { "x-should-retry": "false" };
      throw new Refusal({ status: code === "cap_reached" ? 402 : 403, code, reason, fix, headers });
    }
    admittedAt = performance.now();
    record.reservationId = reservationId;
    watch(exchange, request, reader);
  };
}
