// Finds the provider's own usage figures in a response, streamed or not. It keeps one event at a time
// of a stream, and never throws: what it cannot read is left to the estimate.
import { createParser } from "eventsource-parser";
import type { ModelApi } from "../config/model.ts";
import { isRecord, type Json, objectOf, objectsOf, parseJson, textOf } from "../json.ts";
import type { UsageReading } from "../protocol/spend.ts";

const MAX_HELD_CHARS = 32 * 1024 * 1024;
const MAX_USAGE_CHARS = 128 * 1024;
const MAX_DEPTH = 12;
const TEXT_MEMBERS = /^(?:text|content|delta|thinking|partial_json|arguments|reasoning|reasoning_content|refusal)$/;

interface Sighting {
  usage: unknown;
  finished: boolean;
  serviceTier?: unknown;
  searches?: number;
  /** False for an event that only repeats earlier text. */
  fresh?: boolean;
}

/** Each is given one event of a stream, or a whole response. */
const SIGHTINGS: Record<ModelApi, (event: Json) => Sighting> = {
  "anthropic-messages": (event) => ({
    usage: event.usage ?? objectOf(event.message).usage,
    finished: Boolean(objectOf(event.delta).stop_reason) || event.type === "message_stop",
  }),
  "openai-chat"(event) {
    const usage = event.usage ?? objectOf(event.x_groq).usage;
    // Some servers send a running count with every chunk.
    const finished = isRecord(usage) && objectsOf(event.choices).every((choice) => choice.finish_reason);
    return { usage, finished, serviceTier: event.service_tier };
  },
  "openai-responses"(event) {
    const response = objectOf(event.response ?? event);
    return {
      usage: response.usage,
      finished: /^response\.(?:completed|incomplete|failed)$/.test(textOf(event.type)),
      serviceTier: response.service_tier,
      searches: objectsOf(response.output).filter((item) => item.type === "web_search_call").length,
      fresh: typeof event.type !== "string" || event.type.endsWith(".delta"),
    };
  },
  google(event) {
    const candidates = objectsOf(event.candidates);
    const queries = candidates.flatMap((candidate) => objectOf(candidate.groundingMetadata).webSearchQueries ?? []);
    const blocked = Boolean(objectOf(event.promptFeedback).blockReason);
    const finished = blocked || candidates.some((candidate) => candidate.finishReason);
    return { usage: event.usageMetadata, finished, searches: queries.length };
  },
};

function textChars(value: unknown, depth = 0): number {
  if (typeof value !== "object" || value === null || depth > MAX_DEPTH) return 0;
  let chars = 0;
  for (const [key, member] of Object.entries(value)) {
    if (typeof member !== "string") chars += textChars(member, depth + 1);
    else if (TEXT_MEMBERS.test(key)) chars += member.length;
  }
  return chars;
}

export interface UsageReader {
  push(chunk: Uint8Array): void;
  end(): UsageReading;
  /** The error that the provider sent in an answer that had begun well, if it sent one. */
  failure(): Json | undefined;
}

export function createUsageReader(api: ModelApi): UsageReader {
  const seen: UsageReading = { finished: false, outputChars: 0, searches: 0 };
  const decoder = new TextDecoder();
  let form: "events" | "json" | "unreadable" | undefined;
  let held = "";
  let eventChars = 0;
  let failure: Json | undefined;

  function see(event: Json): void {
    const { usage, finished, serviceTier, searches = 0, fresh = true } = SIGHTINGS[api](event);
    // Counts are totals so far, and a later event may leave out or null those that it does not update.
    const counts = Object.entries(objectOf(usage)).filter(([, value]) => value !== null);
    if (counts.length > 0) seen.usage = { ...seen.usage, ...Object.fromEntries(counts) };
    if (typeof serviceTier === "string") seen.serviceTier = serviceTier.slice(0, 40);
    const chars = fresh ? textChars(event) : 0;
    // A running count can look like the last one, until more text follows it.
    seen.finished = finished || (seen.finished && chars === 0);
    seen.searches = Math.max(seen.searches, searches);
    seen.outputChars += chars;
    const error = event.error ?? objectOf(event.response).error ?? (event.type === "error" && event);
    if (isRecord(error)) failure = error;
  }

  const parser = createParser({
    onEvent({ data }) {
      eventChars = 0;
      if (data === "[DONE]") seen.finished = true;
      else objectsOf(parseJson(data)).forEach(see);
    },
  });

  return {
    failure: () => failure,
    push(chunk) {
      if (form === "unreadable") return;
      const text = decoder.decode(chunk, { stream: true });
      if (form === undefined && text.trim() !== "") form = /^\s*[[{]/.test(text) ? "json" : "events";
      eventChars += text.length;
      if (eventChars > MAX_HELD_CHARS) form = "unreadable";
      else if (form === "json") held += text;
      else parser.feed(text);
    },
    end() {
      // Some servers leave out the blank line after the last event.
      if (form === "events") parser.feed("\n\n");
      const whole = form === "json" ? parseJson(held) : undefined;
      objectsOf(whole).forEach(see);
      if (isRecord(whole)) seen.finished = true;
      if (JSON.stringify(seen.usage ?? {}).length > MAX_USAGE_CHARS) seen.usage = undefined;
      return seen;
    },
  };
}
