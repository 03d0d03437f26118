import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { loadConfig } from "../../../core/config/load.ts";
import { makeAgent } from "../../../core/config/merge.ts";
import { secretNames } from "../../../core/config/secrets.ts";
import { decide } from "../../../core/policy/decide.ts";
import { scaled } from "../../support/seeded.ts";
import { agentOf, loaded, requestOf } from "./support.ts";

const EXAMPLE = readFileSync(new URL("../../../deploy/config.example.yaml", import.meta.url), "utf8");

describe("the example", () => {
  const { config, warnings, positions } = loaded(EXAMPLE);

  it("loads with no warning, as plain JSON", () => {
    expect(warnings).toEqual([]);
    expect(JSON.parse(JSON.stringify(config))).toEqual(config);
    expect(secretNames(config)).toEqual(
      expect.arrayContaining([
        "SIGNING_KEY",
        "GITHUB_HOOK_SECRET_OLD",
        "SUPPORT_SMTP_URL",
        "SLACK_NOTICE_URL",
        "TRACKER_TOKEN",
      ]),
    );
    expect(config.hooks[1]?.where[1]).toEqual({ path: "sender.login", values: ["acme-bot"], negate: true });
  });

  it.each([
    ["maintainer", "POST https://api.anthropic.com/v1/messages", "allow", "id: sonnet"],
    ["maintainer", "POST http://127.0.0.1:11434/v1/chat/completions", "allow", "id: local"],
    ["maintainer", "POST http://127.0.0.1:11434/api/pull", "deny", undefined],
    ["maintainer", "GET https://packages.example.com/zod", "allow", "id: npm"],
    ["maintainer", "GET https://github.com/Acme/Widgets.git/info/refs", "allow", "repo: acme/widgets"],
    ["maintainer", "POST https://api.github.com/repos/acme/widgets/pulls", "allow", "repo: acme/widgets"],
    ["maintainer", "PUT https://api.github.com/repos/acme/widgets/pulls/1/merge", "deny", undefined],
    ["maintainer", "POST https://api.github.com/repos/acme/widgets/merges", "deny", undefined],
    ["maintainer", "POST https://api.github.com/repos/acme/widgets/issues/7/labels", "allow", "repo: acme/widgets"],
    ["maintainer", "PATCH https://api.github.com/repos/acme/widgets/issues/7", "deny", undefined],
    ["maintainer", "POST https://api.github.com/repos/acme/handbook/pulls", "deny", undefined],
    ["maintainer", "POST https://mcp.example.com/mcp", "allow", "id: tracker"],
    ["maintainer", "GET https://api.search.brave.com/res/v1/web/search", "allow", "search:"],
    ["ops", "GET https://api.search.brave.com/res/v1/web/search", "deny", undefined],
    ["ops", "POST https://mcp.example.com/mcp", "deny", undefined],
    ["ops", "POST https://deploy.example.com/v1/releases", "ask", "id: deploys-write"],
    ["helpdesk", "POST https://api.anthropic.com/v1/messages", "allow", "id: haiku"],
    ["helpdesk", "GET https://packages.example.com/zod", "deny", undefined],
  ])("%s: %s is %s", (id, line, effect, source) => {
    const { grant, ...verdict } = decide(agentOf(EXAMPLE, id).grants, requestOf(line));
    expect(verdict).toEqual({ effect, reason: expect.stringContaining(source ? `"${grant?.id}"` : "no grant") });
    if (source) expect(EXAMPLE.split("\n")[(positions.grant(id, grant?.id ?? "")?.line ?? 0) - 1]).toContain(source);
  });

  it.each([
    ["a BOM and CRLF", Buffer.from(`\uFEFF${EXAMPLE.replaceAll("\n", "\r\n")}`)],
    ["UTF-16LE", Buffer.from(`\uFEFF${EXAMPLE}`, "utf16le")],
    ["UTF-16BE", Buffer.from(`\uFEFF${EXAMPLE}`, "utf16le").swap16()],
    ["document markers", `---\n${EXAMPLE}---\n`],
  ])("is the same with %s", (_name, source) => {
    expect(loaded(source).config).toEqual(config);
  });
});

