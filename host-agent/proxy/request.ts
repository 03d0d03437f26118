// One request from its first line to its audit record: the stages in order, then upstream.
// Every failure aborts the flight, and the first reason is the one that the client and the audit get.
import { Http2ServerRequest } from "node:http2";
import { pipeline } from "node:stream/promises";
import type { Logger } from "pino";
import { messageOf } from "../../core/errors.ts";
import { grantsUnder } from "../../core/policy/authority.ts";
import { decide } from "../../core/policy/decide.ts";
import { authorityOf } from "../../core/policy/target.ts";
import type { Agents } from "./agents.ts";
import { type ClientRequest, hasBody, readBody } from "./body.ts";
import type { Exchange, Reply, Stage } from "./exchange.ts";
import { forward } from "./forward.ts";
import { endToEnd } from "./headers.ts";
import type { Pools } from "./pools.ts";
import { cutOff, Refusal, renderRefusal } from "./refusal.ts";
import type { ClientResponse } from "./response.ts";
import { type ConnectRoute, checkHostHeader, readUrl } from "./target.ts";
import type { Connection, Flight, Traffic } from "./traffic.ts";
import type { ClientSocket } from "./websocket.ts";

export interface IncomingRequest {
  connection: Connection;
  route: ConnectRoute | undefined;
  request: ClientRequest;
  response: ClientResponse;
  upgrade?: ClientSocket;
}

export type Serve = (incoming: IncomingRequest) => Promise<void>;

export function createServe(options: {
  traffic: Traffic;
  agents: Agents;
  stages: Stage[];
  pools: Pools;
  log: Logger;
}): Serve {
  const { traffic, agents, stages, pools, log } = options;

  async function open(incoming: IncomingRequest, flight: Flight, body: Exchange["body"]): Promise<Exchange> {
    const { connection, route, request, upgrade } = incoming;
    const { record, signal } = flight;
    const { method } = record;
    const named = request instanceof Http2ServerRequest ? request.authority : request.headers.host;
    if (route) record.host = authorityOf(route.target);
    const url = readUrl(request.url ?? "", route, named);
    const { scheme, host, port, path, query } = url;
    record.scheme = scheme;
    record.host = authorityOf(url);
    record.path = path;
    if (route?.refusal) throw route.refusal;
    checkHostHeader(named, url);
    if (request.headers.host !== named) checkHostHeader(request.headers.host, url);
    flight.admit();

    const agent = await agents.specOf(connection.sandbox, signal);
    const grants = grantsUnder(agent.grants, flight.authority);
    const headers = endToEnd(request.headers);
    headers.host = record.host;
    return {
      scheme,
      host,
      port,
      method,
      path,
      query,
      headers,
      body,
      sandbox: connection.sandbox,
      flight,
      websocket: upgrade !== undefined,
      observers: [],
      agent,
      grants,
      verdict: decide(grants, { scheme, host, port, method, path }),
      isModelRequest: false,
      gate: undefined,
      addresses: [],
      mask: undefined,
      sent: false,
    };
  }

  return async (incoming) => {
    const { response, upgrade } = incoming;
    const flight = traffic.begin(incoming.connection, incoming.request.method ?? "");
    const { signal } = flight;
    let exchange: Exchange | undefined;
    let complete = false;
    let gone = false;
    const body = !upgrade && hasBody(incoming.request) ? readBody(incoming.request, response, flight) : undefined;
    const onClose = (): void => {
      gone = true;
      // On a plain socket, a finished response may close before its exchange has been wound up.
      if (!response.writableEnded) flight.abort(cutOff("the client hung up"));
    };
    if (!upgrade) response.on("close", onClose);
    // HTTP/2 emits an error for a write to a stream that the client has reset, and `close` follows.
    response.on("error", onClose);
    signal.addEventListener("abort", () => gone || refuse(incoming, flight, signal.reason));

    try {
      exchange = await open(incoming, flight, body);
      for (const stage of stages) {
        const result = stage(exchange);
        const reply = result instanceof Promise ? await result : result;
        signal.throwIfAborted();
        if (reply) return await sendReply(reply, response, flight);
      }
      flight.held = false;
      await forward({ exchange, pool: pools.poolFor(exchange), response, upgrade });
      complete = true;
    } catch (error) {
      if (!signal.aborted) flight.abort(asRefusal(error, log));
    } finally {
      response.off("close", onClose);
      void body?.return(undefined);
      for (const observer of exchange?.observers ?? []) {
        try {
          observer.end?.(complete);
        } catch (error) {
          log.error(`an observer of the proxy failed: ${messageOf(error)}`);
        }
      }
      flight.end();
    }
  };
}

export function asRefusal(error: unknown, log: Logger): Refusal {
  if (error instanceof Refusal) return error;
  log.error({ stack: error instanceof Error ? error.stack : undefined }, `the proxy failed: ${messageOf(error)}`);
  const fix = "Ask the operator to look in the host-agent's log.";
  return new Refusal({ status: 500, code: "internal", reason: "the proxy met an error of its own", fix });
}

function refuse(
  { connection, request, response, upgrade }: IncomingRequest,
  { record }: Flight,
  refusal: Refusal,
): void {
  if (upgrade?.taken || response.writableEnded) return;
  // A response that has begun is broken off, so that it cannot be taken for whole.
  if (response.headersSent) {
    response.destroy(refusal);
    return;
  }
  if (connection.socket.destroyed || response.destroyed) return;
  const { headers, body } = renderRefusal(refusal, request.headers["user-agent"]);
  try {
    response.writeHead(refusal.status, headers);
    response.end(body);
    record.status = refusal.status;
  } catch {
    // The client has reset the stream, and the audit has the reason.
    response.destroy(refusal);
  }
}

async function sendReply(reply: Reply, response: ClientResponse, flight: Flight): Promise<void> {
  const { status, headers, body, verdict, reason } = reply;
  const { record, signal } = flight;
  Object.assign(record, { status, verdict, reason });
  response.writeHead(status, headers);
  if (typeof body === "string" || body instanceof Uint8Array) {
    record.bytesIn = Buffer.byteLength(body);
    response.end(body);
    return;
  }
  flight.held = false;
  response.flushHeaders?.();
  async function* counted(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      record.bytesIn += chunk.length;
      yield chunk;
    }
  }
  await pipeline(counted(body), response, { signal, end: false });
  response.end();
}
