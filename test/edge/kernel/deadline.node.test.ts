import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { setDeadline } from "../../../edge/kernel/deadline.ts";

beforeEach(() => {
  vi.useFakeTimers();
});
afterEach(() => {
  vi.useRealTimers();
});

test.each([1, 10, 11, 250, 251, 60_000])("a deadline of %i ms is met once, and no sooner", (ms) => {
  const onLate = vi.fn();
  setDeadline(ms, onLate);
  vi.advanceTimersByTime(ms - 1);
  expect(onLate).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1);
  expect([onLate.mock.calls.length, vi.getTimerCount()]).toEqual([1, 0]);
});

test.each([
  [0, 10],
  [30_000, 250],
])("a deadline that is cancelled after %i ms lets its one timeout run out within %i ms", (afterMs, withinMs) => {
  const onLate = vi.fn();
  const cancel = setDeadline(60_000, onLate);
  vi.advanceTimersByTime(afterMs);
  cancel();
  expect(vi.getTimerCount()).toBe(1);
  vi.advanceTimersByTime(withinMs);
  expect([onLate.mock.calls.length, vi.getTimerCount()]).toEqual([0, 0]);
});
