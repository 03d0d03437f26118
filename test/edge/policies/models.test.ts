import { expect, test, vi } from "vitest";
import { api } from "../../../core/api/index.ts";
import { bytesOf } from "../../../core/bytes.ts";
import { agentSecretNames } from "../../../core/config/secrets.ts";
import { NOT_SENT } from "../../../core/protocol/services.ts";
// Loaded ahead: vitest never finishes an import that began in a home which a test has since deleted.
import "../../../edge/fleet/mcp/oauth.ts";
import "../../../edge/policies/mcp-health/probe-url.ts";
import { startFamily } from "../family.ts";
import { until } from "../support.ts";

const KEY = "dummy-key-from-the-console";
const models = ["anthropic", "openai"].map((provider) => ({ id: provider, provider, price: { input: 1, output: 1 } }));

/** The host answers the home's requests with `answer`, a status and a body. */
async function start(config: object, answer = (_request) => [200, { data: [] }]) {
  const family = await startFamily({ models, agents: [{ id: "ada" }], ...config });
  family.host.handlers["http.fetch"] = async (request, { write }) => {
    const [status, body] = await answer(request);
    await write(
      bytesOf(
        `${JSON.stringify({ status, headers: { "content-type": "application/json" } })}\n${JSON.stringify(body)}`,
      ),
    );
  };
  family.host.handlers["agents.put"] = ({ agents }) => {
    for (const agent of agents) family.host.agents.set(agent.id, agent);
    return { unresolved: Object.fromEntries(agents.map((agent) => [agent.id, agentSecretNames(agent)])) };
  };
  const trouble = ({ turnId, model }, met) =>
    family.host.report({ kind: "model.answered", turnId, modelId: model, trouble: met });
  return { ...family, trouble, held: () => family.edge.inHome((home) => home.dispatch.heldBack("ada")) };
}

test("a key is checked against a paged catalogue, sealed, and bound to its provider", async () => {
  const { edge, host, wake } = await start({}, ({ url, boundSecrets }) => {
    if (boundSecrets[0].value !== KEY) return [401, {}];
    return [
      200,
      url.includes("after_id=a")
        ? { data: [{ id: "claude-sonnet-4-5" }] }
        : { data: [{ id: "a" }], has_more: true, last_id: "a" },
    ];
  });
  const { offers } = await edge.call(api.setKey, { provider: "anthropic", key: KEY });
  expect(offers).toEqual([{ model: "a" }, { model: "claude-sonnet-4-5", price: { input: 3, output: 15 } }]);
  await expect(edge.call(api.setKey, { provider: "anthropic", key: "a-wrong-key" })).rejects.toThrow(
    "rejects this key",
  );
  expect((await edge.call(api.listConfig)).items[0].status).toBe("2 to choose from, 1 of 2 providers paid for");
  expect(JSON.stringify(await edge.inHome((home) => home.db.all("SELECT * FROM vault")))).not.toContain(KEY);
  await wake("ada");
  expect(host.agents.get("ada").secrets).toEqual({});
  expect(host.agents.get("ada").boundSecrets).toEqual([
    { name: "ANTHROPIC_API_KEY", origin: "https://api.anthropic.com", value: KEY },
  ]);
});

test("it is the typed key that is checked, on a host that has the variable too", async () => {
  const hostEnv = { ANTHROPIC_API_KEY: "a-good-key-of-the-host" };
  const { edge } = await start({}, ({ grant, boundSecrets }) => {
    const sent = hostEnv[grant.injection.value.ref] ?? boundSecrets[0].value;
    return sent === "a-wrong-key" ? [401, {}] : [200, { data: [] }];
  });
  await expect(edge.call(api.setKey, { provider: "anthropic", key: "a-wrong-key" })).rejects.toThrow(
    "rejects this key",
  );
});

