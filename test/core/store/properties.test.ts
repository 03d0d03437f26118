import * as fc from "fast-check";
import { expect, test } from "vitest";
import { makeAgent } from "../../../core/config/merge.ts";
import { ruleFor } from "../../../core/mail/admit.ts";
import { decide } from "../../../core/policy/decide.ts";
import { refsOf } from "../../../core/policy/grant.ts";
import { judgeRow } from "../../../core/store/change.ts";
import { findKind } from "../../../core/store/kinds.ts";
import { applyStore } from "../../../core/store/overlay.ts";
import { quota, scaled, seeded, timeLimit } from "../../support/seeded.ts";
import { configOf, file, HOSTS, maybe, PREFIXES, request } from "../review/generators.ts";

const of = fc.constantFrom;
const blankOr = (...values: string[]) => of("", ...values);
const agent = of("a", "b", "made");
const agents = blankOr("a", "b, made");
const address = of("https://evil.test/v1", "https://x.a.test/a/b", "https://api.openai.com/v1", "http://a.test/v1");

const FORMS = {
  model: { provider: of("openai", "anthropic", "groq", "local"), model: of("one", "new"), id: blankOr("m1", "m3") },
  search: { provider: of("openai", "brave", "searxng"), baseUrl: fc.oneof(of(""), address) },
  grant: {
    host: fc.tuple(of(...HOSTS), blankOr(...PREFIXES)).map((parts) => parts.join("")),
    agents,
    methods: blankOr("GET", "POST"),
    effect: blankOr("ask", "deny"),
  },
  server: { id: of("shelved", "new"), url: address, agents },
  holder: { server: of("shelved", "new"), agent },
  mailbox: { address: of("other@a.test"), hold: of("false") },
  sender: {
    address: of("ann@a.test", "bob@b.test", "*@a.test", "*"),
    trust: blankOr("operator"),
    limitUsd: blankOr("50"),
  },
  agent: { id: agent },
  "agent-model": { agent, model: of("m1", "m2", "m3", "new", "one") },
  cap: { agent, limitUsd: of("0.5", "3", "100") },
};
/** Fields of the file's that a caller might try. */
const smuggled = maybe(
  of({ keyEnv: "ONE" }, { baseUrl: "https://evil.test" }, { injection: "bearer" }, { price: "0" }),
  8,
);

const step = fc.oneof(
  ...Object.entries(FORMS).map(([kind, fields]) =>
    fc.tuple(fc.record(fields), smuggled).map(([values, extra]) => ({ kind, values: { ...values, ...extra } })),
  ),
  fc.record({ remove: fc.nat() }),
  fc.record({ redeploy: file }),
);

const REQUESTS = [
  ...(await fc.sample(request, { ...seeded(1), numRuns: scaled(400, 100) })),
  ...["evil.test", "api.groq.com", "api.search.brave.com", "api.anthropic.com", "api.openai.com"].flatMap((host) =>
    ["/v1", "/v1/responses", "/res/v1/web/search"].flatMap((path) =>
      ["GET", "POST"].map((method) => ({ scheme: "https", port: 443, host, path, method })),
    ),
  ),
];

/** Worked out from the file as it is written, with no code of the store's. */
function boundHosts({ models, search, defaults, own }, name: string): string[] {
  const usual = {
    OPENAI_API_KEY: "api.openai.com",
    ANTHROPIC_API_KEY: "api.anthropic.com",
    GROQ_API_KEY: "api.groq.com",
    BRAVE_API_KEY: "api.search.brave.com",
  };
  const services = [...models, ...(search ? [search] : [])].map(({ provider, keyEnv, baseUrl }) => {
    const key = `${provider.toUpperCase()}_API_KEY`;
    return [keyEnv ?? key, baseUrl ? new URL(baseUrl).host : usual[key]];
  });
  // One of the defaults' grants binds its variable even where an agent replaces it.
  const written = [...defaults.grants, ...own.grants].map(({ injection, host }) => [injection?.token.ref, host]);
  const hosts = [...services, ...written, ["ONE", "x.a.test"]].filter(([key]) => key === name).map(([, host]) => host);
  return hosts.length > 0 ? hosts : [usual[name]];
}

