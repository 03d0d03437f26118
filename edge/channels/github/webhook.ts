// The channel's half in the Worker. A delivery reaches a home only if its signature holds and it tells of a happening.
import type { ChannelConfig, PlaneConfig } from "../../../core/config/types.ts";
import { type Happening, readHappening } from "../../../core/github/happenings.ts";
import { github } from "../../../core/hooks/signatures/github.ts";
import { createVerifier } from "../../../core/hooks/verify.ts";
import { parseJson } from "../../../core/json.ts";
import { eventPathsOf, eventValues } from "../../../core/policy/event-values.ts";
import { callsOf } from "../../env.ts";
import { secretOf } from "../../kernel/bindings.ts";
import type { MemoryShares } from "../../kernel/memory.ts";
import type { Webhook } from "../channel.ts";
import { REFUSALS, responseOf, tooFast } from "../hooks/answers.ts";
import { withBody } from "../hooks/body.ts";
import type { HappeningOutcome } from "./accept.ts";

export interface GithubCalls {
  receive(channelId: string, happening: Happening): Promise<HappeningOutcome>;
}

declare module "../../env.ts" {
  interface ChannelCalls {
    github: GithubCalls;
  }
}

/** `eventPaths` are the fields of a payload that the home's grants are bound to. */
export function happeningIn(
  delivery: { event: string; id: string; text: string },
  eventPaths: string[],
): Happening | undefined {
  const { event, id, text } = delivery;
  const happening = readHappening({ event, id, json: parseJson(text) });
  return happening && { ...happening, values: eventValues(eventPaths, new TextEncoder().encode(text)) };
}

/** A webhook that is added by hand sends a form unless it is told otherwise. */
function payloadOf(body: Uint8Array, headers: Headers): string {
  const text = new TextDecoder().decode(body);
  const isForm = headers.get("content-type")?.startsWith("application/x-www-form-urlencoded");
  return isForm ? (new URLSearchParams(text).get("payload") ?? "") : text;
}

export function githubWebhook(
  channel: ChannelConfig,
  { config, memory }: { config: PlaneConfig; memory: MemoryShares },
): Webhook | undefined {
  if (channel.kind !== "github") return undefined;
  const eventPaths = config.homes.filter(({ id }) => id === channel.home).flatMap(eventPathsOf);

  return async (request, env) => {
    const { headers } = request;
    const secret = secretOf(env, channel.secretEnv);
    const verify = createVerifier(github, secret ? [secret] : []);
    const read = await withBody(request, { prefix: "", memory }, async (body) => {
      if (!(await verify(github.claim(headers), body))) return "unauthorized";
      const event = headers.get("x-github-event") ?? "";
      const id = headers.get("x-github-delivery") ?? "";
      return happeningIn({ event, id, text: payloadOf(body, headers) }, eventPaths);
    });
    if (typeof read === "string") return responseOf(REFUSALS[read]);
    if (!read) return Response.json({ status: "ignored", reason: "the channel does not act on this kind of event" });

    const outcome = await callsOf(env, channel.home, "github").receive(channel.id, read);
    if (outcome.status === "refused") return responseOf(tooFast(outcome.reason, outcome.retryAfterS));
    return Response.json(outcome, { status: outcome.status === "accepted" ? 202 : 200 });
  };
}
