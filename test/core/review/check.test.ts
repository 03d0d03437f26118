import { describe, expect, test } from "vitest";
import { explainRequest, readRequest } from "../../../core/review/explain.ts";
import { risksOf } from "../../../core/review/risks.ts";
import { agentOf, loaded } from "../config/support.ts";

const risks = (source: string) =>
  risksOf(loaded(source)).map(({ path, line, message }) => `${line} ${path}: ${message}`);
const KEYED = "{ host: api.test, injection: { kind: bearer, token: { ref: TOKEN } } }";

describe("check", () => {
  test("warns of envFrom once, where it is written", () => {
    expect(risks("defaults:\n  envFrom: [ONE]\nagents:\n  - id: a\n  - id: b\n    envFrom: [TWO]")).toEqual([
      expect.stringMatching(/^2 defaults.envFrom: .*ONE in the sandbox of every agent/),
      expect.stringMatching(/^6 agents\[1\].envFrom: .*VALUE of TWO in the sandbox of "b"/),
    ]);
  });

  const hook = (keys: string) => `hooks: [{ id: h, secretEnv: S, ${keys} }]`;
  const schedule = (trust: string) => `schedules: [{ id: s, expression: "0 9 * * *", body: go, trust: ${trust} }]`;
  test.each([
    ["", hook("agentId: a"), "the hook h"],
    ["", hook("agentId: front, isolate: false"), 'messages from "front"'],
    [schedule("public"), "", "the schedule s"],
    [schedule("participant"), "", undefined],
    ["", hook("agentId: a, isolate: false"), undefined],
    ["", hook("agentId: a, trust: participant"), undefined],
  ])("names the public work that goes without envFrom: {%s} %s", (keys, hooks, way) => {
    const agents = `agents: [{ id: front, talksTo: [a] }, { id: a, envFrom: [ONE], ${keys} }]`;
    const warning = `"a" takes public input (${way}), and that work runs isolated, WITHOUT the envFrom value of ONE`;
    expect(risks(`${agents}\n${hooks}`).filter((risk) => risk.includes("WITHOUT"))).toEqual(
      way ? [expect.stringContaining(warning)] : [],
    );
  });

  test("warns of a grant that others cover between them, and not of one that keeps a method", () => {
    const source = `agents:
  - id: a
    grants:
      - { id: reads, host: a.test, methods: GET }
      - { id: no-posts, host: "*", methods: POST, effect: deny }
      - { id: dead, host: a.test, methods: [GET, POST] }
      - { id: alive, host: a.test }`;
    expect(risks(source)).toEqual([expect.stringMatching(/^6 .*"dead" can never win: "reads" and "no-posts" take/)]);
  });

  test("warns of a trust or a binding that another grant undoes, and not of a weaker grant behind it", () => {
    const beside = (keys: string, wide: string) =>
      risks(`agents: [{ id: a, grants: [${KEYED.replace("{ ", `{ id: narrow, ${keys}, `)}, ${wide}] }]`);
    for (const keys of ["pathPrefix: /admin, trust: operator", 'pathPrefix: "/orders/{event.id}"'])
      expect(beside(keys, KEYED)).toEqual([expect.stringContaining('"narrow" keeps nothing back')]);
    expect(beside("trust: operator", KEYED.replace("TOKEN", "READ_ONLY"))).toEqual([]);
  });

  test("warns of a credential on a whole top-level domain", () => {
    const on = (host: string) => risks(`agents: [{ id: a, grants: [${KEYED.replace("api.test", `"${host}"`)}] }]`);
    expect(on("*.com")).toEqual([expect.stringContaining("sends TOKEN to whoever has a name under .com")]);
    expect(on("*.example.com")).toEqual([]);
  });

  const plane = (front: string, trust = "public") => `
models: [{ id: m, provider: openai }]
agents:
  - { id: front, ${front} }
  - { id: middle, talksTo: [back] }
  - { id: back, grants: [${KEYED}, { host: "*" }] }
hooks: [{ id: h, agentId: front, secretEnv: S, trust: ${trust} }]`;

  test.each([
    [`talksTo: [], grants: [${KEYED}, { host: "*" }]`, "and holds a credential (TOKEN)"],
    ["talksTo: [middle]", 'can reach "back"'],
  ])("warns of public input near a credential and *: %s", (front, words) => {
    expect(risks(plane(front))).toEqual([expect.stringContaining(words)]);
    expect(risks(plane(front, "participant"))).toEqual([]);
  });

  test.each(["pinned: false", "yolo: false", "tools: []", 'talksTo: [], grants: [{ host: "*" }]'])(
    "is quiet with %s",
    (front) => {
      expect(risks(plane(front))).toEqual([]);
    },
  );
});

describe("explain", () => {
  const source = `models:
  - { id: m, provider: openai }
defaults:
  grants:
    - { id: web, host: "*" }
agents:
  - id: a
    grants:
      - { id: api, host: api.test, pathPrefix: /v1, injection: { kind: bearer, token: { ref: TOKEN } } }
      - { id: pay, host: api.test, pathPrefix: /v1/pay, effect: ask }`;
  const explain = (url: string) => explainRequest(loaded(source), agentOf(source), readRequest("get", url));

  test.each([
    ["https://API.test:443/v1/x?to=/v1/pay", { effect: "allow", grant: "api", line: 9, credentials: ["TOKEN"] }],
    ["api.test/v1/pay", { effect: "ask", grant: "pay", line: 10 }],
    ["http://api.test/v1", { effect: "allow", grant: "web", line: 5, credentials: [] }],
    ["https://api.openai.com/v1/responses", { effect: "allow", grant: "model:m", line: 2 }],
    ["https://api.test/v1/x/../pay", { effect: "deny", grant: null }],
    ["https://api.test:8443/v1", { effect: "deny", grant: null, line: null }],
    ["http://10.0.0.1/", { effect: "deny", reason: expect.stringContaining("private address") }],
  ])("%s", (url, expected) => {
    expect(explain(url)).toMatchObject(expected);
  });

  test.each([
    ["{ provider: brave }", "https://api.search.brave.com/res/v1/web/search", "deny", "only the web_search tool"],
    ["{ provider: searxng, baseUrl: 'https://searx.test' }", "https://searx.test/search", "allow", "allows it"],
  ])("a search grant opens its address only if it carries no key: %s", (search, url, effect, reason) => {
    const file = `search: ${search}\nagents: [{ id: a }]`;
    expect(explainRequest(loaded(file), agentOf(file), readRequest("get", url))).toMatchObject({
      effect,
      reason: expect.stringContaining(reason),
      grant: expect.stringMatching(/^search:/),
      credentials: [],
    });
  });

  test("says why each other grant lost", () => {
    expect(explain("https://api.test/v1/pay").others.map(({ grant, reason }) => `${grant}: ${reason}`)).toEqual([
      'api: "pay" has the longer path prefix',
      "model:m: it is for the host api.openai.com",
      'web: "pay" names the host more exactly',
    ]);
  });

  test.each(["", "ftp://a.test/x", "https://", "not a url"])("%j is no address", (url) => {
    expect(readRequest("GET", url)).toBeUndefined();
  });
});
