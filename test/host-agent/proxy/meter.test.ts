import { once } from "node:events";
import { json, text } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { modelGrant } from "../../../core/config/derive.ts";
import { ConnectionLost } from "../../../core/protocol/peer.ts";
import { SECRET, startRig } from "./rig.ts";

const usage = { prompt_tokens: 7, completion_tokens: 3 };

async function withModel(handler = (_request, response) => response.end(JSON.stringify({ usage })), options = {}) {
  const rig = await startRig({ handler, ...options });
  const model = {
    id: "m",
    provider: "p",
    model: "small",
    api: "openai-chat",
    baseUrl: `${rig.origin}/v1`,
    keyEnv: "API_KEY",
  };
  const other = {
    ...model,
    id: "o",
    model: "other",
    keyEnv: "OTHER_KEY",
    headers: { "x-team": "blue", "anthropic-beta": "b" },
  };
  const put = (grants = []) =>
    rig.put([...grants, modelGrant(model), modelGrant(other)], {
      models: [model, other],
      secrets: { API_KEY: SECRET, OTHER_KEY: "dummy-other" },
    });
  put();
  const post = (body: object | string, path = "/v1/chat/completions", init = {}) =>
    rig.send(path, { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body), ...init });
  const settled = () =>
    (rig.journal.peek()?.entries ?? []).map(({ report }) => report).filter(({ kind }) => kind === "spend.settled");
  return { ...rig, put, post, settled };
}

test("promise 8: a request is reserved before it leaves, and settled with the provider's figures", async () => {
  const bodies: string[] = [];
  const rig = await withModel(async (request, response) => {
    bodies.push(await text(request));
    response.end(`data: ${JSON.stringify({ choices: [], usage })}\n\n`);
  });
  const admission = Promise.withResolvers();
  rig.home.answers["spend.reserve"] = () => admission.promise;
  const answer = rig.post('{"model":"large","model":"other","stream":true,"max_tokens":9}');
  const { params } = await vi.waitUntil(() => rig.home.calls[0]);
  expect(params).toMatchObject({ turnId: "turn-1", modelId: "o", demand: { maxOutputTokens: 9 } });
  expect(rig.upstream.connections).toBe(0);
  admission.resolve({ admitted: true });
  await (await answer).body.text();
  expect(bodies).toEqual(['{"model":"other","stream":true,"max_tokens":9,"stream_options":{"include_usage":true}}']);
  expect(rig.upstream.requests[0].headers.authorization).toBe("Bearer dummy-other");
  const { reservationId } = params;
  expect(await rig.audit()).toMatchObject([{ reservationId, credential: "OTHER_KEY" }]);
  expect(rig.settled()).toMatchObject([{ reservationId, reading: { usage, finished: true } }]);
});

test("promise 8: a model's key is metered under any grant, and reaches nothing that is not", async () => {
  const rig = await withModel();
  const injection = { kind: "header", name: "x-key", value: { ref: "API_KEY" } };
  rig.put([
    rig.grant({ pathPrefix: "/v1/chat", injection }),
    rig.grant({ pathPrefix: "/v1/responses" }),
    rig.grant({ pathPrefix: "/x", injection }),
  ]);
  const code = async (...args) => (await (await rig.post(...args)).body.json()).code;
  expect(await code({ model: "small" })).toBeUndefined();
  expect(await code({ model: "small" }, "/v1/responses")).toBeUndefined();
  expect(await (await rig.send("/v1/models")).body.json()).toEqual({ usage });
  expect(await code({ model: "large" })).toBe("unknown_model");
  expect(await code({ model: ["small"] })).toBe("unknown_model");
  expect(await code("not json")).toBe("bad_request");
  expect(await code({ model: "small", background: true })).toBe("not_metered");
  for (const path of ["/x", "/v1/embeddings", "/v1/chat/completions?model=large"])
    expect(await code({ model: "small" }, path)).toBe("not_metered");
  expect(rig.upstream.requests).toHaveLength(3);
  expect(rig.home.calls).toHaveLength(2);
});

