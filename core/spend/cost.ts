// The most that a request can cost, and what it did cost. What the provider has not reported counts as the most that it
// can have been, so that a cap holds on the bill. docs/reference/metering.md states these rules.
import { extractUsage, findProvider, type Usage } from "@pydantic/genai-prices";
import type { ModelApi } from "../config/model.ts";
import { countOf, type Json, objectsOf, textOf } from "../json.ts";
import type { Demand, UsageReading } from "../protocol/spend.ts";
import type { Tariff } from "./prices.ts";

/** What a provider adds to a prompt of its own accord, such as the preamble for tools. */
const PREAMBLE_TOKENS = 1000;
const ASSUMED_CONTEXT_TOKENS = 1_000_000;
const ASSUMED_MAX_OUTPUT_TOKENS = 128_000;
const ASSUMED_SEARCHES = 20;
const MAX_CREDIBLE_TOKENS = 1e9;
/** No token is shorter than a byte, and no UTF-16 unit is longer than this in UTF-8. */
const MOST_TOKENS_PER_CHAR = 3;
/** A model may think without streaming a word, so a stream that was stopped is bounded by its time. */
const MOST_TOKENS_PER_SECOND = 300;
const SECONDS_TO_STOP = 10;
/** For a tier or a model that the provider chose unasked. OpenAI's dearest tier costs this many times its standard one. */
const UNKNOWN_PRICE_FACTOR = 6;

const DIALECTS: Record<ModelApi, { providerId: string; flavor: string; root: string }> = {
  "anthropic-messages": { providerId: "anthropic", flavor: "default", root: "usage" },
  "openai-chat": { providerId: "openai", flavor: "chat", root: "usage" },
  "openai-responses": { providerId: "openai", flavor: "responses", root: "usage" },
  google: { providerId: "google", flavor: "default", root: "usageMetadata" },
};

export interface Cost {
  nanos: number;
  /** False when it follows from the provider's own final figures. */
  estimated: boolean;
  /** Cached tokens included. */
  inputTokens: number;
  /** Of those, the ones that were read from the provider's cache. */
  cachedTokens: number;
  /** Reasoning included. */
  outputTokens: number;
}

const mostOutput = (demand: Demand): number => (demand.maxOutputTokens ?? ASSUMED_MAX_OUTPUT_TOKENS) * demand.answers;
const mayRunTools = ({ input }: Demand): boolean => input === "expands" || input === "stored";

/** No token is shorter than a byte, and none is dearer than one written to the longest-lived cache. */
function dearestUsage(demand: Demand, tariff: Tariff, outputTokens: number): Usage {
  const context = demand.input === "inline" ? 0 : (tariff.contextWindow ?? ASSUMED_CONTEXT_TOKENS);
  const input = Math.max(demand.requestBytes + PREAMBLE_TOKENS, context);
  const plain: Usage = { input_tokens: input, output_tokens: outputTokens };
  if (mayRunTools(demand)) plain.web_searches = ASSUMED_SEARCHES;
  const cached = { ...plain, cache_write_tokens: input, cache_write_1h_tokens: input };
  return tariff.cost(cached, demand.serviceTier) > tariff.cost(plain, demand.serviceTier) ? cached : plain;
}

export function worstCase(demand: Demand, tariff: Tariff): number {
  return tariff.cost(dearestUsage(demand, tariff, mostOutput(demand)), demand.serviceTier);
}

function countsOf(api: ModelApi, raw: Json): Usage {
  const { providerId, flavor, root } = DIALECTS[api];
  const provider = findProvider({ providerId });
  if (!provider) throw new Error(`the price table has no provider ${providerId}`);
  const { usage } = extractUsage(provider, { [root]: raw }, flavor);
  // xAI and Google's compatible endpoint count reasoning in the total, but not in the output.
  const uncounted = countOf(raw.total_tokens) - countOf(usage.input_tokens) - countOf(usage.output_tokens);
  if (uncounted > 0) usage.output_tokens = countOf(usage.output_tokens) + uncounted;
  // DeepSeek's name for it, and Mistral's.
  const cached = countOf(raw.prompt_cache_hit_tokens ?? raw.num_cached_tokens);
  if (cached > 0) usage.cache_read_tokens ??= cached;
  return usage;
}

