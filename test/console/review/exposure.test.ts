// `roost exposure`, and `roost explain` for a stranger's event, on one file.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { runExplain } from "../../../console/review/explain.ts";
import { runExposure } from "../../../console/review/exposure.ts";

const dir = mkdtempSync(join(tmpdir(), "roost-exposure-"));
afterAll(() => rmSync(dir, { recursive: true }));

function write(name: string, content: string | Buffer): string {
  writeFileSync(join(dir, name), content);
  return join(dir, name);
}

const config = write(
  "config.yaml",
  `models: [{ id: m, provider: openai, model: gpt-5 }]
defaults: { limitUsd: 5 }
mcp:
  - { id: crm, url: https://crm.test/mcp, tools: { search: allow, update: ask } }
  - { id: books, url: https://books.test/mcp, trust: operator }
agents:
  - id: desk
    talksTo: [depot]
    mcp: [crm, books]
    grants:
      - { id: order, host: shop.test, pathPrefix: "/orders/{event.order.id}", methods: GET, injection: { kind: bearer, token: { ref: SHOP } } }
      - { id: refunds, host: shop.test, pathPrefix: /refunds, trust: participant, effect: ask, injection: { kind: bearer, token: { ref: PAY } } }
      - { id: never, host: bad.test, effect: deny }
  - id: depot
    talksTo: [courier, desk]
    envFrom: [LABEL_KEY]
    grants: [{ id: stock, host: stock.test, methods: POST, perTurn: 2 }]
  - { id: courier, talksTo: [vault], tools: [], repos: [acme/routes] }
  - { id: vault, grants: [{ id: bank, host: bank.test }] }
  - { id: inbox }
hooks:
  - { id: shop, agentId: desk, secretEnv: SECRET, conversation: event, isolate: true }
  - { id: ours, agentId: vault, secretEnv: SECRET, trust: participant }
email:
  address: help@shop.test
  senders: [{ address: "*", agents: [inbox] }, { address: boss@shop.test, trust: operator }]
`,
);

function printed(run: () => void): string {
  const stdout = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  try {
    run();
    return stdout.mock.calls.map(([text]) => text).join("");
  } finally {
    stdout.mockRestore();
    process.exitCode = undefined;
  }
}

test("exposure follows hooks, mail and chains of agents, and lists only what public work can use", () => {
  const [desk, depot, courier, vault, inbox] = JSON.parse(printed(() => runExposure({ config, json: true })));
  expect(desk).toEqual({
    agent: "desk",
    entrances: ["hook:shop", "agent:depot"],
    grants: ["order", "model:m", "mcp:crm"],
    credentials: ["SHOP", "OPENAI_API_KEY"],
    reaches: ["depot", "courier"],
    limitUsd: 5,
  });
  expect(depot).toMatchObject({ entrances: ["agent:desk"], credentials: ["OPENAI_API_KEY"] });
  expect(courier).toMatchObject({ entrances: ["agent:depot"], reaches: [] });
  expect(vault).toEqual({ agent: "vault", entrances: [], grants: [], credentials: [], reaches: [], limitUsd: 5 });
  expect(inbox).toMatchObject({ entrances: ["mail:*"], reaches: [] });
});

test("exposure says so in sentences", () => {
  expect(printed(() => runExposure({ config }))).toMatchInlineSnapshot(`
    "desk
      A stranger reaches it through the hook shop and the agent depot.
      A stranger can make it read:
        - shop.test/orders/{event.order.id}, with SHOP
        - its own instructions, soul.md, skills, knowledge and public notes
      A stranger can make it write nothing but its answer, except through the tools below.
      A stranger can make it use:
        - only the tools search and update (with approval) of the MCP server at crm.test/mcp
      A stranger can make it spend up to $5 a day, and $1.25 on one event.
      A stranger can make it pass work to depot and courier, and so do what those agents allow too.

    depot
      A stranger reaches it through the agent desk.
      A stranger can make it read:
        - its own instructions, soul.md, skills, knowledge and public notes
      A stranger can make it write:
        - to stock.test by POST, up to 2 requests a turn
      A stranger can make it spend up to $5 a day, and $1.25 on one event.
      A stranger can make it pass work to courier and desk, and so do what those agents allow too.

    courier
      A stranger reaches it through the agent depot.
      A stranger can make it read:
        - the repository acme/routes
        - its own instructions, soul.md, skills, knowledge and public notes
      A stranger can make it write:
        - the branches courier/* and pull requests in the repository acme/routes
      A stranger can make it spend up to $5 a day, and $1.25 on one event.

    vault
      No stranger can start its work.

    inbox
      A stranger reaches it through mail from anyone.
      A stranger can make it read:
        - its own instructions, soul.md, skills, knowledge and public notes
      A stranger can make it write nothing but its answer.
      A stranger can make it spend up to $5 a day, and $1.25 on one event.
    "
  `);
});

test.each([
  ["", false],
  ["conversation: hook", false],
  ["isolate: false", true],
  ["conversation: shared", true],
])("exposure lists an envFrom secret only if a stranger enters the agent's own sandbox: {%s}", (keys, isListed) => {
  const hook = `{ id: in, agentId: a, secretEnv: SECRET, ${keys} }`;
  const config = write("env.yaml", `agents: [{ id: a, envFrom: [LABEL_KEY] }]\nhooks: [${hook}]`);
  for (const json of [true, false])
    expect(printed(() => runExposure({ config, json })).includes("LABEL_KEY")).toBe(isListed);
});

test("explain judges by --trust and --event, however the event's file was saved", () => {
  const explain = (path: string, options: object) =>
    JSON.parse(
      printed(() =>
        runExplain(
          { agent: "desk", method: "GET", url: `shop.test${path}` },
          { config, json: true, trust: "public", ...options },
        ),
      ),
    );
  const payload = '\uFEFF{\r\n  "order": { "id": 7 }\r\n}\r\n';
  for (const event of [write("utf8.json", payload), write("utf16.json", Buffer.from(payload, "utf16le"))]) {
    expect(explain("/orders/7", { event })).toMatchObject({ effect: "allow", grant: "order", line: 11 });
    expect(explain("/orders/8", { event })).toMatchObject({
      effect: "deny",
      reason: expect.stringContaining("only /orders/7"),
    });
  }
  expect(explain("/orders/7", {}).others).toContainEqual(
    expect.objectContaining({ grant: "order", reason: expect.stringContaining("order.id, which is missing") }),
  );
  expect(explain("/refunds", {})).toMatchObject({
    effect: "deny",
    reason: expect.stringContaining("participant trust"),
  });
  expect(explain("/refunds", { trust: "participant" })).toMatchObject({ effect: "ask", credentials: ["PAY"] });
  expect(() => explain("/", { event: write("broken.json", "order: 7") })).toThrow("is not JSON");
});