test.each([
  ["allowed", { choices: [], usage }],
  ["failed", { choices: [{ delta: { content: "Half" } }] }],
])("a client that hangs up is audited as %s, by whether the answer was whole", async (verdict, event) => {
  const rig = await withModel((_request, response) => response.write(`data: ${JSON.stringify(event)}\n\n`));
  const { body } = await rig.post({ model: "small", stream: true });
  await once(body, "data");
  body.on("error", () => undefined).destroy();
  expect(await rig.audit()).toMatchObject([{ verdict, status: 200 }]);
});

test("a model's headers replace the client's, and go with that model alone", async () => {
  const rig = await withModel();
  await (
    await rig.post({ model: "other" }, undefined, { headers: { "X-Team": "red", "anthropic-beta": "a" } })
  ).body.dump();
  await (await rig.post({ model: "small" })).body.dump();
  expect(rig.upstream.requests.map(({ headers }) => headers["x-team"])).toEqual(["blue", undefined]);
  expect(rig.upstream.requests[0].headers["anthropic-beta"]).toBe("a,b");
});

test("a 404 is the model's trouble only at the endpoint that its turns use", async () => {
  const rig = await withModel((_request, response) => response.writeHead(404).end("Not Found"));
  const troubles = () => rig.journal.peek().entries.flatMap(({ report }) => report.trouble?.kind ?? []);
  await (await rig.post({ model: "small" }, "/v1/responses")).body.dump();
  await (await rig.post({ model: "small" })).body.dump();
  await rig.audit();
  expect(troubles()).toEqual(["no_model"]);
});

test("a model's WebSocket is refused with 426, so that its client falls back", async () => {
  const rig = await withModel();
  const upgrade = ["--http1.1", "-i", "-H", "Connection: Upgrade", "-H", "Upgrade: websocket"];
  expect(await rig.curl(...upgrade, `${rig.origin}/v1/responses`)).toMatch(/^HTTP\/1.1 426/);
  expect(rig.upstream.connections).toBe(0);
});

test("at the cap the answer is a 402 that is not to be retried", async () => {
  const rig = await withModel();
  rig.home.answers["spend.reserve"] = () => ({
    admitted: false,
    code: "cap_reached",
    reason: "it is spent",
    fix: "Stop.",
  });
  const { statusCode, headers } = await rig.post({ model: "small" });
  expect([statusCode, headers["x-should-retry"], rig.upstream.connections]).toEqual([402, "false", 0]);
});

test("it waits while the link is down, and asks again for the same reservation", async () => {
  const rig = await withModel();
  rig.home.answers["spend.reserve"] = () => {
    rig.home.down();
    throw new ConnectionLost("cut");
  };
  const answer = rig.post({ model: "small" });
  await vi.waitUntil(() => rig.home.calls[0]);
  expect(rig.upstream.connections).toBe(0);
  rig.home.answers["spend.reserve"] = () => ({ admitted: true });
  rig.home.up();
  expect((await answer).statusCode).toBe(200);
  expect(rig.home.calls[1].params).toEqual(rig.home.calls[0].params);
});

test("a provider's refusal costs nothing, and a hang-up is settled with what was seen", async () => {
  const rig = await withModel(async (request, response) => {
    if ((await json(request)).stream) response.write('data: {"choices":[{"delta":{"content":"abc"}}]}\n\n');
    else response.writeHead(429).end("{}");
  });
  await (await rig.post({ model: "small" })).body.text();
  const { body } = await rig.post({ model: "small", stream: true });
  await once(body, "data");
  body.on("error", () => undefined).destroy();
  await expect
    .poll(() => rig.settled().map(({ reading }) => reading))
    .toMatchObject([undefined, { finished: false, outputChars: 3 }]);
  expect(rig.settled()[1].reading.stoppedAfterMs).toBeUndefined();
});

