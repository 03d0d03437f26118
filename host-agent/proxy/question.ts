// A request as a person is asked about it: all of its body, unpacked, with no secret in it.
import { createHash, randomUUID } from "node:crypto";
import { bodyText, MAX_INLINE_BODY_BYTES } from "../../core/body-text.ts";
import { carrierOf } from "../../core/github/carrier.ts";
import { type Grant, refsOf } from "../../core/policy/grant.ts";
import { authorityOf } from "../../core/policy/target.ts";
import type { HomeCalls } from "../../core/protocol/link.ts";
import type { Params } from "../../core/protocol/peer.ts";
import { sandboxKey } from "../leases.ts";
import { decoderFor } from "./encoding.ts";
import type { Exchange } from "./exchange.ts";
import type { Mask } from "./mask.ts";
import { badRequest } from "./refusal.ts";

const START_BYTES = 4096;
/** These differ from one try to the next, or say nothing of what a request does. */
const INCIDENTAL =
  /^(?:host|user-agent|accept-(?:encoding|language)|content-length|date|trace(?:parent|state)|x-request-id|idempotency-key|mcp-session-id|(?:x-stainless|sec)-.*)$/;

export interface HeldQuestion {
  params: Omit<Params<HomeCalls, "request.ask">, "waitMs">;
  /** The whole body, if `params` has only its start. */
  longBody?: Buffer;
}

/** Nobody could read a compressed body, and the server would still act on it. */
async function unpacked({ headers }: Exchange, body: Buffer, maxBytes: number): Promise<Buffer> {
  try {
    const decoder = decoderFor(headers["content-encoding"]);
    if (!decoder) return body;
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of decoder.end(body)) {
      bytes += chunk.length;
      if (bytes > maxBytes) throw new RangeError("it is too large");
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch {
    throw badRequest("a person must read this body, and the proxy cannot unpack all of it", "Send it uncompressed.");
  }
}

function credentialNameOf({ agent }: Exchange, { derivedFrom, injection }: Grant): string | undefined {
  const login = agent.logins?.find((server) => derivedFrom === `mcp:${server}`);
  return login ? `the login to ${login}` : refsOf(injection).join(", ") || undefined;
}

export async function questionOf(
  exchange: Exchange,
  { grant, body, mask, maxBytes }: { grant: Grant; body: Buffer; mask: Mask; maxBytes: number },
): Promise<HeldQuestion> {
  const { method, flight, sandbox, toolCall } = exchange;
  const url = `${exchange.scheme}://${authorityOf(exchange)}${exchange.path}${exchange.query}`;
  const headers = Object.entries(exchange.headers)
    .flatMap(([name, value]) => (INCIDENTAL.test(name) || value === "*/*" ? [] : `${name}: ${value}`))
    .sort()
    .join("\n");
  const facts = JSON.stringify([sandboxKey(sandbox), grant, exchange.websocket, method, url, headers]);
  const masking = mask.stream();
  const shown = Buffer.concat([masking.push(await unpacked(exchange, body, maxBytes)), masking.flush()]);
  const longBody = shown.length > MAX_INLINE_BODY_BYTES ? shown : undefined;
  return {
    longBody,
    params: {
      requestId: randomUUID(),
      agentId: sandbox.agentId,
      turnId: flight.record.turnId,
      fingerprint: createHash("sha256")
        .update(facts)
        .update(toolCall?.identity ?? body)
        .digest("hex"),
      grant: grant.id,
      credential: credentialNameOf(exchange, carrierOf(exchange.grants, grant, exchange) ?? grant),
      tool: toolCall?.name,
      method,
      url: mask.text(url),
      headers: mask.text(headers),
      excerpt: longBody ? bodyText(shown.subarray(0, START_BYTES), { isStart: true }) : bodyText(shown),
      bodyBytes: longBody?.length,
    },
  };
}