test("a key that could not be checked is kept, and a console is told why", async () => {
  const { edge } = await start({}, () => [403, { code: "denied", error: "Your team doesn't have any credits yet." }]);
  const { outcome } = await edge.call(api.addConfigRow, { kind: "key", values: { provider: "xai", key: KEY } });
  expect(outcome).toMatch(/^Kept the key for xai.*not checked.*403: Your team doesn't have any credits/);
});

test("a missing key is named, and events wait for it", async () => {
  const { edge, wake, turnOf, trouble, held, events } = await start({});
  await trouble(await wake("ada"), { kind: "missing_key" });
  expect(await held()).toContain("needs ANTHROPIC_API_KEY");
  expect(await events("ada")).toMatchObject([{ state: "queued", attempts: 0 }]);
  await edge.call(api.setKey, { provider: "anthropic", key: KEY });
  expect((await turnOf("ada")).model).toBe("anthropic");
});

test("a busy model gives way to a fallback, and rests for its Retry-After", async () => {
  const { edge, wake, turnOf, trouble, held, events } = await start({ agents: [{ id: "ada", fallback: ["openai"] }] });
  await trouble(await wake("ada"), { kind: "busy", status: 429, retryAfterMs: 600_000 });
  await edge.advance(2000);
  const second = await turnOf("ada");
  expect(second.model).toBe("openai");
  await trouble(second, { kind: "busy", status: 503 });
  await second.end({ kind: "failed", reason: "503" });
  expect(await held()).toMatch(/answered 429.*answered 503/);
  expect(await events("ada")).toMatchObject([{ state: "queued", attempts: 0 }]);
  await edge.advance(600_000);
  await until(async () => !(await held()));
  expect((await turnOf("ada")).model).toBe("anthropic");
});

test("a key that is rejected after an outage is still told to the operator", async () => {
  const { edge, wake, trouble } = await start({});
  const sent = await edge.inHome((home) => vi.spyOn(home.notices, "send"));
  const turn = await wake("ada");
  await trouble(turn, { kind: "busy", status: 503 });
  await trouble(turn, { kind: "rejected_key", status: 401 });
  expect(sent.mock.calls).toMatchObject([[{ title: expect.stringContaining("ANTHROPIC_API_KEY") }]]);
});

test("promise 12: a retired model gives way to a fallback, uses no retry, and is told to the operator", async () => {
  const { edge, wake, turnOf, trouble, events } = await start({ agents: [{ id: "ada", fallback: ["openai"] }] });
  const sent = await edge.inHome((home) => vi.spyOn(home.notices, "send"));
  await trouble(await wake("ada"), { kind: "no_model", status: 404 });
  await edge.advance(2000);
  const second = await turnOf("ada");
  expect(second.model).toBe("openai");
  await second.answer();
  expect(await events("ada")).toMatchObject([{ state: "answered", attempts: 0 }]);
  expect(sent.mock.calls).toMatchObject([
    [{ kind: "model.unusable", title: expect.stringContaining("no longer serves") }],
  ]);
});

test("a key that needs a workspace is kept, and the console's header then goes with the model's calls", async () => {
  const { edge } = await start({ models: [] }, ({ headers }) =>
    headers["anthropic-workspace-id"] === "wrkspc_1"
      ? [200, { content: [] }]
      : [400, { error: { message: "anthropic-workspace-id is required with this key" } }],
  );
  const { unchecked } = await edge.call(api.setKey, { provider: "anthropic", key: KEY });
  expect(unchecked).toContain("headers: { anthropic-workspace-id");
  const values = { provider: "anthropic", model: "a/b", headers: "anthropic-workspace-id=wrkspc_1" };
  await edge.call(api.addConfigRow, { kind: "model", values });
  expect(await edge.call(api.checkModel, { id: "a/b" })).toMatchObject({ state: "ok" });
});

test("a host is given each model's limits from the catalogues", async () => {
  const data = [{ id: "new", context_window: 64_000, max_completion_tokens: 8000 }];
  const listed = ["openai/gpt-oss-120b", "new"].map((id) => ({ id, provider: "groq" }));
  const { edge, host, wake } = await start({ models: listed }, () => [200, { data }]);
  await edge.call(api.fetchCatalogue, { provider: "groq" });
  await wake("ada");
  expect(host.agents.get("ada").models).toMatchObject([
    { contextWindow: 131_072, images: false },
    { contextWindow: 64_000, maxOutputTokens: 8000 },
  ]);
});

test("an agent with a cap passes over a fallback that has no price", async () => {
  const { edge, wake, turnOf, trouble } = await start({
    models: [...models, { id: "unpriced", provider: "groq" }],
    agents: [{ id: "ada", limitUsd: 1, fallback: ["unpriced", "openai"] }],
  });
  await trouble(await wake("ada"), { kind: "busy", status: 429, retryAfterMs: 600_000 });
  await edge.advance(2000);
  expect((await turnOf("ada")).model).toBe("openai");
});

test("a model that only its catalogue prices is offered at that price, and a cap holds on it", async () => {
  const data = [
    { id: "lab/new", supported_parameters: ["tools"], pricing: { prompt: "0.000002", completion: "0.00001" } },
  ];
  const { edge, host, turnOf, held } = await start(
    { models: [{ id: "new", provider: "openrouter", model: "lab/new" }], agents: [{ id: "ada", limitUsd: 1 }] },
    () => [200, { data }],
  );
  await edge.call(api.wake, { agent: "ada", text: "go" });
  expect(await held()).toContain("no known price");
  await edge.call(api.addConfigRow, { kind: "catalogue", values: { provider: "openrouter" } });
  const [provider, model] = (await edge.call(api.listConfig)).items[0].forms[0].fields;
  expect([provider.choices[0], model.dependsOn.cases]).toEqual([
    "openrouter",
    { openrouter: { "lab/new": "$2.00 / $10.00" } },
  ]);
  const demand = { api: "openai-chat", requestBytes: 1, input: "inline", answers: 1 };
  const request = { reservationId: "r", process: "p", modelId: "new", demand };
  await host.call("spend.reserve", { ...request, turnId: (await turnOf("ada")).turnId });
  const usage = { prompt_tokens: 1000, completion_tokens: 100 };
  const reading = { usage, finished: true, outputChars: 0, searches: 0 };
  await host.report({ kind: "spend.settled", reservationId: "r", reading });
  expect((await edge.call(api.getSpend, { agent: "ada" })).todayUsd).toBe(0.003);
});

test("the console refuses a SearXNG that only the file could reach", async () => {
  const { edge } = await start({});
  const values = { provider: "searxng", baseUrl: "http://localhost:8888" };
  await expect(edge.call(api.addConfigRow, { kind: "search", values })).rejects.toThrow(
    "under `search` in config.yaml",
  );
});

const page = { title: "Owls", url: "https://owls.example/" };
const cites = [{ text: "By day. (owls)", annotations: [{ ...page, type: "url_citation", start_index: 8 }] }];
test.each([
  ["brave", { web: { results: [{ ...page, description: "By day." }] } }, 0.005],
  ["perplexity", { results: [{ ...page, snippet: "By day." }] }, 0.005],
  [
    "openai",
    { output: [{ type: "web_search_call" }, { content: cites }], usage: { input_tokens: 0, output_tokens: 0 } },
    0.01,
  ],
])("a search through %s is not charged when it is refused", async (provider, body, usd) => {
  const answers = [
    [401, {}],
    [200, body],
  ];
  const { edge, wake } = await start({}, () => answers.shift());
  const turn = await wake("ada");
  const search = () => turn.call("web_search", { query: "owls" });
  expect((await search()).text).toContain("roost search use");
  await edge.call(api.addConfigRow, { kind: "search", values: { provider } });
  expect((await search()).text).toContain(`${provider.toUpperCase()}_API_KEY`);
  expect((await search()).text).toContain("1. Owls\nhttps://owls.example/\nBy day.\n");
  expect((await edge.call(api.getSpend, { agent: "ada" })).todayUsd).toBe(usd);
});

test.each([
  ["breaks off", () => Promise.reject(new Error("other side closed")), 0.005],
  ["times out at a gateway", () => [504, {}], 0.005],
  ["has an answer that cannot be read", () => [200, "?"], 0.005],
  ["lacks its key", () => Promise.reject(new Error(`it needs BRAVE_API_KEY, which is not set. ${NOT_SENT}`)), 0],
  ["reaches no server", () => Promise.reject(new Error(`connect ECONNREFUSED. ${NOT_SENT}`)), 0],
])("promise 8: a search that %s costs what it can have cost", async (_how, answer, usd) => {
  const { edge, wake } = await start({ search: { provider: "brave" } }, answer);
  expect(await (await wake("ada")).call("web_search", { query: "owls" })).toMatchObject({ failed: true });
  expect(await edge.call(api.getSpend, { agent: "ada" })).toMatchObject({ todayUsd: usd, reservedUsd: 0 });
});

test.each([
  ["perplexity", 401, {}, "or its account has no credit left"],
  ["searxng", 403, {}, "add json to search.formats"],
  ["searxng", 429, {}, "set server.limiter to false"],
  ["searxng", 200, { results: [], unresponsive_engines: [["bing", "timeout"]] }, "part of the search failed"],
  ["searxng", 200, { results: [], unresponsive_engines: [] }, "Try other words"],
  ["openai", 200, { output: [{ type: "web_search_call", status: "failed" }] }, "part of the search failed"],
])("%s's %i %j is put in words for the agent", async (provider, status, body, words) => {
  const baseUrl = provider === "searxng" ? "https://searx.example" : undefined;
  const { wake } = await start({ search: { provider, baseUrl } }, () => [status, body]);
  expect((await (await wake("ada")).call("web_search", { query: "owls" })).text).toContain(words);
});

test("a token goes only to a holder, and is dropped with its URL", async () => {
  const { edge, host, wake } = await start({ agents: [{ id: "ada" }, { id: "bob" }] });
  const values = { id: "docs", url: "https://docs.example/mcp", agents: "ada" };
  await edge.call(api.addConfigRow, { kind: "server", values });
  const login = JSON.stringify({ url: values.url, since: 1, tokens: { access_token: "dummy-token" } });
  await edge.inHome(async (home) => (await home.vault.seal("login:docs", login))());
  await Promise.all([wake("ada"), wake("bob")]);
  const ask = (agentId: string) => host.call("mcp.token", { agentId, server: "docs" });
  expect(await ask("ada")).toEqual({ token: "dummy-token", origin: "https://docs.example" });
  expect(await ask("bob")).toHaveProperty("problem");
  for (const url of ["https://other.example/mcp", values.url])
    await edge.call(api.changeConfigRow, { kind: "server", id: "docs", values: { ...values, url } });
  expect(await ask("ada")).toHaveProperty("problem");
});

test("a server that is removed takes its holders with it", async () => {
  const { edge } = await start({});
  const add = () => edge.call(api.addConfigRow, { kind: "server", values: { id: "docs", command: "docs" } });
  await add();
  await edge.call(api.addConfigRow, { kind: "holder", values: { server: "docs", agent: "ada" } });
  await edge.call(api.removeConfigRow, { kind: "server", id: "docs" });
  await add();
  expect((await edge.call(api.listServers)).items).toMatchObject([{ id: "docs", holders: [] }]);
});

test("a stdio server that will not start is down, in its own words", async () => {
  const { edge, host } = await start({
    mcp: [{ id: "docs", command: "docs" }],
    agents: [{ id: "ada", mcp: ["docs"] }],
  });
  host.handlers.exec = async (_params, { write }) => {
    for (const byte of bytesOf("no ‘docs’ here"))
      await write(bytesOf(`${JSON.stringify({ stream: "stderr", data: btoa(String.fromCharCode(byte)) })}\n`));
    return { exitCode: 127 };
  };
  expect((await edge.call(api.checkServer, { server: "docs" })).problem).toContain("code 127. no ‘docs’ here");
});

test("a login is completed once at the callback, and refreshed when it is about to expire", async () => {
  const origin = "https://docs.example";
  let issued = 0;
  const { edge, host, wake } = await start(
    { mcp: [{ id: "docs", url: `${origin}/mcp` }], agents: [{ id: "ada", mcp: ["docs"] }] },
    ({ url, method, headers, body }) => {
      const path = new URL(url).pathname;
      if (path === "/register") return [201, { ...JSON.parse(body), client_id: "roost" }];
      if (path === "/token")
        return [200, { access_token: `token-${++issued}`, refresh_token: "r", token_type: "bearer", expires_in: 600 }];
      if (path !== "/mcp" || method === "GET") return [path === "/mcp" ? 405 : 404, {}];
      if (!headers.authorization) return [401, {}];
      const { id, params } = JSON.parse(body);
      const hello = { ...params, capabilities: { tools: {} }, serverInfo: { name: "docs", version: "1" } };
      const result = params?.clientInfo ? hello : { tools: [{ name: "look", inputSchema: { type: "object" } }] };
      return [id === undefined ? 202 : 200, { jsonrpc: "2.0", id, result }];
    },
  );
  expect(await edge.call(api.checkServer, { server: "docs" })).toMatchObject({ health: "needs_login" });
  const asked = new URL((await edge.call(api.startLogin, { server: "docs" })).url).searchParams;
  const back = async (state: string) => (await fetch(`${asked.get("redirect_uri")}?code=c&state=${state}`)).status;
  expect([await back("default.guess.docs"), await back(asked.get("state")), await back(asked.get("state"))]).toEqual([
    401, 200, 401,
  ]);
  expect(await edge.call(api.checkServer, { server: "docs" })).toMatchObject({ health: "up", tools: ["look"] });
  await wake("ada");
  expect(host.agents.get("ada").logins).toEqual(["docs"]);
  await edge.advance(590_000);
  const ask = () => host.call("mcp.token", { agentId: "ada", server: "docs" });
  expect(await Promise.all([ask(), ask()])).toMatchObject([{ token: "token-2" }, { token: "token-2" }]);
  await edge.evict();
  expect(await edge.inHome((home) => home.logins.token("docs"))).toMatchObject({ token: "token-2" });
});

test("a key is tried from an idle SSH host, and not from the first in the file, which is down", async () => {
  const { edge, host } = await start({});
  await host.disconnect();
  const idle = { id: "shed", ssh: "deploy@shed.test", hostKey: `SHA256:${"A".repeat(43)}` };
  await edge.deploy({ models, hosts: [{ id: "local", dialOut: true }, idle] });
  await edge.inHome(({ hosts, links }) => {
    hosts.enrol("shed", { publicKey: "a key" });
    vi.spyOn(links, "use").mockImplementation((hostId) => Promise.reject(new Error(`sent from ${hostId}`)));
  });
  expect((await edge.call(api.setKey, { provider: "anthropic", key: KEY })).unchecked).toContain("sent from shed");
});

test("a change to the vault that is undone is undone in memory too", async () => {
  const { edge } = await start({});
  await edge.inHome(async ({ db, vault }) => {
    for (const name of ["changed", "removed", "untouched"]) (await vault.seal(name, "old"))();
    const keeps = [await vault.seal("changed", "new"), await vault.seal("added", "new")];
    function changeAndFail() {
      for (const keep of keeps) keep();
      vault.remove("removed");
      throw new Error("undone");
    }
    expect(() => db.transaction(changeAndFail)).toThrow("undone");
    const held = Object.fromEntries(vault.names("").map((name) => [name, vault.get(name)]));
    expect(held).toEqual({ changed: "old", removed: "old", untouched: "old" });
  });
});
