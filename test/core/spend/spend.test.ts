// Each expected cost is worked by hand from the prices in the test, in nanos: $1 a million tokens is 1000 a token.
import { describe, expect, test } from "vitest";
import type { Model } from "../../../core/config/model.ts";
import { resolveModel } from "../../../core/config/resolve/models.ts";
import { toolsOf } from "../../../core/models/request-tools.ts";
import { mayPush } from "../../../core/policy/push.ts";
import { unpricedModels } from "../../../core/review/prices.ts";
import { stopsCutStreams } from "../../../core/spend/billed.ts";
import { costOf, worstCase } from "../../../core/spend/cost.ts";
import { demandOf, whyUnmetered } from "../../../core/spend/demand.ts";
import { endpointOf } from "../../../core/spend/endpoints.ts";
import { formatUsd } from "../../../core/spend/money.ts";
import { listPrice, tariffOf } from "../../../core/spend/prices.ts";
import { createUsageReader } from "../../../core/spend/reader.ts";
import { loaded } from "../config/support.ts";

const AT = Date.parse("2026-12-01T12:00:00Z");
const price = { input: 2, output: 10, cacheRead: 0.2, cacheWrite: 2.5 };
const priced = tariffOf(resolveModel({ id: "m", baseUrl: "https://model.test/v1", price }), AT);
const listed = (provider: string, model: string) => tariffOf(resolveModel({ id: "m", provider, model }), AT);
const sse = (...events) => events.map((e) => `data: ${typeof e === "string" ? e : JSON.stringify(e)}\r\n\r\n`).join("");

function demand(api, body: object = {}) {
  const text = JSON.stringify(body);
  return demandOf({ api, body, text, bytes: text.length });
}

function read(api, response: string | object, size = Infinity) {
  const bytes = Buffer.from(typeof response === "string" ? response : JSON.stringify(response));
  const reader = createUsageReader(api);
  for (let at = 0; at < bytes.length; at += size) reader.push(bytes.subarray(at, at + size));
  return reader.end();
}

const cost = (api, response, tariff = priced) => costOf(demand(api), read(api, response), tariff);

const anthropic = {
  input_tokens: 100,
  cache_read_input_tokens: 1000,
  cache_creation_input_tokens: 200,
  output_tokens: 50,
};
const chat = {
  prompt_tokens: 1100,
  completion_tokens: 50,
  total_tokens: 1150,
  prompt_tokens_details: { cached_tokens: 1000 },
  completion_tokens_details: { reasoning_tokens: 30 },
};
const responses = {
  input_tokens: 1100,
  output_tokens: 50,
  total_tokens: 1150,
  input_tokens_details: { cached_tokens: 1000 },
  output_tokens_details: { reasoning_tokens: 30 },
};
const google = {
  promptTokenCount: 1100,
  cachedContentTokenCount: 1000,
  candidatesTokenCount: 20,
  thoughtsTokenCount: 30,
};
const googleChunks = [
  { candidates: [{ content: { parts: [{ text: "é" }] } }], usageMetadata: { promptTokenCount: 1100 } },
  { candidates: [{ finishReason: "STOP" }], usageMetadata: google },
];
const messageStart = { type: "message_start", message: { usage: { ...anthropic, output_tokens: 1 } } };
/** 100 fresh tokens in, 1000 from the cache, and 50 out. */
const COMMON = 200_000 + 200_000 + 500_000;

const RESPONSES = [
  ["anthropic-messages", "whole", { usage: anthropic }, COMMON + 500_000],
  [
    "anthropic-messages",
    "streamed",
    sse(messageStart, {
      type: "message_delta",
      delta: { stop_reason: "end_turn" },
      usage: { input_tokens: null, output_tokens: 50 },
    }),
    COMMON + 500_000,
  ],
  ["openai-chat", "whole", { usage: chat }, COMMON],
  [
    "openai-chat",
    "streamed",
    sse({ choices: [{ delta: { content: "é" } }], usage: null }, { choices: [], usage: chat }, "[DONE]"),
    COMMON,
  ],
  ["openai-chat", "by Groq", sse({ choices: [{ finish_reason: "stop" }], x_groq: { usage: chat } }), COMMON],
  ["openai-chat", "by xAI", { usage: { ...chat, completion_tokens: 20 } }, COMMON],
  [
    "openai-chat",
    "by DeepSeek",
    { usage: { prompt_tokens: 1100, completion_tokens: 50, prompt_cache_hit_tokens: 1000 } },
    COMMON,
  ],
  ["openai-responses", "whole", { usage: responses }, COMMON],
  [
    "openai-responses",
    "streamed",
    sse(
      { type: "response.created", response: { usage: null } },
      { type: "response.incomplete", response: { usage: responses } },
    ),
    COMMON,
  ],
  ["google", "whole", googleChunks[1], COMMON],
  ["google", "streamed", sse(...googleChunks), COMMON],
  ["google", "as an array", googleChunks, COMMON],
] as const;

