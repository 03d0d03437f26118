// Sends a request to a configured MCP server, with its token if it is logged in. A token is kept in memory, goes only
// to the origin that it was issued for, and is renewed once when the server refuses it.
import type { Dispatcher } from "undici";
import { originOf } from "../../../core/policy/target.ts";
import type { AgentSpec } from "../../../core/protocol/agent.ts";
import type { Masks } from "../credentials/masks.ts";
import type { Exchange } from "../exchange.ts";
import type { HeaderMap } from "../headers.ts";
import { type HomeLink, withHome } from "../home.ts";
import type { Pools } from "../pools.ts";
import { Refusal } from "../refusal.ts";

interface Outgoing {
  server: string;
  method: string;
  /** With its query. */
  path: string;
  headers: HeaderMap;
  body?: Buffer | string;
  signal: AbortSignal;
}

/** Sends to the exchange's own origin and checked addresses, and leaves in it the mask for the answer. */
export type Send = (exchange: Exchange, request: Outgoing) => Promise<Dispatcher.ResponseData>;

type Token = { token: string; origin: string; until: number };

export function createSender({ link, pools, masks }: { link: HomeLink; pools: Pools; masks: Masks }): Send {
  // A new login replaces the spec, and so all that is kept here.
  const kept = new WeakMap<AgentSpec, Map<string, Token>>();

  async function tokenFor(exchange: Exchange, { server, signal }: Outgoing, rejected?: string): Promise<Token> {
    const { agent } = exchange;
    const tokens = kept.get(agent) ?? new Map<string, Token>();
    kept.set(agent, tokens);
    let token = tokens.get(server);
    if (!token || token.token === rejected || token.until <= performance.now()) {
      const given = await withHome(link, signal, (home) =>
        home.call("mcp.token", { agentId: agent.id, server, rejected }, { signal }),
      );
      if ("problem" in given) throw noToken(server, given.problem);
      token = { ...given, until: performance.now() + (given.validMs ?? Infinity) };
      tokens.set(server, token);
    }
    if (token.origin !== originOf(exchange)) throw noToken(server, `it was issued for ${token.origin}`);
    return token;
  }

  return async (exchange, request) => {
    const { server, method, path, body, signal } = request;
    // MCP has no use for a range, and a piece of an answer could hold a piece of the token.
    const { "content-length": _length, range: _range, ...headers } = request.headers;
    function attempt(token?: Token): Promise<Dispatcher.ResponseData> {
      if (token) {
        headers.authorization = `Bearer ${token.token}`;
        masks.note(exchange, [token.token], Date.now() + token.until - performance.now());
        exchange.mask = masks.of(exchange.agent, exchange);
        exchange.flight.record.credential = `the login to ${server}`;
      }
      headers["accept-encoding"] = "identity";
      exchange.sent = true;
      return pools.poolFor(exchange).request({ method, path, headers, body, signal });
    }
    if (!exchange.agent.logins?.includes(server)) return attempt();
    const token = await tokenFor(exchange, request);
    const answer = await attempt(token);
    if (answer.statusCode !== 401) return answer;
    await answer.body.dump();
    return attempt(await tokenFor(exchange, request, token.token));
  };
}

function noToken(server: string, problem: string): Refusal {
  const fix = "Tell the operator, and go on without its tools.";
  return new Refusal({ status: 502, code: "no_login", reason: `there is no token for ${server}: ${problem}`, fix });
}
