// Requests to a configured MCP server. The proxy attaches the token of one that is logged in, and puts streamable
// HTTP in front of one that speaks only the older SSE transport. A silent one is not waited for. All others pass on untouched.

import { parseJson } from "../../../core/json.ts";
import { decide } from "../../../core/policy/decide.ts";
import { NOT_STREAMABLE } from "../../../core/protocol/mcp.ts";
import type { Masks } from "../credentials/masks.ts";
import type { Exchange, Reply, Stage } from "../exchange.ts";
import { upstreamFailed } from "../forward.ts";
import type { HomeLink } from "../home.ts";
import type { Limits } from "../limits.ts";
import { createBridges, messageSchema } from "../mcp/bridges.ts";
import { createSender } from "../mcp/sender.ts";
import { createSilences, type SendOnce } from "../mcp/silence.ts";
import { hideOthers } from "../mcp/tool-list.ts";
import type { Pools } from "../pools.ts";
import { Refusal } from "../refusal.ts";
import { maskedHeaders } from "../response.ts";
import { maskedBody } from "../upstream.ts";
import type { ReadWhole } from "../whole-body.ts";

export function serverOf({ verdict }: Pick<Exchange, "verdict">): string | undefined {
  return /^mcp:(.+)$/.exec(verdict.grant?.derivedFrom ?? "")?.[1];
}

function bridged(answer: object | undefined, status = answer ? 200 : 202): Reply {
  const headers = answer ? { "content-type": "application/json" } : {};
  const body = answer ? JSON.stringify(answer) : "";
  return { status, headers, body, verdict: "allowed", reason: "relayed to a server on the SSE transport" };
}

export function mcpStage(options: {
  link: HomeLink;
  pools: Pools;
  masks: Masks;
  limits: Limits;
  readWhole: ReadWhole;
}): Stage {
  const send = createSender(options);
  const bridges = createBridges(send);
  const silences = createSilences(options.limits);

  async function relay(exchange: Exchange, server: string): Promise<Reply> {
    const { method, path, query, flight, headers } = exchange;
    const body = exchange.body && (await options.readWhole(exchange, "relay it"));
    flight.held = false;
    const isOpening = method === "POST" && !headers["mcp-session-id"];
    const message = isOpening ? messageSchema.safeParse(parseJson(String(body))).data : undefined;
    const allows = (endpoint: string): boolean => {
      const { effect, grant } = decide(exchange.grants, { ...exchange, method: "POST", path: endpoint });
      return effect === "allow" || !grant;
    };
    if (message && bridges.knows(exchange)) return bridged(await bridges.relay(exchange, { server, message, allows }));

    const attempt: SendOnce = (signal) => send(exchange, { server, method, path: path + query, headers, body, signal });
    const answer = await silences.send(exchange, { server, method: message?.method, attempt });
    if (message && NOT_STREAMABLE.includes(answer.statusCode) && (await bridges.opens(exchange, { server, allows }))) {
      await answer.body.dump();
      return bridged(await bridges.relay(exchange, { server, message, allows }));
    }
    return {
      status: answer.statusCode,
      verdict: "allowed",
      reason: flight.record.reason,
      headers: maskedHeaders(exchange, answer.headers),
      body: maskedBody(answer, exchange.mask),
    };
  }

  return (exchange) => {
    const server = serverOf(exchange);
    if (server === undefined || exchange.websocket) return undefined;
    // A bridge has no stream of its own to open, and no session to end.
    if (exchange.method !== "POST" && bridges.knows(exchange)) return bridged(undefined, 405);
    // A client whose handshake has failed tries the older transport next.
    if (exchange.method === "GET" && !exchange.headers["mcp-session-id"]) silences.requireAnswering(exchange, server);
    const mayNeedBridge = exchange.method === "POST" && !exchange.headers["mcp-session-id"];
    const { toolFilters = [] } = exchange;
    const isFiltered = toolFilters.length > 0;
    if (!mayNeedBridge && !isFiltered && !exchange.agent.logins?.includes(server)) return undefined;
    const reply = relay(exchange, server).then((answer) => (isFiltered ? hideOthers(toolFilters, answer) : answer));
    return reply.catch((error: unknown) =>
      Promise.reject(error instanceof Refusal ? error : upstreamFailed(exchange, error, exchange.mask?.text)),
    );
  };
}