describe("the provider's own figures", () => {
  test.each(RESPONSES)("%s, %s, however it is cut into chunks", (api, _form, response, nanos) => {
    for (const size of [1, 2, 7, Infinity]) {
      expect(costOf(demand(api), read(api, response, size), priced)).toMatchObject({
        nanos,
        estimated: false,
        outputTokens: 50,
      });
    }
  });

  test("the table prices hour-long caches, searches, long prompts, service tiers and compaction", () => {
    const sonnet = listed("anthropic", "claude-sonnet-4-6");
    const cache_creation = { ephemeral_1h_input_tokens: 200, ephemeral_5m_input_tokens: 0 };
    const usage = { ...anthropic, cache_creation, server_tool_use: { web_search_requests: 1 } };
    expect(cost("anthropic-messages", { usage }, sonnet).nanos).toBe(
      300_000 + 300_000 + 1_200_000 + 750_000 + 10_000_000,
    );
    const iterations = [
      { type: "compaction", input_tokens: 1000, output_tokens: 10 },
      { type: "message", ...anthropic },
    ];
    expect(cost("anthropic-messages", { usage: { ...anthropic, iterations } }).nanos).toBe(
      COMMON + 500_000 + 2_100_000,
    );
    const gpt = listed("openai", "gpt-5.4");
    const tokens = (input_tokens) => ({ usage: { input_tokens, output_tokens: 0 } });
    expect(cost("openai-responses", tokens(1000), gpt).nanos).toBe(2_500_000);
    expect(cost("openai-responses", { ...tokens(1000), service_tier: "priority" }, gpt).nanos).toBe(5_000_000);
    expect(cost("openai-responses", tokens(300_000), gpt).nanos).toBe(1_500_000_000);
  });

  test("the file's price stands above the table's, and a gateway's name earns none", () => {
    const model = resolveModel({ id: "gpt-5.4", provider: "openai" });
    expect(listPrice(model, AT)).toEqual({ input: 2.5, output: 15 });
    expect(listPrice({ ...model, price }, AT)).toEqual({ input: 2, output: 10 });
    expect(listed("openai", "made-up")).toBeUndefined();
    expect(tariffOf({ ...model, provider: "my-openai", baseUrl: "https://gateway.test/v1" }, AT)).toBeUndefined();
  });
});

