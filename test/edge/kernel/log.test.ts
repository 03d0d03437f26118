// Streamed text is in memory until its message ends. Readers must not be able to tell.
import { expect, test, vi } from "vitest";
import type { LogEntry } from "../../../core/api/log.ts";
import { startEdge } from "../support.ts";

const piece = (turnId: string, text: string) =>
  ({ kind: "turn.output", agentId: "scout", turnId, message: "", output: { type: "text", text } }) as const;
const textOf = (entries: LogEntry[], turn: string) =>
  entries.flatMap(({ turnId, output }) => (turnId === turn && output ? output.text : [])).join("");

test("readers at any pace and page size get each piece of interleaved messages once, in order", async () => {
  const edge = await startEdge();
  await edge.inHome(({ log, db }) => {
    const turns = ["a", "b", "c"];
    const sent = Object.fromEntries(turns.map((turn) => [turn, ""]));
    const start = log.lastSeq();
    const readers = [
      [1, 100],
      [7, 3],
      [450, 2],
      [Infinity, 5],
    ].map(([every, limit]) => ({ every, limit, got: [] as LogEntry[] }));
    function readPage({ limit, got }: (typeof readers)[number]) {
      const page = log.read({ after: got.at(-1)?.seq ?? start, limit });
      got.push(...page);
      return page.length;
    }
    for (let step = 1; step <= 1500; step++) {
      const turn = turns[(step * step + (step >> 3)) % 3];
      if (turn !== "c" && step % 97 === 0) log.write({ kind: "tool", turnId: turn, message: "ends a message" });
      log.write(piece(turn, `${step} `));
      sent[turn] += `${step} `;
      for (const reader of readers) if (step % reader.every === 0) readPage(reader);
    }
    for (const turnId of turns) log.write({ kind: "turn.ended", turnId, message: "" });
    for (const reader of readers) {
      while (readPage(reader) > 0);
      expect(reader.got).toEqual(readers[0].got);
    }
    for (const turn of turns) {
      expect(textOf(readers[0].got, turn)).toBe(sent[turn]);
    }
    const backwards = log.read({ limit: 40 });
    for (let page = backwards; page.length > 0; backwards.unshift(...page))
      page = log.read({ before: backwards[0].seq, limit: 40 });
    expect(backwards.filter(({ seq }) => seq > start)).toEqual(readers[0].got);
    expect(db.all("SELECT seq FROM log").length).toBeLessThan(60);
  });
});

test("text that has gone quiet is stored, and the numbers of text that a crash lost are not given again", async () => {
  const edge = await startEdge();
  function stream(log, ...texts: string[]) {
    log.write({ kind: "turn.started", turnId: "a", message: "" });
    return texts.map((text) => {
      log.write(piece("a", text));
      return log.lastSeq();
    });
  }
  const kept = await edge.inHome(({ log, db }) => {
    vi.useFakeTimers({ toFake: ["setTimeout"] });
    try {
      stream(log, "kept ", "too");
      vi.advanceTimersByTime(5000);
    } finally {
      vi.useRealTimers();
    }
    return db.all("SELECT 1 FROM log WHERE entry LIKE '%kept too%'");
  });
  expect(kept).toHaveLength(1);

  const cursor = await edge.inHome(({ log }) => stream(log, "lost ", "for ", "good").at(-1));
  await edge.inHome(({ restart }) => restart("the test says so")).catch(() => undefined);
  const read = await edge.inHome(({ log }) => {
    log.write(piece("a", "next"));
    return log.read({ after: cursor, limit: 10 });
  });
  expect(textOf(read, "a")).toBe("next");
});