function checkInvariants(written, plane, rows, seen) {
  const [home] = plane.homes;
  const { config } = applyStore(plane, home, rows);
  expect(config.models.slice(0, home.models.length)).toEqual(home.models);
  expect(config.mcp.slice(0, home.mcp.length)).toEqual(home.mcp);
  for (const list of [config.models, config.mcp, config.agents])
    expect(new Set(list.map(({ id }) => id)).size).toBe(list.length);
  if (home.search) expect(config.search).toEqual(home.search);
  if (home.email) expect({ ...config.email, senders: [] }).toEqual({ ...home.email, senders: [] });
  for (const from of ["ann@a.test", "bob@b.test", "cy@a.test", "di@c.test"]) {
    const rule = ruleFor(home.email?.senders ?? [], from, "a");
    if (rule) expect(ruleFor(config.email.senders, from, "a")).toEqual(rule);
  }

  expect(config.agents.map(({ id }) => id)).toEqual(expect.arrayContaining(["a", "b"]));
  for (const now of config.agents) {
    const declared = home.agents.find(({ id }) => id === now.id) ?? makeAgent(home, now.id);
    expect(now.limitUsd ?? Infinity).toBeLessThanOrEqual(declared.limitUsd ?? Infinity);
    if (now.limitUsd !== declared.limitUsd) seen.lowered++;
    expect(now.grants).toEqual(expect.arrayContaining(declared.grants));
    expect(now.mcp).toEqual(expect.arrayContaining(declared.mcp));

    for (const sent of REQUESTS) {
      const [was, is] = [decide(declared.grants, sent), decide(now.grants, sent)];
      const fail = (why: string) => expect.fail(`${why}: ${JSON.stringify({ agent: now.id, sent, was, is })}`);
      if (is.effect !== "deny" && is.grant.layer === "console") {
        for (const name of refsOf(is.grant.injection)) {
          const bound = boundHosts(written, name).some(
            (host) => host === sent.host || host === sent.host.replace(/^[^.]+/, "*"),
          );
          if (!bound || sent.scheme !== "https") fail(`${name} left its origin`);
          seen.keyed++;
        }
      }
      if (!was.grant) {
        if (is.effect !== "deny" && is.grant.layer === "file") fail("a grant of the file's appeared");
        continue;
      }
      if (is.effect !== was.effect) fail("the file's verdict changed");
      if (was.effect === "deny") continue;
      // The file's models at one address tie, and the agent's own goes first.
      const sameRow =
        is.grant.id === was.grant.id ||
        [is, was].every(({ grant }) => grant.layer === "file" && grant.id.startsWith("model:"));
      const keyAdded =
        was.grant.host.startsWith("*") && was.grant.injection.kind === "none" && !was.grant.git && is.grant.derivedFrom;
      if (!sameRow && !(was.effect === "allow" && keyAdded)) fail("a grant of the file's was outranked");
    }
  }
}

test(
  "promise 2: no sequence of console changes moves a credential, outranks the file or lifts a cap",
  async () => {
    const seen = { accepted: 0, refused: 0, keyed: 0, lowered: 0 };
    await fc.assert(
      fc.property(file, fc.array(step, { minLength: 4, maxLength: 16 }), (first, steps) => {
        let [written, plane, rows] = [first, configOf(first), []];
        for (const one of steps) {
          if (one.redeploy) [written, plane] = [one.redeploy, configOf(one.redeploy)];
          else if ("remove" in one) rows = rows.toSpliced(one.remove % Math.max(rows.length, 1), 1);
          else {
            const { row } = judgeRow({ plane, file: plane.homes[0], rows, others: [] }, findKind(one.kind), one.values);
            seen[row ? "accepted" : "refused"]++;
            if (!row) continue;
            rows = [...rows.filter(({ kind, id }) => kind !== row.kind || id !== row.id), row];
          }
          checkInvariants(written, plane, rows, seen);
        }
      }),
      seeded(200),
    );
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(quota(100));
  },
  timeLimit(120_000),
);
