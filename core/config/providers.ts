// The services that Roost knows by name. A new one is one row.
import type { Model, ModelApi } from "./model.ts";

export interface Provider {
  host: string;
  keyEnv: string;
  api: ModelApi;
  /** As that API's official SDK takes it. */
  baseUrl: string;
  /** The header that carries the bare key. Absent means a bearer token. */
  header?: string;
}

function provider(baseUrl: string, keyEnv: string, api: ModelApi, header?: string): Provider {
  return { host: new URL(baseUrl).host, keyEnv, api, baseUrl, header };
}

export const PROVIDERS: Record<string, Provider> = {
  anthropic: provider("https://api.anthropic.com", "ANTHROPIC_API_KEY", "anthropic-messages", "x-api-key"),
  openai: provider("https://api.openai.com/v1", "OPENAI_API_KEY", "openai-responses"),
  google: provider("https://generativelanguage.googleapis.com/v1beta", "GEMINI_API_KEY", "google", "x-goog-api-key"),
  deepseek: provider("https://api.deepseek.com/v1", "DEEPSEEK_API_KEY", "openai-chat"),
  groq: provider("https://api.groq.com/openai/v1", "GROQ_API_KEY", "openai-chat"),
  mistral: provider("https://api.mistral.ai/v1", "MISTRAL_API_KEY", "openai-chat"),
  openrouter: provider("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openai-chat"),
  xai: provider("https://api.x.ai/v1", "XAI_API_KEY", "openai-chat"),
};

/** Safe for a name that someone typed, such as `constructor`. */
export function findProvider(name: string | undefined): Provider | undefined {
  return name !== undefined && Object.hasOwn(PROVIDERS, name) ? PROVIDERS[name] : undefined;
}

/** Undefined behind a gateway, whose figures may be its own. */
export function directProvider({ provider, baseUrl }: Model): string | undefined {
  return findProvider(provider)?.baseUrl === baseUrl ? provider : undefined;
}

/** The one provider whose catalogue Roost takes prices from. */
export const isOpenRouter = (model: Model): boolean => directProvider(model) === "openrouter";

export const SEARCH_PROVIDER_NAMES = ["openai", "perplexity", "brave", "searxng"] as const;
export type SearchProviderName = (typeof SEARCH_PROVIDER_NAMES)[number];

export interface SearchProvider {
  /** Absent for one that the operator runs. */
  baseUrl?: string;
  keyEnv?: string;
  header?: string;
  /** The one endpoint that a search calls, below the base URL. */
  method: "GET" | "POST";
  path: string;
}

export const SEARCH_PROVIDERS: Record<SearchProviderName, SearchProvider> = {
  openai: { baseUrl: "https://api.openai.com/v1", keyEnv: "OPENAI_API_KEY", method: "POST", path: "/responses" },
  perplexity: { baseUrl: "https://api.perplexity.ai", keyEnv: "PERPLEXITY_API_KEY", method: "POST", path: "/search" },
  brave: {
    baseUrl: "https://api.search.brave.com/res/v1",
    keyEnv: "BRAVE_API_KEY",
    header: "x-subscription-token",
    method: "GET",
    path: "/web/search",
  },
  searxng: { method: "GET", path: "/search" },
};