test("a provider that reports an error in mid-answer has stopped writing", async () => {
  const events = ['{"choices":[{"delta":{"content":"abc"}}]}', '{"error":{"message":"overloaded"}}'];
  const rig = await withModel((_request, response) => response.end(events.map((e) => `data: ${e}\n\n`).join("")));
  await (await rig.post({ model: "small", stream: true })).body.text();
  await expect
    .poll(() => rig.settled().map(({ reading }) => reading))
    .toMatchObject([{ finished: false, stoppedAfterMs: expect.any(Number) }]);
});

const overloaded = 'data: {"error":{"message":"overloaded"}}\n\n';
const event = (data: object) => `data: ${JSON.stringify(data)}\n\n`;
const unknown = { finished: false };

test.each([
  ["drops the connection before its headers", (response) => response.destroy(), unknown],
  ["answers 504", (response) => response.writeHead(504).end(), unknown],
  ["answers 524", (response) => response.writeHead(524).end(), unknown],
  ["answers 503", (response) => response.writeHead(503).end(), undefined],
  ["fails at the start of a stream", (response) => response.end(overloaded), undefined],
  [
    "fails after counting the input",
    (response) => response.end(event({ choices: [{ delta: {} }], usage }) + overloaded),
    { finished: true, usage },
  ],
  [
    "fails in the middle of an answer",
    (response) => response.end(event({ choices: [{ delta: { content: "Half" } }] }) + overloaded),
    unknown,
  ],
])("promise 8: a request is free only if it was refused, when the provider %s", async (_how, answer, reading) => {
  const rig = await withModel((request, response) => text(request).then(() => answer(response)));
  await (await rig.post({ model: "small", stream: true })).body.dump();
  await expect.poll(() => rig.settled().map((report) => report.reading)).toMatchObject([reading]);
});

test("a body too large to hold is refused, and frees its share", async () => {
  const rig = await withModel(undefined, { limits: { wholeBodyBytes: 100, heldBytes: 250 } });
  for (let round = 0; round < 3; round++) {
    const { statusCode, body } = await rig.post({ model: "small", messages: "x".repeat(100) });
    await body.dump();
    expect(statusCode).toBe(413);
  }
});

test("a full journal keeps the records that carried a credential, and counts the others", async () => {
  const rig = await startRig({ limits: { journalBytes: 1000 } });
  rig.put([rig.grant(), rig.grant({ pathPrefix: "/keyed", injection: { kind: "bearer", token: { ref: "API_KEY" } } })]);
  rig.journal.append({ kind: "turn.output", turnId: "t", output: { type: "text", text: "x".repeat(500) } });
  for (const path of ["/a", "/keyed", "/b"]) await (await rig.send(path)).body.dump();
  expect(await rig.audit()).toMatchObject([{ path: "/keyed" }]);
  expect(rig.journal.peek().entries.at(-1).report).toMatchObject({ kind: "audit.dropped", count: 2 });
});

test("a provider's trouble is reported, and so is its end, but not a bad request", async () => {
  const answers = [
    [400, "too long"],
    [429, ""],
    [400, "API_KEY_INVALID"],
    [429, "insufficient_quota"],
    [200, "{}"],
    [200, "{}"],
  ];
  const rig = await withModel((_request, response) => {
    const [status, body] = answers.shift();
    response.writeHead(status, { "retry-after": "30" }).end(body);
  });
  while (answers.length > 0) await (await rig.post({ model: "small" })).body.dump();
  rig.policy.put([{ ...rig.policy.agent("scout"), secrets: {} }]);
  await (await rig.post({ model: "small" })).body.dump();
  await rig.audit();
  const reports = rig.journal.peek().entries.flatMap(({ report }) => (report.kind === "model.answered" ? report : []));
  expect(reports.map(({ trouble }) => trouble)).toEqual([
    { kind: "busy", status: 429, retryAfterMs: 30_000 },
    { kind: "rejected_key", status: 400 },
    { kind: "no_credit", status: 429 },
    undefined,
    { kind: "missing_key" },
  ]);
});
