import { EventEmitter } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { NOT_SENT } from "../../../core/protocol/services.ts";
import { begin, exchange, refresh } from "../../../edge/fleet/mcp/oauth.ts";
import { toolsAt } from "../../../edge/policies/mcp-health/probe-url.ts";
import { startMcpServers } from "../../support/mcp-oauth.ts";
import { BEARER, SECRET, STARS, startRig } from "./rig.ts";

test("promise 2: a key from the console goes only to its origin, whatever grant names it", async () => {
  const rig = await startRig();
  const grants = ["api", "other"].map((id) => rig.grant({ id, host: `${id}.example.test`, injection: BEARER }));
  rig.put(grants, { secrets: {}, boundSecrets: [{ name: "API_KEY", origin: rig.origin, value: SECRET }] });
  expect(await rig.curl(rig.origin.replace("api", "other"))).toContain("goes only to");
  expect(await rig.curl(rig.origin)).toBe("ok");
  expect(rig.upstream.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${SECRET}`]);
});

test("promise 8: a search key serves the home's request, and not a sandbox's own", async () => {
  const grant = { derivedFrom: "search:brave", injection: BEARER };
  const rig = await startRig({ grant, handler: (request, response) => response.end(request.headers.authorization) });
  expect(await rig.curl(rig.origin)).toContain("web_search");
  const written = [];
  const context = {
    write: async (bytes) => {
      written.push(bytes);
    },
    signal: new AbortController().signal,
  };
  const request = { method: "GET", url: rig.origin, headers: {}, secrets: { API_KEY: SECRET }, boundSecrets: [] };
  await rig.proxy.fetch({ ...request, grant: rig.grant(grant) }, context);
  expect(written.join("").split("\n")[1]).toBe(`Bearer ${STARS}`);
  await expect(rig.proxy.fetch({ ...request, grant: rig.grant({ layer: "console" }) }, context)).rejects.toThrow(
    "loopback",
  );
});

test("promise 8: the home is told whether a request of its own that failed can have reached the server", async () => {
  const rig = await startRig({ handler: (request) => request.socket.destroy() });
  const context = { write: async () => {}, signal: new AbortController().signal };
  const request = { method: "GET", url: rig.origin, headers: {}, secrets: {}, boundSecrets: [] };
  const failure = (grant: object) =>
    rig.proxy.fetch({ ...request, grant: rig.grant(grant) }, context).catch(({ message }) => message);
  expect(await failure({})).toMatch(/other side closed.*try again\.$/);
  expect(await failure({ injection: BEARER })).toMatch(new RegExp(`which is not set.*${NOT_SENT}$`));
  await rig.upstream.close();
  expect(await failure({})).toMatch(new RegExp(`ECONNREFUSED.*${NOT_SENT}$`));
});

test("a login's token is attached, masked and refreshed, and an SSE server is bridged", async () => {
  const servers = await startMcpServers();
  onTestFinished(servers.close);
  const { origin } = servers;
  expect(await toolsAt(`${origin}/mcp`, fetch)).toBeUndefined();
  expect(await toolsAt(`${origin}/sse`, fetch)).toEqual(["say"]);
  const { url, attempt } = await begin({
    url: `${origin}/mcp`,
    redirectUri: `${origin}/back`,
    state: "s",
    fetchFn: fetch,
  });
  let tokens = await exchange(attempt, new URL((await fetch(url)).url).searchParams.get("code"), fetch);
  async function call(_method, { rejected }) {
    if (rejected) tokens = await refresh(attempt, tokens.refresh_token, fetch);
    return { token: tokens.access_token, origin };
  }
  const rig = await startRig({ link: { home: () => ({ call }), events: new EventEmitter() } });
  const place = { host: "127.0.0.1", port: Number(new URL(origin).port), scheme: "http" } as const;
  const grants = ["mcp", "sse"].map((id) =>
    rig.grant({ ...place, id, pathPrefix: `/${id}`, derivedFrom: `mcp:${id}` }),
  );
  rig.put(grants, { logins: ["mcp"] });
  const message = JSON.stringify({ jsonrpc: "2.0", id: 7, method: "tools/call", params: { name: "say" } });
  const say = (path: string) =>
    rig.curl("--json", message, "-H", "accept: application/json, text/event-stream", origin + path);
  expect(await say("/mcp")).toContain("guarded, by ****");
  servers.state.access = "revoked";
  expect(await say("/mcp")).toContain("guarded, by ****");
  expect(servers.state.refreshes).toBe(1);
  expect(await refresh(attempt, "spent", fetch)).toBeUndefined();
  for (const _ of ["opening", "open"])
    expect(JSON.parse(await say("/sse"))).toMatchObject({ id: 7, result: { content: [{ text: "bridged" }] } });
});

test("an MCP server that left a handshake unanswered is not waited for, until it answers one", async () => {
  const unanswered = [];
  const rig = await startRig({
    grant: { derivedFrom: "mcp:docs" },
    limits: { silentAfterMs: 0, silentWaitMs: 100 },
    handler: (request, response) => (request.url === "/slow" ? unanswered.push(response) : response.end("ok")),
  });
  const post = (method: string, path = "/slow", signal?: AbortSignal) =>
    rig.send(path, { method: "POST", body: JSON.stringify({ id: 1, method }), signal });
  const statusOf = async (sent) => (await sent).statusCode;
  const firstTurn = new AbortController();
  const first = post("initialize", "/slow", firstTurn.signal);
  await expect.poll(() => unanswered.length).toBe(1);
  await expect.poll(() => statusOf(rig.send("/sse"))).toBe(504);
  firstTurn.abort();
  await expect(first).rejects.toThrow("aborted");

  expect(await (await post("initialize")).body.text()).toContain("the server docs does not answer");
  expect(await statusOf(post("tools/call", "/quick"))).toBe(200);
  await expect.poll(() => unanswered.length).toBe(2);
  unanswered[1].end("late");
  await expect.poll(() => statusOf(rig.send("/sse"))).toBe(200);
});
