// Costs are in nanos: $1 a million tokens is 1000 a token.
import { findProvider } from "@pydantic/genai-prices";
import { describe, expect, test } from "vitest";
import { FIRST_MODELS } from "../../../console/plane/starter.ts";
import { PROVIDERS } from "../../../core/config/providers.ts";
import { resolveModel } from "../../../core/config/resolve/models.ts";
import { SCRIPTED_URL } from "../../../core/config/scripted.ts";
import { withKnownLimits } from "../../../core/models/known-limits.ts";
import catalogue from "../../../core/models/pi-catalogue.json" with { type: "json" };
import { costOf } from "../../../core/spend/cost.ts";
import { demandOf } from "../../../core/spend/demand.ts";
import { listPrice, tariffOf } from "../../../core/spend/prices.ts";
import { CLI_PACKAGES } from "../../../host-agent/clis/packages.ts";

const AT = Date.parse("2026-12-01T12:00:00Z");
const modelOf = (provider: string, model: string, more = {}) => resolveModel({ id: "m", provider, model, ...more });
const tariff = (provider: string, model: string, more = {}) => tariffOf(modelOf(provider, model, more), AT);
const demand = (api, body = {}) => demandOf({ api, body, text: "{}", bytes: 2 });
const reading = (usage: object, more = {}) => ({
  usage,
  finished: true,
  outputChars: 0,
  searches: 0,
  ...more,
});

describe("pi's catalogue", () => {
  test("is that of the pinned pi (scripts/pi-catalogue.ts rewrites it)", () => {
    expect(catalogue.version).toBe(CLI_PACKAGES.pi.version);
  });

  test("leaves none of its models without a price, but routers", () => {
    const unpriced = Object.keys(catalogue.models).filter((key) => !tariff(...key.split(" ")));
    expect(unpriced.filter((key) => !/^openrouter .*(?:auto|free|fusion|pareto|router)[\w-]*$/.test(key))).toEqual([]);
    expect(unpriced).toContain("openrouter openrouter/fusion");
  });

  test("prices what the table lacks, with long prompts, caches and searches", () => {
    const sol = tariff("openai", "gpt-6.2-sol");
    expect(sol.cost({ input_tokens: 1000, output_tokens: 100 })).toBe(2_000_000 + 1_000_000);
    expect(sol.cost({ input_tokens: 300_000 })).toBe(1_200_000_000);
    expect(sol.cost({ web_searches: 1 })).toBeGreaterThanOrEqual(10_000_000);
    const hour = { input_tokens: 1000, cache_write_tokens: 1000, cache_write_1h_tokens: 1000 };
    expect(tariff("anthropic", "claude-fable-5-2").cost(hour)).toBe(16_000_000);
    // It writes 0 where a cache has no price of its own.
    expect(tariff("openai", "chat-latest").cost(hour)).toBe(5_000_000);
  });

  test("gives limits that leave room for a prompt, under what the file says", () => {
    const limits = (...model) => withKnownLimits(modelOf(...model));
    expect(limits("groq", "openai/gpt-oss-120b")).toMatchObject({ contextWindow: 131_072, images: false });
    expect(limits("mistral", "mistral-medium-latest").maxOutputTokens).toBe(65_536);
    expect(limits("openai", "gpt-4o", { contextWindow: 8000 })).toMatchObject({ maxOutputTokens: 2000, images: true });
    expect(limits("openai", "gpt-4o", { baseUrl: "http://127.0.0.1:8000/v1" }).contextWindow).toBeUndefined();
  });

  test.each(Object.entries(FIRST_MODELS))("still lists the starter's model at %s, %s", (provider, model) => {
    expect(catalogue.models).toHaveProperty([`${provider} ${model}`]);
  });
});

describe("a price in the file", () => {
  test("keeps the listed proportions of long prompts, tiers and cache writes, and the fee for a search", () => {
    const gpt = tariff("openai", "gpt-5.4", { price: { input: 2, output: 12 } });
    expect(gpt.cost({ input_tokens: 1000, output_tokens: 1000 })).toBe(14_000_000);
    expect(gpt.cost({ input_tokens: 300_000, output_tokens: 1000 })).toBe(1_200_000_000 + 18_000_000);
    expect(gpt.cost({ input_tokens: 1000 }, "priority")).toBe(4_000_000);
    expect(gpt.cost({ input_tokens: 1000, cache_read_tokens: 1000 })).toBe(2_000_000);
    expect(gpt.cost({ web_searches: 2 })).toBe(20_000_000);
    const sonnet = (price) => tariff("anthropic", "claude-sonnet-4-6", { price: { input: 6, output: 30, ...price } });
    const written = { input_tokens: 1000, cache_write_tokens: 1000 };
    expect(sonnet({}).cost(written)).toBe(7_500_000);
    expect(sonnet({ cacheWrite: 5 }).cost({ ...written, cache_write_1h_tokens: 1000 })).toBe(8_000_000);
  });

  test("is what a short prompt costs, on every model of the table", () => {
    const price = { input: 3, output: 7 };
    for (const provider of Object.keys(PROVIDERS)) {
      for (const { id } of findProvider({ providerId: provider }).models)
        expect(listPrice(modelOf(provider, id, { price }), AT), `${provider} ${id}`).toEqual(price);
    }
  });
});

