import * as fc from "fast-check";
import { expect, test } from "vitest";
import { loadConfig } from "../../../core/config/load.ts";
import { decideUnder } from "../../../core/policy/authority.ts";
import { refsOf } from "../../../core/policy/grant.ts";
import { childOf } from "../../../core/policy/inherit.ts";
import { applyStore } from "../../../core/store/overlay.ts";
import { quota, seeded } from "../../support/seeded.ts";

function family(defaults: object, own: object, top = {}) {
  const loaded = loadConfig(
    JSON.stringify({ ...top, defaults, agents: [{ id: "lead", ...own }, { id: "a" }, { id: "b" }] }),
  );
  if (!loaded.ok) return undefined;
  const [home] = loaded.config.homes;
  const [parent] = home.agents;
  return { parent, child: childOf(home, parent, { id: "kid", yolo: true }) };
}

test("promise 1: a child has the defaults as its parent holds them, and nothing that is the parent's alone", () => {
  const { child } = family(
    {
      instructions: "Be kind.",
      grants: [{ id: "docs", host: "docs.example.com" }],
      repos: [{ repo: "acme/site" }],
      envFrom: { A: "SECRET_A", B: "SECRET_B" },
      talksTo: ["a"],
      tools: ["send_message", "start_agent"],
      schedules: [{ expression: "0 8 * * *", body: "wake" }],
      pinned: true,
    },
    {
      instructions: "Lead the team.",
      grants: [{ id: "docs", host: "docs.example.com", methods: ["GET"] }, { host: "bank.example.com" }],
      repos: [{ repo: "acme/vault" }],
      env: { A: "plain", OWN: "1" },
      envFrom: { C: "SECRET_C" },
      talksTo: ["b"],
      tools: ["start_agent", "stop_agent"],
      yolo: false,
    },
  );
  expect(child).toMatchObject({
    parent: "lead",
    instructions: ["Be kind."],
    repos: [{ repo: "acme/site", push: ["lead/*"] }],
    talksTo: ["a"],
    tools: ["start_agent"],
    schedules: [],
    pinned: false,
    yolo: false,
  });
  expect([child.env, child.envFrom]).toEqual([{ A: "plain" }, { B: "SECRET_B" }]);
  expect(child.grants.filter(({ derivedFrom }) => !derivedFrom)).toMatchObject([{ id: "docs", methods: ["GET"] }]);
  expect(JSON.stringify(child)).not.toMatch(/vault|bank/);
});

test("a child runs as its parent does, also in shadow, and does not take its former name", () => {
  const same = { image: "acme/box:1", runtime: "runsc", shadow: true, limitUsd: 3 };
  const { child } = family({}, { ...same, renamedFrom: "boss" });
  expect(child).toMatchObject(same);
  expect(child.renamedFrom).toBeUndefined();
});

test("a child's provider runs only those tools that both the defaults and its parent allow", () => {
  const { child } = family({ providerTools: ["web_search", "mcp"] }, { providerTools: ["web_search", "web_fetch"] });
  expect(child.providerTools).toEqual(["web_search"]);
});

test("a parent whose reach is limited has a child whose reach is limited", () => {
  expect(family({}, { talksTo: ["a"] }).child.talksTo).toEqual([]);
  expect(family({}, {}).child.talksTo).toBeUndefined();
});

test("promise 1: whatever the grants, a child can make no request on easier terms than its parent", async () => {
  const optional = (...values) => fc.constantFrom(undefined, ...values);
  const grant = fc
    .record({
      id: optional("x", "y"),
      host: fc.constantFrom("*", "*.example.com", "a.example.com", "b.example.com"),
      pathPrefix: optional("/v1", "/v1/admin", "/v2", "/v1/{event.id}", "/{event.id}/admin"),
      trust: optional(undefined, "participant", "operator"),
      perTurn: optional(undefined, undefined, 1, 5),
      methods: optional(["GET"], ["POST"]),
      effect: fc.constantFrom("allow", "allow", "ask", "deny"),
      ref: optional("KEY_A", "KEY_B"),
    })
    .map(({ ref, ...rest }) => ({
      ...rest,
      ...(rest.effect === "deny" && { trust: undefined, perTurn: undefined }),
      injection: ref && rest.host !== "*" && rest.effect !== "deny" ? { kind: "bearer", token: { ref } } : undefined,
    }));
  const grants = fc.uniqueArray(grant, { maxLength: 4, selector: (each) => each.id ?? each });
  const requests = ["a.example.com", "b.example.com", "c.example.com", "other.test"].flatMap((host) =>
    ["/", "/v1/x", "/v1/admin/x", "/v2"].flatMap((path) =>
      ["GET", "POST"].flatMap((method) => [
        { scheme: "https", port: 443, host, path, method },
        { scheme: "http", port: 80, host, path, method },
      ]),
    ),
  );
  const ease = ({ effect }) => ["deny", "ask", "allow"].indexOf(effect);
  let allowed = 0;
  const authority = fc.record({
    trust: fc.constantFrom("public", "participant", "operator"),
    values: optional({ id: "admin" }, { id: "v1" }, { id: "x" }),
  });
  const count = ({ grant: winner }) => winner?.perTurn ?? Infinity;
  const holds = fc.property(grants, grants, authority, (defaults, own, under) => {
    const made = family({ grants: defaults }, { grants: own });
    fc.pre(made !== undefined);
    for (const request of requests) {
      const [ofChild, ofParent] = [made.child, made.parent].map((agent) => decideUnder(agent.grants, under, request));
      if (ofChild.effect === "deny") continue;
      allowed += 1;
      const lacked = refsOf(ofChild.grant.injection).some(
        (ref) => !ofParent.grant || !refsOf(ofParent.grant.injection).includes(ref),
      );
      if (lacked || ease(ofChild) > ease(ofParent) || count(ofChild) > count(ofParent))
        throw new Error(JSON.stringify({ request, ofChild, ofParent }));
    }
  });
  await fc.assert(holds, seeded(1000, 6));
  expect(allowed).toBeGreaterThan(quota(1000));
});

test("a parent's own wildcard does not keep its child from a model that the console added", () => {
  const { config } = loadConfig(JSON.stringify({ agents: [{ id: "lead", grants: [{ host: "*" }] }] }));
  const rows = [{ kind: "model", id: "m", values: { provider: "deepseek", model: "m" } }];
  const overlay = applyStore(config, config.homes[0], rows);
  const child = overlay.equip(childOf(config.homes[0], overlay.config.agents[0], { id: "kid", yolo: true }));
  const request = { scheme: "https", host: "api.deepseek.com", port: 443, method: "POST", path: "/chat/completions" };
  expect(decideUnder(child.grants, { trust: "public" }, request).grant).toMatchObject({ id: "model:m" });
});
