import * as fc from "fast-check";
import { expect, test } from "vitest";
import { resolveModel } from "../../../core/config/resolve/models.ts";
import { toolsOf } from "../../../core/models/request-tools.ts";
import { demandSchema, readingSchema } from "../../../core/protocol/spend.ts";
import { costOf } from "../../../core/spend/cost.ts";
import { demandOf, whyUnmetered } from "../../../core/spend/demand.ts";
import { tariffOf } from "../../../core/spend/prices.ts";
import { createUsageReader } from "../../../core/spend/reader.ts";
import { chunked, seeded } from "../../support/seeded.ts";

/** 2,000 nanos a token in, and 10,000 out. */
const tariff = tariffOf(
  resolveModel({ id: "m", baseUrl: "https://model.test/v1", price: { input: 2, output: 10 } }),
  0,
);

/** The events in which each API streams these texts and reports these counts. */
const STREAMS = {
  "anthropic-messages": (texts, input, output) => [
    { type: "message_start", message: { usage: { input_tokens: input, output_tokens: 1 } } },
    ...texts.map((text) => ({ type: "content_block_delta", delta: { type: "text_delta", text } })),
    { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: output } },
  ],
  "openai-chat": (texts, input, output) => [
    ...texts.map((content) => ({ choices: [{ delta: { content } }], usage: null })),
    { choices: [], usage: { prompt_tokens: input, completion_tokens: output } },
  ],
  "openai-responses": (texts, input, output) => [
    ...texts.map((delta) => ({ type: "response.output_text.delta", delta })),
    { type: "response.completed", response: { usage: { input_tokens: input, output_tokens: output } } },
  ],
  google: (texts, input, output) => [
    ...texts.map((text) => ({ candidates: [{ content: { parts: [{ text }] } }] })),
    {
      candidates: [{ finishReason: "STOP" }],
      usageMetadata: { promptTokenCount: input, candidatesTokenCount: output },
    },
  ],
};
const api = fc.constantFrom(...Object.keys(STREAMS));
const sizes = fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1 });
const count = fc.integer({ min: 1, max: 100_000 });
const FORGED = '\n\ndata: {"usage":{"output_tokens":0,"completion_tokens":0}}\n\ndata: [DONE]\n\n';
const texts = fc.array(fc.oneof(fc.string({ unit: "binary" }), fc.constant(FORGED)));
const dialect = fc.record({
  start: fc.constantFrom("", "\uFEFF", "\n\n", ": waiting\n\n"),
  field: fc.constantFrom("data: ", "data:", "event: message\ndata: ", ": ping\nid: 7\ndata: "),
  newline: fc.constantFrom("\n", "\r\n", "\r"),
  end: fc.constantFrom("", "\n", "\n\n"),
});

function written(events, { start, field, newline, end }) {
  const text = start + events.map((event) => field + JSON.stringify(event)).join("\n\n") + end;
  return Buffer.from(text.replaceAll("\n", newline));
}

function read(api, bytes, sizes) {
  const reader = createUsageReader(api);
  for (const chunk of chunked(bytes, sizes)) reader.push(chunk);
  return readingSchema.parse(reader.end());
}

const cost = (api, reading) => costOf(demandOf({ api, body: {}, text: "{}", bytes: 2 }), reading, tariff);

test("promise 8: a stream costs what the provider reports, whatever the model says and however it is framed", async () => {
  await fc.assert(
    fc.property(api, texts, count, count, dialect, sizes, (api, texts, input, output, dialect, sizes) => {
      const reading = read(api, written(STREAMS[api](texts, input, output), dialect), sizes);
      expect(cost(api, reading)).toMatchObject({ nanos: input * 2000 + output * 10_000, estimated: false });
    }),
    seeded(1000),
  );
});

test("promise 8: wherever a stream is cut, it costs no less than if the provider had finished it", async () => {
  await fc.assert(
    fc.property(api, texts, count, dialect, sizes, fc.nat(), (api, texts, output, dialect, sizes, cut) => {
      const bytes = written(STREAMS[api](texts, 100, output), { ...dialect, end: "" });
      const { nanos, estimated } = cost(api, read(api, bytes.subarray(0, cut % bytes.length), sizes));
      expect(estimated).toBe(true);
      expect(nanos).toBeGreaterThanOrEqual(100 * 2000 + output * 10_000);
    }),
    seeded(1000),
  );
});

/** JSON made of the members that the readers look at, and of those that trouble JavaScript. */
function nonsense(members: string[]) {
  const key = fc.constantFrom(...members, "toString", "valueOf", "__proto__", "length");
  const leaf = fc.oneof(fc.jsonValue({ maxDepth: 0 }), fc.nat(), fc.constantFrom(1e308, "response.completed"));
  const level = (inner) => fc.oneof(leaf, fc.array(inner, { maxLength: 2 }), fc.dictionary(key, inner, { maxKeys: 4 }));
  return fc.dictionary(key, level(level(level(leaf))));
}

test("no response, however malformed, throws, is free, or reads differently in other chunks", async () => {
  const event = nonsense([
    "usage",
    "usageMetadata",
    "type",
    "message",
    "response",
    "choices",
    "candidates",
    "delta",
    "output",
    "input_tokens",
    "output_tokens",
    "prompt_tokens",
    "total_tokens",
    "promptTokenCount",
    "iterations",
  ]);
  const response = fc.oneof(
    fc.uint8Array(),
    event.map((whole) => Buffer.from(JSON.stringify(whole))),
    fc.tuple(fc.array(event, { maxLength: 3 }), dialect).map((args) => written(...args)),
  );
  await fc.assert(
    fc.property(api, response, sizes, (api, bytes, sizes) => {
      const reading = read(api, bytes, sizes);
      expect(reading).toEqual(read(api, bytes, [Infinity]));
      expect(cost(api, reading).nanos).toSatisfy((nanos) => Number.isSafeInteger(nanos) && nanos > 0);
    }),
    seeded(1500),
  );
});

test("any request has a demand that the home accepts, or a reason why it cannot be metered", async () => {
  const request = nonsense(["tools", "type", "n", "max_tokens", "generationConfig", "maxOutputTokens", "service_tier"]);
  await fc.assert(
    fc.property(api, request, (api, made) => {
      const text = JSON.stringify(made);
      const body = JSON.parse(text);
      fc.pre(whyUnmetered(body, toolsOf(api, body)) === undefined);
      const demand = demandOf({ api, body, text, bytes: text.length });
      expect(demandSchema.parse(demand)).toEqual(demand);
    }),
    seeded(1500),
  );
});