test("`roost check` says when an agent with a cap has a model with no price", () => {
  const source = `models:
  - { id: known, provider: openai, model: gpt-5.4 }
  - { id: odd, provider: openai }
agents:
  - { id: a, limitUsd: 1, fallback: [odd] }
  - { id: b, model: odd }
  - { id: c, limitUsd: 1 }
  - { id: d, model: odd, limitUsd: none }
  - { id: e, model: odd, limitUsd: none, eventLimitUsd: 1 }
  - { id: f, model: odd, limitUsd: none }
email: { address: agents@example.com, senders: [{ address: "*", agents: [f] }] }`;
  expect(unpricedModels(loaded(source), AT)).toMatchObject([
    { line: 5, message: expect.stringMatching(/model "odd".*fallback will be skipped/) },
    { line: 6, message: expect.stringMatching(/events will wait.*`price.*`limitUsd: none`/) },
    { line: 9, message: expect.stringContaining("remove `eventLimitUsd`") },
    { line: 10, message: expect.stringContaining("senders who have a cap") },
  ]);
});

describe("promise 8: without the provider's final figures", () => {
  const body = { max_tokens: 1000, messages: "x".repeat(267) };
  const request = demand("anthropic-messages", body);
  const text = { type: "content_block_delta", delta: { type: "text_delta", text: "x".repeat(300) } };
  /** 300 bytes and 1000 more, written to the cache. */
  const MOST_INPUT = 1300 * 2500;

  test.each([
    ["before its headers", ""],
    ["in a stream", sse(text)],
    ["in an answer that is not streamed", '{"content":[{"te'],
  ])("a request that is cut %s costs all that was reserved", (_where, response) => {
    const { nanos, estimated } = costOf(request, read("anthropic-messages", response), priced);
    expect([nanos, estimated]).toEqual([MOST_INPUT + 10_000_000, true]);
    expect(nanos).toBe(worstCase(request, priced));
  });

  test("a stream that its provider has stopped is charged by its time, and not the whole output limit", () => {
    const long = demand("anthropic-messages", { ...body, max_tokens: 64_000 });
    const reading = read("anthropic-messages", sse(messageStart, text));
    const after = (stoppedAfterMs) => costOf(long, { ...reading, stoppedAfterMs }, priced).outputTokens;
    expect([0, 5000, 600_000, undefined].map(after)).toEqual([3000, 4500, 64_000, 64_000]);
  });

  test("only a provider that is known to stop, and is reached directly, is taken to stop a cut stream", () => {
    const models = [
      { provider: "anthropic" },
      { provider: "google" },
      { provider: "openai", baseUrl: "https://gateway.test/v1" },
    ];
    expect(models.map((model) => stopsCutStreams(resolveModel({ id: "m", ...model })))).toEqual([true, false, false]);
  });

  test("the input that was reported stands, unless the provider's own tools can have added to it", () => {
    const reading = read("anthropic-messages", sse(messageStart, text));
    const withImage = demand("anthropic-messages", { ...body, messages: [{ type: "image" }] });
    for (const each of [request, withImage]) expect(costOf(each, reading, priced).nanos).toBe(900_000 + 10_000_000);
    const searching = demand("anthropic-messages", { ...body, tools: [{ type: "web_search_20250305" }] });
    expect(costOf(searching, reading, priced).nanos).toBe(worstCase(searching, priced));
  });

  test("a running count is not the last, if text follows it", () => {
    const running = { choices: [], usage: { prompt_tokens: 100, completion_tokens: 0 } };
    const reading = read("openai-chat", sse(running, { choices: [{ delta: { content: "Half" } }] }));
    expect(costOf(demand("openai-chat", body), reading, priced).nanos).toBe(200_000 + 10_000_000);
  });

  test.each([undefined, { input_tokens: 0, output_tokens: 0 }, { input_tokens: -5, output_tokens: "many" }])(
    "a whole answer whose usage is %j costs the most that its size allows",
    (usage) => {
      const reading = read("anthropic-messages", { content: [{ text: "x".repeat(30) }], usage });
      expect(costOf(request, reading, priced)).toMatchObject({ nanos: MOST_INPUT + 900_000, estimated: true });
    },
  );
});

describe("the worst case", () => {
  test("is a token a byte at the dearest input price, and every answer at its limit", () => {
    const request = demand("openai-chat", { max_tokens: 10, max_completion_tokens: 100, n: 3 });
    expect(worstCase(request, priced)).toBe((request.requestBytes + 1000) * 2500 + 300 * 10_000);
    expect(demand("openai-chat", { max_tokens: -1 }).maxOutputTokens).toBeUndefined();
    expect(demand("google", { generation_config: { max_output_tokens: "7", candidateCount: 2 } })).toMatchObject({
      maxOutputTokens: 7,
      answers: 2,
    });
  });

  test.each([
    ["grok-4", "https://api.x.ai/v1", 128_100],
    ["x-ai/grok-4", "https://openrouter.ai/api/v1", 128_100],
    ["qwen-plus", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", 128_100],
    ["gpt-5", "https://api.openai.com/v1", 100],
  ])("covers the reasoning of %s at %s, inside its output limit or past it", (model, baseUrl, tokens) => {
    const request = { body: { max_tokens: 100 }, text: "{}", bytes: 2, model: { model, baseUrl } };
    expect(demandOf({ api: "openai-chat", ...request }).maxOutputTokens).toBe(tokens);
  });

  test.each([
    [{ previous_response_id: "resp_1" }, "stored"],
    [{ thread: { type: "continue" } }, "stored"],
    [{ cachedContent: "cachedContents/a" }, "stored"],
    [{ messages: [{ content: [{ type: "image_url" }] }] }, "media"],
    [{ tools: [{ type: "web_search" }], input: [{ type: "input_image" }] }, "expands"],
    [{ tools: [{ type: "function" }, { name: "bash" }], messages: ['{"type":"image"}'] }, "inline"],
  ])("takes the whole context for %j unless its input is inline", (body, input) => {
    const request = demand("openai-responses", body);
    expect(request.input).toBe(input);
    expect(worstCase(request, priced) > 2_500_000_000).toBe(input !== "inline");
  });

  test.each([
    { background: true },
    { models: ["a"] },
    { speed: "fast" },
    { tools: [{ model: "a" }] },
    { model: "a", MODEL: "b" },
  ])("cannot be told for %j", (body) => expect(whyUnmetered(body, toolsOf("openai-responses", body))).toBeDefined());

  const addition = (definition: object) => ({
    messages: [{ role: "system", content: [{ type: "tool_addition", tool: { type: "tool_definition", definition } }] }],
  });
  const additional = (tool: object) => ({ input: [{ type: "additional_tools", role: "developer", tools: [tool] }] });

  test.each([
    ["anthropic-messages", addition({ type: "advisor_20260301", name: "advisor", model: "claude-opus-5" }), "refused"],
    ["anthropic-messages", addition({ type: "web_search_20250305", name: "web_search" }), "expands"],
    ["anthropic-messages", addition({ name: "read", input_schema: { properties: { model: {} } } }), "inline"],
    ["openai-responses", additional({ type: "image_generation" }), "refused"],
    ["openai-responses", additional({ type: "web_search" }), "expands"],
    ["openai-responses", additional({ type: "function", name: "advisor", parameters: { model: "a" } }), "inline"],
    ["openai-chat", { tools: [{ type: "openrouter:subagent", parameters: { model: "a" } }] }, "refused"],
    ["openai-chat", { tools: [{ type: "openrouter:advisor" }] }, "refused"],
  ])("counts a tool wherever it is defined: %s %j is %s", (api, body, verdict) => {
    expect(whyUnmetered(body, toolsOf(api, body)) ? "refused" : demand(api, body).input).toBe(verdict);
  });
});

test.each([
  ["anthropic", "POST /v1/messages", "metered"],
  ["anthropic", "POST /v1/messages/count_tokens", "free"],
  ["anthropic", "POST /v1/messages/batches", undefined],
  ["openai", "POST /v1/chat/completions", "metered"],
  ["openai", "GET /v1/models", "free"],
  ["openai", "GET /v1/models/../files", undefined],
  ["openai", "GET /v1/responses/resp_1", undefined],
  ["openai", "POST /v1/images/generations", undefined],
  ["google", "POST /v1beta/models/g:streamGenerateContent", "metered"],
  ["google", "POST /v1beta/models/g:batchGenerateContent", undefined],
])("at %s, %s is %s", (provider, line, kind) => {
  const [method, path] = line.split(" ");
  const model: Model = resolveModel({ id: "m", provider });
  expect(endpointOf(model, { method, path })?.kind).toBe(kind);
});

test("sums of money are shown to the digit that matters", () => {
  expect([0, 0.5, 0.0123, 0.000_004, 1e-9, 12.345].map(formatUsd).join(" ")).toBe(
    "$0.00 $0.50 $0.0123 $0.000004 <$0.000001 $12.35",
  );
});

test.each([
  ["scout/*", "refs/heads/scout/a/b", true],
  ["scout/*", "refs/heads/scout", false],
  ["scout/*", "refs/heads/scout/../main", false],
  ["*", "refs/tags/v1", false],
  ["refs/tags/v*", "refs/tags/v1", true],
  ["a*b*a", "refs/heads/aba", true],
  ["ab*ba", "refs/heads/aba", false],
  ["main", "refs/heads/main2", false],
])("the push pattern %s and %s: %s", (pattern, ref, covered) => expect(mayPush([pattern], ref)).toBe(covered));
