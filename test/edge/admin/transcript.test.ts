import { expect, test, vi } from "vitest";
import { followTranscript } from "../../../console/shared/live-transcript.ts";
import { api } from "../../../core/api/index.ts";
import type { TurnStart } from "../../../core/protocol/turn.ts";
import { scaled } from "../../support/seeded.ts";
import { BASIC, BASIC_IN_ONE_CONVERSATION, startEdge } from "../support.ts";

test("a transcript has each turn's messages with source and trust, its text, tool calls and answer", async () => {
  const edge = await startEdge(BASIC_IN_ONE_CONVERSATION);
  const host = await edge.host();
  await edge.hook("deploys", "v2 is out");
  const turn = await host.nextTurn();
  const outputs = [
    { type: "text", text: "Let me " },
    { type: "text", text: "look." },
    { type: "tool", callId: "a", name: "bash", input: "ls" },
    { type: "tool", callId: "b", name: "bash", input: "pwd" },
    { type: "toolResult", callId: "a", output: "soul.md", failed: false },
  ];
  const [first, ...rest] = outputs.map((output) => ({ kind: "turn.output", turnId: turn.turnId, output }));
  await host.report(first);
  await edge.inHome((home) =>
    home.log.write({ kind: "test", agentId: "scout", turnId: turn.turnId, message: "aside" }),
  );
  await host.report(...rest);
  await edge.call(api.wake, { agent: "scout", text: "and then?" });
  expect(await edge.call(api.readTranscript, { agent: "scout" })).toMatchObject({
    queued: [{ source: "operator", trust: "operator", body: "and then?" }],
    items: [
      {
        state: "open",
        messages: [{ source: "hook:deploys", trust: "public", body: "v2 is out" }],
        steps: [
          { text: "Let me look." },
          { entry: { message: "aside" } },
          { input: "ls", result: { output: "soul.md" } },
          { input: "pwd" },
        ],
      },
    ],
  });

  await host.answer(turn, "Deployed.");
  await host.nextTurn();
  expect(await edge.call(api.readTurn, { turn: turn.turnId })).toMatchObject({
    state: "answered",
    answer: "Deployed.",
  });
  const own = await edge.call(api.readTranscript, { agent: "scout", conversation: "operator" });
  expect(own).toMatchObject({ queued: [], items: [{ messages: [{ body: "and then?" }] }] });
  await expect(edge.call(api.readTranscript, { agent: "nobody" })).rejects.toMatchObject({ status: 404 });
});

test("in a long transcript a page reads a few rows, and the pages hold every turn once", async () => {
  const copies = scaled(5000);
  const edge = await startEdge();
  const host = await edge.host();
  await edge.call(api.wake, { agent: "scout", text: "hello" });
  await host.answer(await host.nextTurn());
  const cursors = [];
  await edge.inHome((home, state) => {
    for (let at = 0; at < copies; at++) {
      home.db.run(
        `INSERT INTO turns (id, agent, host, conversation, isolated, state, opened_at, events, answer)
         SELECT ?, agent, host, conversation, isolated, state, opened_at, events, answer FROM turns LIMIT 1`,
        `trn_${at}`,
      );
      const output = { type: "text", text: `answer ${at}` };
      home.log.write({ kind: "turn.output", agentId: "scout", turnId: `trn_${at}`, message: "", output });
    }
    const exec = state.storage.sql.exec.bind(state.storage.sql);
    vi.spyOn(state.storage.sql, "exec").mockImplementation((...args) => cursors[cursors.push(exec(...args)) - 1]);
  });
  for (const query of [{}, { cursor: "100" }, { conversation: "operator" }]) {
    cursors.length = 0;
    expect((await edge.call(api.readTranscript, { agent: "scout", ...query })).items).toHaveLength(20);
    const rowsRead = await edge.inHome(() => cursors.reduce((sum, cursor) => sum + cursor.rowsRead, 0));
    expect(rowsRead).toBeGreaterThan(20);
    expect(rowsRead).toBeLessThan(300);
  }
  await edge.inHome((_home, state) => state.storage.sql.exec.mockRestore());
  const turns = await edge.client.all(api.readTranscript, { home: "default", agent: "scout" });
  expect(new Set(turns.map(({ id }) => id)).size).toBe(copies + 1);
  expect(turns[0].steps).toEqual([{ type: "text", text: `answer ${copies - 1}` }]);
});

test("a console's transcript pages back, and takes each streamed piece once", async () => {
  const edge = await startEdge({ ...BASIC, turnsPerHour: 100 });
  const host = await edge.host();
  let turn: TurnStart;
  for (let at = 0; at < 25; at++) {
    if (turn) await host.answer(turn);
    await edge.call(api.wake, { agent: "scout", text: `message ${at}` });
    turn = await host.nextTurn();
  }
  const speak = (text) => host.report({ kind: "turn.output", turnId: turn.turnId, output: { type: "text", text } });
  await speak("read ");
  const onFrame = vi.fn();
  const home = { state: () => ({ id: "default" }), onFrame };
  const transcript = followTranscript({ client: edge.client, home, agent: "scout", onChange: () => undefined });
  await transcript.reload();
  expect(transcript.state().turns).toHaveLength(20);
  await Promise.all([transcript.loadOlder(), transcript.loadOlder()]);

  await speak("and streamed");
  const { items: entries } = await edge.call(api.readLog, { limit: 2 });
  await onFrame.mock.calls[0][0]({ entries, changed: [] });
  expect(transcript.state().turns.at(-1).steps).toEqual([{ type: "text", text: "read and streamed" }]);
  await transcript.reload();
  const { turns, older } = transcript.state();
  expect(turns.map(({ messages }) => messages[0].body)).toEqual(Array.from({ length: 25 }, (_, at) => `message ${at}`));
  expect(older).toBeUndefined();
});
