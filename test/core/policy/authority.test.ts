import * as fc from "fast-check";
import { expect, test } from "vitest";
import { bytesOf } from "../../../core/bytes.ts";
import { loadConfig } from "../../../core/config/load.ts";
import { decideUnder } from "../../../core/policy/authority.ts";
import { eventPathsOf, eventValues } from "../../../core/policy/event-values.ts";
import { quota, seeded } from "../../support/seeded.ts";

const load = (agent: object, top = {}) => loadConfig(JSON.stringify({ ...top, agents: [{ id: "a", ...agent }] }));
const bearer = (ref: string) => ({ kind: "bearer", token: { ref } });

/** Judges requests as the proxy would, for an event with this payload. */
function judge(agent: object, { trust = "public", payload = "{}", top = {} } = {}) {
  const loaded = load(agent, top);
  if (!loaded.ok) throw new Error(JSON.stringify(loaded.errors));
  const [home] = loaded.config.homes;
  const authority = { trust, values: eventValues(eventPathsOf(home), bytesOf(payload)) };
  return (path: string, host = "shop.test") =>
    decideUnder(home.agents[0].grants, authority, { scheme: "https", port: 443, method: "GET", host, path });
}

const ORDERS = { grants: [{ id: "orders", host: "shop.test", pathPrefix: "/orders/{event.order.id}" }] };
const about = (id: string) => judge(ORDERS, { payload: `{"order":{"id":${id}}}` });

test("a bound grant covers the event's own order and no other, and the refusal says so", () => {
  const ask = about("7");
  expect(["/orders/7", "/orders/7/items"].map((path) => ask(path).effect)).toEqual(["allow", "allow"]);
  for (const path of ["/orders/8", "/orders/70", "/orders", "/orders/7/../8", "/orders/7%2F..%2F8"])
    expect([path, ask(path).effect]).toEqual([path, "deny"]);
  expect(ask("/orders/8").reason).toContain('grant "orders" is bound to the event, and covers only /orders/7');
});

test.for([
  ["9007199254740993", "/orders/9007199254740993"],
  ['"A-7_x.1"', "/orders/A-7_x.1"],
  ['"ann+shop@example.com"', "/orders/ann+shop@example.com"],
  ['"ann+shop@example.com"', "/orders/ann%2Bshop%40example.com"],
  ['"Zoë 7"', "/orders/Zo%C3%AB%207"],
])("the value %s fills the segment of %s", ([id, path]) => {
  expect(about(id)(path).effect).toBe("allow");
});

test.for([
  ...["null", "true", "[8]", '{"id":8}', '""', '" "', '"."', '".."', '"8."', '"8/"', '"7/../8"', '"8%2F"', '"8;x"'],
  ...['"8?x"', '"8#"', '"*"', '"7,8"', '"{number}"', '"８"', '"8\\n"', '"8\\\\"', '7,"id":8', `"${"8".repeat(257)}"`],
])("the value %s binds nothing", (id) => {
  const verdict = about(id)("/orders/8");
  expect(verdict).toMatchObject({ effect: "deny", reason: expect.stringContaining("is missing or is not a plain") });
});

test("a path enters a list only by an index, and a missing value leaves no placeholder to match", () => {
  expect(judge(ORDERS, { payload: '{"order":[{"id":8}]}' })("/orders/8").effect).toBe("deny");
  expect(judge(ORDERS)("/orders/{event.order.id}").effect).toBe("deny");
  const first = { grants: [{ host: "shop.test/skus/{event.items.0}" }] };
  expect(judge(first, { payload: '{"items":[4,5]}' })("/skus/4").effect).toBe("allow");
});

test("promise 11: whatever a sender writes, a path that is allowed has that very value as its segment", async () => {
  const piece = fc.constantFrom(..."7 8 . .. / \\ %2F %2e ; ? # a A é + @ : ' ＼".split(" "), " ");
  const text = fc.array(piece, { maxLength: 3 }).map((pieces) => pieces.join(""));
  let allowed = 0;
  const holds = fc.property(text, text, (value, other) => {
    const ask = about(JSON.stringify(value));
    for (const rest of [encodeURIComponent(value), encodeURI(value), encodeURI(value + other), encodeURI(other)]) {
      if (ask(`/orders/${rest}`).effect !== "allow") continue;
      allowed++;
      const [, root, segment] = new URL(`https://shop.test/orders/${rest}`).pathname.split("/");
      expect([root, decodeURIComponent(segment)]).toEqual(["orders", value]);
    }
  });
  await fc.assert(holds, seeded(400));
  expect(allowed).toBeGreaterThan(quota(100));
});

test("trust holds on a grant, a repo and an MCP server", () => {
  const agent = {
    grants: [{ host: "shop.test", trust: "participant" }],
    repos: [{ repo: "o/r", trust: "operator" }],
    mcp: ["crm"],
  };
  const top = { mcp: [{ id: "crm", url: "https://crm.test/mcp", trust: "participant" }] };
  const effects = (trust: string) => {
    const ask = judge(agent, { trust, top });
    const verdicts = [
      ask("/"),
      ask("/mcp", "crm.test"),
      ask("/o/r", "github.com"),
      ask("/repos/o/r", "api.github.com"),
    ];
    return verdicts.map(({ effect }) => effect).join(" ");
  };
  expect(effects("public")).toBe("deny deny deny deny");
  expect(effects("participant")).toBe("allow allow deny deny");
  expect(effects("operator")).toBe("allow allow allow allow");
  expect(judge(agent, { top })("/").reason).toContain("needs participant trust, and this work has public trust");
});

test("lower trust falls to the next grant, but never skips a question", () => {
  const grants = [
    { id: "admin", host: "shop.test", trust: "operator", injection: bearer("ADMIN") },
    { id: "read", host: "shop.test", injection: bearer("READ") },
    { id: "refunds", host: "shop.test/refunds", trust: "operator", effect: "ask" },
  ];
  const [stranger, operator] = [judge({ grants }), judge({ grants }, { trust: "operator" })];
  expect([stranger("/").grant.id, operator("/").grant.id]).toEqual(["read", "admin"]);
  expect([stranger("/refunds").effect, stranger("/REFUNDS").effect]).toEqual(["deny", "deny"]);
  expect(operator("/refunds").effect).toBe("ask");
});

test.for([
  [{ pathPrefix: "/orders/{event.id}.json" }, "fills one whole segment"],
  [{ pathPrefix: "/orders/{event}" }, "fills one whole segment"],
  [{ effect: "deny", trust: "operator" }, "Remove `trust`"],
  [{ tunnel: true, perTurn: 2 }, "Remove `perTurn`"],
  [{ perTurn: 0 }, "remove the grant"],
  [{ perTurn: null }, "blank"],
  [{ trust: "admin" }, '"admin" is not allowed'],
])("a grant with %j is refused with its fix", ([keys, message]) => {
  const { errors } = load({ grants: [{ host: "shop.test", ...keys }] });
  expect(errors).toMatchObject([{ message: expect.stringContaining(message) }]);
});

test("`tools` is refused where the proxy could not enforce it", () => {
  const { errors } = load({}, { mcp: [{ id: "files", command: "server", tools: { read: "allow" } }] });
  expect(errors).toMatchObject([{ path: "mcp[0].tools", message: expect.stringContaining("runs in the sandbox") }]);
});