describe("a service tier", () => {
  test.each([
    ["openai", "gpt-5.4", {}, true],
    ["openai", "gpt-5.4", { service_tier: "auto" }, true],
    ["openai", "gpt-5.4", { service_tier: "priority" }, true],
    ["openai", "gpt-5.4", { service_tier: "ultrafast" }, false],
    ["openai", "gpt-5.4", { service_tier: "auto", Service_Tier: "ultrafast" }, false],
    ["openai", "gpt-6.2-sol", { service_tier: "priority" }, false],
    ["anthropic", "claude-sonnet-4-6", { service_tier: "standard_only" }, true],
    ["google", "gemini-3.8-flash", { serviceTier: "STANDARD" }, true],
    ["google", "gemini-3.8-flash", { serviceTier: "priority" }, false],
    ["google", "gemini-3.8-flash", { service_tier: 3 }, false],
  ])("at %s, for %s, %j has a known price: %s", (provider, model, body, known) => {
    expect(tariff(provider, model).knowsTier(demand(PROVIDERS[provider].api, body).serviceTier)).toBe(known);
  });

  test("that the provider chose unasked is charged dear, as an estimate", () => {
    const answer = reading({ input_tokens: 1000, output_tokens: 0 }, { serviceTier: "ultrafast" });
    const cost = costOf(demand("openai-responses"), answer, tariff("openai", "gpt-5.4"));
    expect(cost).toMatchObject({ nanos: 15_000_000, estimated: true });
  });
});

describe("every entry of usage.iterations is charged", () => {
  const pass = (type: string, input_tokens: number, more = {}) => ({ type, input_tokens, output_tokens: 0, ...more });
  const charge = (topLevel: number, ...iterations: object[]) => {
    const usage = { input_tokens: topLevel, output_tokens: 0, server_tool_use: { web_search_requests: 1 }, iterations };
    const cost = costOf(demand("anthropic-messages"), reading(usage), tariff("anthropic", "claude-haiku-4-5"));
    return { ...cost, nanos: cost.nanos - 10_000_000 };
  };

  test("an advisor at its own model's price", () => {
    const advisor = pass("advisor_message", 110_000, { model: "claude-opus-5" });
    expect(charge(300, pass("message", 100), advisor, pass("message", 200))).toMatchObject({
      nanos: 300_000 + 550_000_000,
      inputTokens: 110_300,
      estimated: false,
    });
  });

  test("the answer's passes once, whether or not the top-level figures hold them all", () => {
    expect(charge(100, pass("message", 100), pass("message", 200)).nanos).toBe(300_000);
    expect(charge(500, pass("message", 100), pass("a_new_kind", 200)).nanos).toBe(700_000);
  });

  test("a model with no price dear, as an estimate", () => {
    const advisor = pass("advisor_message", 1000, { model: "unheard-of" });
    expect(charge(100, advisor)).toMatchObject({ nanos: 100_000 + 6_000_000, estimated: true });
  });
});

test.each([
  ["http://127.0.0.1:11434/v1", true],
  ["http://localhost:8000/v1", true],
  ["http://[::1]:8000/v1", true],
  ["http://192.168.1.20/v1", true],
  ["http://100.100.1.2/v1", true],
  ["http://ollama:11434/v1", true],
  ["http://host.docker.internal/v1", true],
  [SCRIPTED_URL, true],
  ["https://llm.example.com/v1", false],
  ["https://10.0.0.1.example.com/v1", false],
  ["https://localhost.example.com/v1", false],
  ["https://203.0.113.9/v1", false],
])("an unknown model at %s is free: %s", (baseUrl, free) => {
  expect(listPrice(modelOf("custom", "odd", { baseUrl }), AT)).toEqual(free ? { input: 0, output: 0 } : undefined);
});

test("a known model behind a local gateway keeps its price", () => {
  const model = modelOf("openai", "gpt-5.4", { baseUrl: "http://127.0.0.1:4000/v1" });
  expect(listPrice(model, AT)).toEqual({ input: 2.5, output: 15 });
});