/** One run of a model within a request. */
interface Pass {
  usage: Usage;
  /** Undefined when it ran on a model with no known price. */
  tariff: Tariff | undefined;
}

const tokensIn = (passes: Pass[]): number =>
  passes.reduce((total, { usage }) => total + countOf(usage.input_tokens) + countOf(usage.output_tokens), 0);

/** Anthropic's top-level figures cover at most the passes that wrote the answer, and never a compaction or an advisor. */
function passesOf(api: ModelApi, raw: Json, tariff: Tariff): Pass[] {
  const topLevel = { usage: countsOf(api, raw), tariff };
  const answering: Pass[] = [];
  const others: Pass[] = [];
  for (const entry of objectsOf(raw.iterations)) {
    const isOwn = entry.type === "message" || typeof entry.model !== "string";
    const pass = { usage: countsOf(api, entry), tariff: isOwn ? tariff : tariff.of(textOf(entry.model)) };
    (entry.type === "message" || entry.type === "fallback_message" ? answering : others).push(pass);
  }
  const [first] = answering;
  if (!first || tokensIn(answering) < tokensIn([topLevel])) return [topLevel, ...others];
  first.usage.web_searches = topLevel.usage.web_searches;
  return [...answering, ...others];
}

/** None if the figures are missing, all zero, absurd or contradictory. */
function reported(api: ModelApi, { usage, searches }: UsageReading, tariff: Tariff): Pass[] {
  if (!usage) return [];
  try {
    const passes = passesOf(api, usage, tariff);
    if (passes[0] && searches > 0) passes[0].usage.web_searches ??= searches;
    const counts = passes.flatMap((pass) => Object.values(pass.usage).map(countOf));
    if (counts.some((count) => !Number.isInteger(count) || count > MAX_CREDIBLE_TOKENS)) return [];
    for (const pass of passes) (pass.tariff ?? tariff).cost(pass.usage);
    return tokensIn(passes) > 0 ? passes : [];
  } catch {
    return [];
  }
}

function mostWritten({ finished, outputChars, stoppedAfterMs }: UsageReading, { answers }: Demand): number {
  if (finished) return outputChars * MOST_TOKENS_PER_CHAR;
  if (stoppedAfterMs === undefined) return Infinity;
  const byTime = Math.ceil(stoppedAfterMs / 1000 + SECONDS_TO_STOP) * MOST_TOKENS_PER_SECOND * answers;
  return Math.max(byTime, outputChars);
}

/** For a request without final figures. `known` has those that came before it was cut off. */
function upperBound(demand: Demand, reading: UsageReading, tariff: Tariff, known: Usage = {}): Usage {
  const output = Math.max(countOf(known.output_tokens), Math.min(mostOutput(demand), mostWritten(reading, demand)));
  // The results of a provider's own tools are input too, and come after its first count.
  if (known.input_tokens && !mayRunTools(demand)) return { ...known, output_tokens: output };
  return dearestUsage(demand, tariff, output);
}

export function costOf(demand: Demand, reading: UsageReading, tariff: Tariff): Cost {
  const [first, ...others] = reported(demand.api, reading, tariff);
  const exact = reading.finished ? first : undefined;
  const passes = [exact ?? { usage: upperBound(demand, reading, tariff, first?.usage), tariff }, ...others];
  const sum = (of: (pass: Pass) => number | undefined): number =>
    passes.reduce((total: number, pass) => total + (of(pass) ?? 0), 0);
  const tier = reading.serviceTier?.toLowerCase() ?? demand.serviceTier;
  const isPriced = (pass: Pass): boolean => pass.tariff?.knowsTier(tier) ?? false;
  const priceOf = (pass: Pass): number =>
    (pass.tariff ?? tariff).cost(pass.usage, tier) * (isPriced(pass) ? 1 : UNKNOWN_PRICE_FACTOR);
  const billed = exact && tariff.billed?.(reading.usage ?? {});
  return {
    nanos: billed ?? sum(priceOf),
    estimated: exact === undefined || (billed === undefined && !passes.every(isPriced)),
    inputTokens: sum((pass) => pass.usage.input_tokens),
    cachedTokens: sum((pass) => pass.usage.cache_read_tokens),
    outputTokens: sum((pass) => pass.usage.output_tokens),
  };
}
