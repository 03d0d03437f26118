// What a model's tokens cost: by the file's price, else the provider's own quote, else the table of @pydantic/genai-prices.
// The table is bundled, and never fetched. It is large, so nothing on a host imports this.
import { calcPrice, type PriceOptions, type Usage } from "@pydantic/genai-prices";
import type { Model, Price } from "../config/model.ts";
import { directProvider, findProvider } from "../config/providers.ts";
import { countOf, type Json, objectOf } from "../json.ts";
import { toNanos } from "./money.ts";

export interface Tariff {
  /** In tokens, where the table knows it. */
  contextWindow?: number;
  /** In nanos. Throws if the counts contradict each other. */
  cost(usage: Usage, serviceTier?: string): number;
  /** In nanos: what the provider says that it charged, if it says so in its usage. */
  billed?(usage: Json): number | undefined;
}

/** Any other provider is known by its address, since a name such as `openai-gateway` says nothing of its prices. */
function inTable({ provider, baseUrl }: Model): PriceOptions {
  return findProvider(provider) ? { providerId: provider } : { providerApiUrl: baseUrl };
}

function atPrice(name: string, { input, output, cacheRead, cacheWrite }: Price): PriceOptions {
  const prices = { input_mtok: input, output_mtok: output, cache_read_mtok: cacheRead, cache_write_mtok: cacheWrite };
  const models = [{ id: name, match: { starts_with: "" }, prices }];
  return { provider: { id: "file", name: "file", api_pattern: "", models } };
}

const TICKS_PER_USD = 1e10;

const isAmount = (value: unknown): value is number => typeof value === "number" && value >= 0;

/** The providers that say what they charged. */
const BILLED: Record<string, Tariff["billed"]> = {
  // With the operator's own key there, `cost` is only its fee.
  openrouter({ cost, is_byok, cost_details }) {
    const upstream = is_byok ? countOf(objectOf(cost_details).upstream_inference_cost) : 0;
    return isAmount(cost) ? toNanos(cost + upstream) : undefined;
  },
  xai: ({ cost_in_usd_ticks: ticks }) => (isAmount(ticks) ? toNanos(ticks / TICKS_PER_USD) : undefined),
};

/** Undefined for a model with no known price. `quoted` is the price in its provider's catalogue. */
export function tariffOf(model: Model, at: number, quoted?: Price): Tariff | undefined {
  const timestamp = new Date(at);
  const listed = calcPrice({}, model.model, { ...inTable(model), timestamp });
  const price = model.price ?? quoted;
  if (!listed && !price) return undefined;
  const source = price ? atPrice(model.model, price) : inTable(model);
  return {
    contextWindow: listed?.model.context_window,
    billed: model.price ? undefined : BILLED[directProvider(model) ?? ""],
    cost(usage, serviceTier) {
      const priceContext = serviceTier === undefined ? undefined : { service_tier: serviceTier };
      return toNanos(calcPrice(usage, model.model, { ...source, timestamp, priceContext })?.total_price ?? 0);
    },
  };
}

/** USD per million tokens of a short request, for people to compare models by. */
export function listPrice(model: Model, at: number, quoted?: Price): Pick<Price, "input" | "output"> | undefined {
  const tariff = tariffOf(model, at, quoted);
  return (
    tariff && { input: tariff.cost({ input_tokens: 1000 }) / 1e6, output: tariff.cost({ output_tokens: 1000 }) / 1e6 }
  );
}
