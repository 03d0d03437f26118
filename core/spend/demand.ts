// Reads from a model request what bounds its cost. Where it is in doubt, it takes the dearer reading.
import type { Model, ModelApi } from "../config/model.ts";
import { type Json, objectOf } from "../json.ts";
import { type RequestTool, toolsOf } from "../models/request-tools.ts";
import type { Demand } from "../protocol/spend.ts";
import { tierAskedFor } from "./tiers.ts";

const MAX_OUTPUT_TOKENS = 10_000_000;
const MAX_ANSWERS = 1000;
/** What is allowed for reasoning that no limit bounds. */
const ASSUMED_REASONING_TOKENS = 128_000;

const OUTPUT_LIMITS: Record<ModelApi, string[]> = {
  "anthropic-messages": ["max_tokens"],
  "openai-chat": ["max_tokens", "max_completion_tokens"],
  "openai-responses": ["max_output_tokens"],
  google: ["maxOutputTokens", "max_output_tokens"],
};
const STORED = ["previous_response_id", "conversation", "prompt", "thread", "cachedContent", "cached_content"];
/** A quote inside a JSON string is escaped, so these match only structure. */
const MEDIA = /"type":"(?:(?:input_)?(?:image|file|audio|video)(?:_url)?|document)"|"(?:inline|file)(?:_d|D)ata":/;
const REFERENCE = /"type":"item_reference"/;

const OTHER_MODEL = "lets the provider use a model that the request does not name";
const UNMETERED: [member: string, applies: (value: unknown) => boolean, why: string][] = [
  ["background", Boolean, "has the work go on after the response, which then reports no usage"],
  ["models", Boolean, OTHER_MODEL],
  ["fallbacks", Boolean, OTHER_MODEL],
  ["preset", Boolean, OTHER_MODEL],
  ["speed", (speed) => Boolean(speed) && speed !== "standard", "is billed at a rate that Roost does not know"],
];

/** A client tool's `parameters` is its schema. OpenRouter's own tools keep their settings there. */
function usesOtherModel({ kind, name, definition }: RequestTool): boolean {
  const settings = kind === "client" ? {} : objectOf(definition.parameters);
  const namesModel = Object.entries({ ...settings, ...definition }).some(
    ([key, value]) => /(?:^|_)models?$/i.test(key) && value,
  );
  return namesModel || (kind !== "client" && /image_?generation|advisor/i.test(name));
}

/** Why the cost of this request could not be told, if it could not. `tools` are all that it defines. */
export function whyUnmetered(body: Json, tools: RequestTool[]): string | undefined {
  const tool = tools.find(usesOtherModel);
  if (tool) return `the tool \`${tool.name.slice(0, 40)}\` ${OTHER_MODEL}`;
  const found = UNMETERED.find(([member, applies]) => applies(body[member]));
  if (found) return `\`${found[0]}\` ${found[2]}`;
  // Servers written in Go match a member's name whatever its case.
  const twin = Object.keys(body).find((key) => key !== foldCase(key) && foldCase(key) in body);
  return twin && `\`${twin.slice(0, 40)}\` repeats another member in a different case`;
}

const foldCase = (key: string): string => key.toUpperCase().toLowerCase();

function largest(configs: Json[], members: string[], most: number): number | undefined {
  const values = configs
    .flatMap((config) => members.flatMap((member) => config[member] ?? []))
    .map((value) => (typeof value === "object" ? 0 : Number(value)));
  // Some servers read zero or less as no limit.
  if (values.length === 0 || !values.every((value) => value > 0)) return undefined;
  return Math.min(most, Math.ceil(Math.max(...values)));
}

function inputOf(body: Json, text: string, tools: RequestTool[]): Demand["input"] {
  if (STORED.some((member) => body[member]) || REFERENCE.test(text)) return "stored";
  if (tools.some(({ kind }) => kind !== "client")) return "expands";
  return MEDIA.test(text) ? "media" : "inline";
}

type Served = Pick<Model, "model" | "baseUrl">;

/** At xAI, by whatever router, and at Alibaba Cloud, a request's output limit may bound only the visible answer. */
const reasonsPastLimit = ({ model, baseUrl }: Served): boolean =>
  /\bgrok/i.test(model) || new URL(baseUrl).hostname.endsWith(".aliyuncs.com");

/** `text` is `body` as JSON.stringify writes it. */
export function demandOf(request: {
  api: ModelApi;
  body: Json;
  text: string;
  bytes: number;
  tools?: RequestTool[];
  model?: Served;
}): Demand {
  const { api, body, text, bytes, model, tools = toolsOf(api, body) } = request;
  const configs = api === "google" ? [objectOf(body.generationConfig), objectOf(body.generation_config)] : [body];
  const limit = largest(configs, OUTPUT_LIMITS[api], MAX_OUTPUT_TOKENS);
  const reasoning = model && reasonsPastLimit(model) ? ASSUMED_REASONING_TOKENS : 0;
  return {
    api,
    requestBytes: bytes,
    input: inputOf(body, text, tools),
    maxOutputTokens: limit && limit + reasoning,
    answers: largest(configs, ["n", "candidateCount", "candidate_count"], MAX_ANSWERS) ?? 1,
    serviceTier: tierAskedFor(body),
  };
}
