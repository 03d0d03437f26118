// A chat's half in the Worker. It proves who sent a request, and answers yes only once the home has stored it.
import { equalInConstantTime } from "../../../core/bytes.ts";
import type { Incoming } from "../../../core/chat/incoming.ts";
import { CROWDED_STATUS, RELAY_KEY_HEADER } from "../../../core/chat/relay.ts";
import type { ChannelConfig } from "../../../core/config/types.ts";
import type { Claim } from "../../../core/hooks/scheme.ts";
import { createVerifier, isPlausible } from "../../../core/hooks/verify.ts";
import { createKeys } from "../../../core/keys.ts";
import { callsOf, type Env } from "../../env.ts";
import { secretOf } from "../../kernel/bindings.ts";
import type { MemoryShares } from "../../kernel/memory.ts";
import type { Refusal } from "../../work/intake.ts";
import type { Webhook } from "../channel.ts";
import { REFUSALS, responseOf, tooFast } from "../hooks/answers.ts";
import { discardBody, withBody } from "../hooks/body.ts";
import { isChat, SERVICES } from "./services.ts";

interface ChatRefusal extends Refusal {
  /** It is a stranger's message, and the home has room for other people's. */
  crowded: boolean;
}

export interface ChatCalls {
  /** Undefined when it is stored, or is nothing that Roost needs. */
  receive(channelId: string, incoming: Incoming): ChatRefusal | undefined;
}

declare module "../../env.ts" {
  interface ChannelCalls {
    chat: ChatCalls;
  }
}

async function isRelayed({ headers }: Request, env: Env): Promise<boolean> {
  const given = env.ROOST_SELFHOST ? headers.get(RELAY_KEY_HEADER) : null;
  return given !== null && equalInConstantTime(await createKeys(env.ROOST_MASTER_KEY).chatRelay(), given);
}

const tellService = ({ reason, retryAfterS }: ChatRefusal): Response => responseOf(tooFast(reason, retryAfterS));
const tellRelay = ({ reason, crowded }: ChatRefusal): Response =>
  new Response(reason, { status: crowded ? CROWDED_STATUS : 503 });

export function chatWebhook(channel: ChannelConfig, { memory }: { memory: MemoryShares }): Webhook | undefined {
  if (!isChat(channel)) return undefined;
  const { scheme, read } = SERVICES[channel.kind].webhook;

  async function deliver(body: string, env: Env, refuse: typeof tellService): Promise<Response> {
    const incoming = read(body);
    if (incoming instanceof Response) return incoming;
    const refusal = incoming && (await callsOf(env, channel.home, "chat").receive(channel.id, incoming));
    return refusal ? refuse(refusal) : new Response();
  }

  return async (request, env) => {
    if (await isRelayed(request, env)) return deliver(await request.text(), env, tellRelay);
    const secret = channel.secretEnv && secretOf(env, channel.secretEnv);
    const claim: Claim = scheme.claim(request.headers);
    if (!secret || !isPlausible(claim, Date.now()))
      return responseOf(REFUSALS[(await discardBody(request)) ? "too large" : "unauthorized"]);
    const { prefix = "" } = claim;
    const answer = await withBody(request, { prefix, memory }, async (signed) =>
      (await createVerifier(scheme, [secret])(claim, signed))
        ? deliver(new TextDecoder().decode(signed.subarray(prefix.length)), env, tellService)
        : "unauthorized",
    );
    return typeof answer === "string" ? responseOf(REFUSALS[answer]) : answer;
  };
}
