// A timeout for code that runs in a Durable Object. workerd keeps about 350 bytes of each cleared timeout until the
// object is evicted, which a busy one never is. So none is cleared here: a deadline is a chain of short ones that all fire.
import { backoffMs } from "../../core/backoff.ts";

/** A cancelled deadline keeps its object awake until the step ends. Most work is quick, so the steps start short. */
const STEPS = { firstMs: 10, maxMs: 250 };

/** Returns the function that cancels it. */
export function setDeadline(afterMs: number, onLate: () => void): () => void {
  let cancelled = false;
  function wait(leftMs: number, step: number): void {
    const stepMs = backoffMs(step, STEPS);
    setTimeout(
      () => {
        if (cancelled) return;
        if (leftMs > stepMs) wait(leftMs - stepMs, step + 1);
        else onLate();
      },
      Math.min(leftMs, stepMs),
    );
  }
  wait(afterMs, 1);
  return () => {
    cancelled = true;
  };
}

/** Aborts the work's signal when the time is up. */
export async function withDeadline<T>(afterMs: number, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const late = new AbortController();
  const cancel = setDeadline(afterMs, () => late.abort(new Error("it took too long to answer")));
  return work(late.signal).finally(cancel);
}