it.each([
  ["grants: [{ host: A.Test., methods: get }]", "grants: [{ host: a.test, methods: [GET] }]"],
  ['grants: [{ host: "https://a.test/" }]', "grants: [{ host: a.test }]"],
  ['grants: [{ host: "http://a.test:81/v1/" }]', "grants: [{ host: a.test, scheme: http, port: 81, pathPrefix: /v1 }]"],
  ['repos: ["https://github.com/o/n.git"]', "repos: [{ repo: o/n, push: [a/*] }]"],
  ['repos: [{ repo: "git@github.com:o/n.git" }]', "repos: [{ repo: o/n }]"],
  ["limitUsd: $5, yolo: off, memoryBytes: 1g", 'limitUsd: "5", yolo: false, memoryBytes: 1073741824'],
  ["envFrom: [A_B], env: { V: 1.10 }", 'envFrom: { A_B: A_B }, env: { V: "1.10" }'],
  ["<<: { limitUsd: 1, pinned: yes }, limitUsd: 2, grants: ~", "limitUsd: 2, pinned: true"],
  [
    'schedules: [{ id: s, body: b, runAt: "2030-07-01 09:00", timeZone: europe/paris }]',
    "schedules: [{ id: s, body: b, runAt: 2030-07-01T07:00:00Z, timeZone: Europe/Paris }]",
  ],
])("reads %s", (typed, clean) => {
  expect(agentOf(`agents: [{ id: a, ${typed} }]`)).toEqual(agentOf(`agents: [{ id: a, ${clean} }]`));
});

it("gives an empty file one home with a local host", () => {
  expect(loaded("agents:\nhooks:\n").config).toEqual(loaded("").config);
  expect(loaded("").config.homes).toMatchObject([{ id: "default", hosts: [{ id: "local", local: true }] }]);
});

it("merges an agent with the defaults, and makes a later one from them alone", () => {
  const source = `
yolo: false
defaults:
  { provider: openai, model: m, limitUsd: 1, instructions: one, env: { A: a, B: b }, repos: [o/n, o/m],
    grants: [{ id: x, host: x.test }, { id: y, host: y.test }] }
agents:
  - { id: a, model: n, yolo: true, instructions: two, envFrom: [B], repos: [{ repo: O/N, push: [] }],
      grants: [{ id: y, host: z.test }] }
  - id: b`;
  const agent = agentOf(source);
  expect(agent).toMatchObject({ model: "n", ownModel: true, limitUsd: 1, yolo: false, instructions: ["one", "two"] });
  expect([agent.env, agent.envFrom]).toEqual([{ A: "a" }, { B: "B" }]);
  expect(agent.repos.map(({ push }) => push)).toEqual([[], ["a/*"]]);
  expect(agent.grants.slice(0, 4).map(({ id, host }) => `${id} ${host}`)).toEqual([
    "y z.test",
    "x x.test",
    "model:n api.openai.com",
    "model:m api.openai.com",
  ]);
  expect(loaded(source).config.homes.map((home) => makeAgent(home, "b"))).toEqual([agentOf(source, "b")]);
});

it("loads many agents that share an anchor", () => {
  const length = scaled(5000);
  const agents = Array.from({ length }, (_, at) => `  - { <<: *base, id: a${at} }\n`).join("");
  expect(agentOf(`x-base: &base { limitUsd: 3 }\nagents:\n${agents}`, `a${length - 1}`).limitUsd).toBe(3);
});

it.each([
  ["Windows-1252", Buffer.from("agents:\n  - { id: a, description: café }\n", "latin1"), 2, "is not UTF-8"],
  ["UTF-16 with no BOM", Buffer.from("agents: []\n", "utf16le"), 1, "byte order mark"],
])("refuses a file in %s, and names the cause", (_name, source, line, cause) => {
  expect(loadConfig(source)).toMatchObject({ ok: false, errors: [{ line, message: expect.stringContaining(cause) }] });
});
