// A runner that sends garbage to the host-agent's own sockets, sandboxes, turns and journal. Only Docker is stood in for.
import { mkdtempSync, rmSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import * as fc from "fast-check";
import pino from "pino";
import { expect, onTestFinished, test, vi } from "vitest";
import { createLineSplitter, MAX_FRAME_CHARS } from "../../../core/protocol/frames.ts";
import { homeCalls, hostCalls } from "../../../core/protocol/link.ts";
import { RUNNER_PROTOCOL_VERSION, RUNNER_SOCKET } from "../../../core/protocol/runner.ts";
import { openDatabase } from "../../../host-agent/database.ts";
import { createJournal } from "../../../host-agent/journal.ts";
import { createLeases } from "../../../host-agent/leases.ts";
import { createPolicy } from "../../../host-agent/policy.ts";
import { createSandbox } from "../../../host-agent/sandbox/sandbox.ts";
import { createTurns } from "../../../host-agent/turns/index.ts";
import { anyFrame, anyJson, notAFrame } from "../../support/garbage.ts";
import { scaled, seeded, timeLimit } from "../../support/seeded.ts";

const WAIT = { timeout: 25_000, interval: 5 };
const MB = 1024 ** 2;
const line = (frame: object) => `${JSON.stringify(frame)}\n`;
const result = (id: string, value: unknown) => line({ type: "result", id, value });
const answer = (id: string, text: string) => result(id, { outputs: [], outcome: { kind: "answered", answer: text } });

type OnRead = (id: string, socket: Socket) => unknown;

/** Greets and takes turns as a real one does, reconnects at once, and leaves each read to `onRead`. */
function startRunner(folder: string, onRead: OnRead): () => void {
  const hello = { protocol: RUNNER_PROTOCOL_VERSION, runnerId: crypto.randomUUID() };
  let socket: Socket;
  let stopped = false;
  function dial(): void {
    if (stopped) return;
    const own = connect(join(folder, RUNNER_SOCKET)).on("error", () => {});
    const take = ({ type, id, method }) => {
      if (method === "turn.read") onRead(id, own);
      else if (type === "call") own.write(result(id, method === "hello" ? hello : undefined));
    };
    socket = own.on("close", () => setTimeout(dial, 1));
    own.on(
      "data",
      createLineSplitter((text) => take(JSON.parse(text))),
    );
  }
  dial();
  return () => {
    stopped = true;
    socket.destroy();
  };
}

/** `ada` has an honest runner, and `mal` one that does as `misbehave` says. */
function startHost() {
  const dir = mkdtempSync(join(tmpdir(), "roost-garbage-"));
  const log = pino({ level: "silent" });
  const closer = new AbortController();
  const reads: Record<string, OnRead> = { ada: (id, socket) => socket.write(answer(id, "honest")) };
  const running = new Map<string, () => void>();
  const engine = {
    image: async () => "image",
    async start({ name, socketDir }) {
      running.set(
        name,
        startRunner(socketDir, (id, socket) => reads[name](id, socket)),
      );
      return name;
    },
    stop: async (name) => running.get(name)(),
    exitOf: async () => undefined,
  };
  const options = { engine, log, sleepAfterMs: 600_000, closing: closer.signal, pinned: () => false, onState() {} };
  const all = { ada: createSandbox(options), mal: createSandbox(options) };
  const sandboxes = {
    closing: closer.signal,
    launch: async () => ({ cli: { name: "pi", type: "pi", args: [], env: {} }, mcp: [], env: {} }),
    markUsed() {},
    hold: ({ agentId }) => all[agentId].hold(),
    wake: ({ agentId: name }) =>
      all[name].wake(() => ({ blueprint: { name, socketDir: join(dir, name), create: {} } })),
    attach: ({ agentId }) => all[agentId].attach(),
    sleep: ({ agentId }, reason) => all[agentId].sleep(reason),
  };
  const db = openDatabase(":memory:");
  const [journal, leases] = [createJournal(db), createLeases()];
  const turns = createTurns({ db, sandboxes, journal, leases, log, policy: createPolicy({}) });
  onTestFinished(async () => {
    closer.abort();
    await Promise.all(Object.values(all).map((sandbox) => sandbox.sleep("the test is over")));
    rmSync(dir, { recursive: true });
  });

  /** Runs a turn of each side by side, and resolves to what the host then has to tell its home of mal's. */
  async function misbehave(onRead: OnRead) {
    reads.mal = onRead;
    const [honest, bad] = ["ada", "mal"].map((agentId) => {
      const turnId = crypto.randomUUID();
      turns.start({ turnId, sandbox: { agentId }, sessionId: "s", prompt: "hi", idleMs: 600_000 });
      return turnId;
    });
    const reports = [];
    await vi.waitUntil(() => {
      for (let batch = journal.peek(); batch; batch = journal.peek()) {
        reports.push(...batch.entries.map(({ report }) => report));
        journal.acknowledge(batch);
      }
      return reports.filter(({ kind }) => kind === "turn.ended").length >= 2;
    }, WAIT);
    expect(reports.filter(({ turnId }) => turnId !== bad)).toEqual([
      { kind: "turn.ended", turnId: honest, outcome: { kind: "answered", answer: "honest" } },
    ]);
    expect(leases.turnOf({ agentId: "mal" })).toBeUndefined();
    return reports.filter(({ turnId }) => turnId === bad);
  }
  return { misbehave };
}

/** What a runner might wish to say, beside what it may. */
const claims = { turnId: fc.string(), sandbox: fc.constant({ agentId: "ada" }), reservationId: fc.string() };
const outcome = fc.record({
  kind: fc.constantFrom("answered", "failed", "lost", "deferred", "stopped"),
  answer: fc.string({ unit: "binary" }),
  reason: fc.string(),
  ...claims,
});
const output = fc.record({ type: fc.constant("text"), text: fc.string({ unit: "binary" }), ...claims });
const progress = fc.record(
  { outputs: fc.oneof(fc.array(output), fc.array(anyJson)), outcome, ask: anyJson, ...claims },
  { requiredKeys: ["outputs"] },
);
const frames = fc.array(anyFrame(fc.constantFrom("read", "a"), Object.keys({ ...homeCalls, ...hostCalls })));
const garbage = fc.oneof(
  fc.record({ bytes: notAFrame }),
  fc.record({ frames }),
  fc.record({ value: fc.oneof(progress, anyJson) }),
  fc.record({ value: progress }),
);

test(
  "whatever a runner sends, its own turn ends once, nothing else is reported, and others go on",
  async () => {
    const host = startHost();
    const endings = new Set<string>();
    await fc.assert(
      fc.asyncProperty(fc.array(garbage, { minLength: 1, maxLength: 3 }), async (script) => {
        const left = [...script];
        const reports = await host.misbehave((id, socket) => {
          const { bytes, frames = [], value = { outputs: [] } } = left.shift() ?? {};
          if (bytes) socket.write(Buffer.concat([bytes, Buffer.from("\n")]));
          for (const frame of frames) socket.write(line(frame.id === "read" ? { ...frame, id } : frame));
          socket.write(result(id, value));
          if (left.length === 0)
            left.push({ value: { outputs: [], outcome: { kind: "answered", answer: "at last" } } });
        });
        const { kind, outcome } = reports.pop();
        endings.add(`${kind} ${outcome.kind}`);
        expect(["answered", "failed"]).toContain(outcome.kind);
        for (const report of reports) expect(Object.keys(report.output)).toEqual(["type", "text"]);
      }),
      seeded(100),
    );
    expect([...endings].sort()).toEqual(["turn.ended answered", "turn.ended failed"]);
  },
  timeLimit(30_000),
);

test("a runner that reconnects with a new prompt each time puts only one before a person", async () => {
  let connections = 0;
  const reports = await startHost().misbehave((id, socket) => {
    const ask = { id: crypto.randomUUID(), title: "bash: ls", details: [] };
    socket.end(++connections > 10 ? answer(id, "done") : result(id, { outputs: [], ask }));
  });
  expect(reports.map(({ kind }) => kind)).toEqual(["turn.asked", "turn.ended"]);
});

test.each([
  ["a line with no end", () => "x".repeat(MB)],
  ["calls whose answers it never reads", () => line({ type: "call", id: "a", method: "x".repeat(MB), params: 0 })],
  ["chunks for a call that has none", (id) => line({ type: "chunk", id, data: "A".repeat(80_000) }).repeat(13)],
  ["results that nobody asked for", () => result(crypto.randomUUID(), "x".repeat(MB))],
])("a flood of %s leaves the host's memory bounded", async (_, megabyte) => {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  function used(): number {
    collect();
    const { heapUsed, external } = process.memoryUsage();
    return heapUsed + external;
  }
  const host = startHost();
  const before = used();
  const megabytes = scaled(100, 71);
  let [sent, most] = [0, 0];
  await host.misbehave(async (id, socket) => {
    socket.pause();
    while (sent < megabytes) {
      if (await new Promise((resolve) => socket.write(megabyte(id), resolve))) return socket.destroy();
      if (++sent % 14 === 0) most = Math.max(most, used());
    }
    socket.resume().write(`\n`.repeat(Number(socket.bytesWritten > MB)) + answer(id, "done"));
  });
  expect(sent).toBe(megabytes);
  expect(most - before).toBeLessThan(6 * MAX_FRAME_CHARS);
});
