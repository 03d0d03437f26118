import { expect, test } from "vitest";
import { diffConfigs } from "../../../core/review/diff.ts";
import { diffAsMarkdown, diffAsText } from "../../../core/review/render.ts";
import { scaled } from "../../support/seeded.ts";
import { loaded } from "../config/support.ts";

const diff = (before: object, after: object) =>
  diffConfigs(...[before, after].map((file) => loaded(JSON.stringify(file)).config));
const MARKS = { widens: "+", narrows: "-", neutral: "~" };
/** What is said of the agent `a`, of its home and of the plane. */
const told = (before: object, after: object) =>
  diff(before, after)
    .changes.filter(({ agent }) => agent === "a" || agent === null)
    .map(({ direction, message }) => `${MARKS[direction]} ${message}`);

const a = (own: object = {}, rest: object = {}) => ({ agents: [{ id: "a", ...own }, { id: "b" }], ...rest });
const grants = (...list: object[]) => a({ grants: list });
const bearer = (ref: string) => ({ kind: "bearer", token: { ref } });
const api = { host: "api.test" };
const keyed = { ...api, injection: bearer("TOKEN") };
const hook = (own: object = {}) => a({}, { hooks: [{ id: "h", agentId: "a", secretEnv: "SECRET", ...own }] });
const mail = (senders: object[], rest: object = {}) => a({}, { email: { address: "x@mail.test", senders, ...rest } });
const model = (own: object = {}) => a({}, { models: [{ id: "m", provider: "openai", model: "gpt", ...own }] });
const server = (own: object) => a({ mcp: [own.id] }, { mcp: [own] });
const repo = (own: object) => a({ repos: [{ repo: "o/r", ...own }] });
const local = { id: "m", provider: "own", model: "z", baseUrl: "http://llm.test/v1" };
const relayed = (senders: object[]) => mail(senders, { forwarders: ["group.test"] });
const price = (input: number) => ({ price: { input, output: 1 } });

test.each<[string, object, object]>([
  ["can now send any request to api.test", a(), grants(api)],
  ["can now send any request but GET to api.test", grants({ ...api, methods: "GET" }), grants(api)],
  ["can now send any request to api.test, apart from api.test/v1", grants({ ...api, pathPrefix: "/v1" }), grants(api)],
  ["to any host, apart from *.a.test", grants({ host: "*.a.test" }), grants({ host: "*" })],
  ["can now send any request to api.test:8443", grants(api), grants(api, { ...api, port: 8443 })],
  ["to http://api.test, with TOKEN", grants(keyed), grants(keyed, { ...keyed, scheme: "http" })],
  ["no longer needs approval to send any request to api.test", grants({ ...api, effect: "ask" }), grants(api)],
  [
    "can now send any request to api.test/admin",
    grants(api, { ...api, pathPrefix: "/admin", effect: "deny" }),
    grants(api),
  ],
  [
    "api.test/public with TOKEN as a bearer token (was no credential)",
    grants(keyed, { ...api, pathPrefix: "/public" }),
    grants(keyed),
  ],
  ["with OTHER as a bearer token (was TOKEN", grants(keyed), grants({ ...api, injection: bearer("OTHER") }, keyed)],
  ["through a tunnel", grants(api), grants({ ...api, tunnel: true })],
  ["db.internal named exactly", grants({ host: "*" }), grants({ host: "*" }, { host: "db.internal" })],
  ["can now push main", repo({}), repo({ push: ["a/*", "main"] })],
  ["can now push *", repo({}), repo({ push: ["*"] })],
  ["no limit on what it pushes", grants({ ...keyed, git: { push: ["x"] } }), grants(keyed)],
  ["/issues/{number}/labels", repo({}), repo({ issues: "write" })],
  ["can now spend $9 a day (was $5 a day)", a({ limitUsd: 5 }), a({ limitUsd: 9 })],
  ["now has no cap", a(), a({ limitUsd: "none" })],
  ["can now spend $10 a day", a({ limitUsd: 5 }), a()],
  ["can now spend $3 on one public event (was $2.5)", a(), a({ eventLimitUsd: 3 })],
  ["can now spend $10 on one trusted event (was $1)", a({ eventLimitUsd: 1 }), a()],
  ["the model gpt at https://proxy.test/v1", model(), model({ baseUrl: "https://proxy.test/v1" })],
  ["the model bigger at", model(), model({ model: "bigger" })],
  ["now charges gpt", model(price(2)), model(price(0))],
  [
    "no longer counts against its cap",
    { ...model(), ...grants({ ...api, injection: bearer("OPENAI_API_KEY") }) },
    grants({ ...api, injection: bearer("OPENAI_API_KEY") }),
  ],
  ["leaves shadow", a({ shadow: true }), a({ shadow: false })],
  ["skips its CLI's approvals", a({}, { yolo: false }), a()],
  ["can now message b", a({ talksTo: [] }), a({ talksTo: ["b"] })],
  ["can now message every agent", a({ talksTo: ["b"] }), a()],
  ["can now use start_agent", a({ tools: [] }), a({ tools: ["start_agent"] })],
  ["THE REAL VALUE of TOKEN", a(), a({ envFrom: ["TOKEN"] })],
  ["now runs `./run` as a custom CLI", a(), a({}, { clis: { pi: { type: "custom", program: "./run" } } })],
  ["the image other:1", a(), a({}, { image: "other:1" })],
  [
    "which runs `tool --all`",
    server({ id: "s", command: "tool" }),
    server({ id: "s", command: "tool", args: ["--all"] }),
  ],
  ["now searches through openai", model(), { ...model(), search: { provider: "openai" } }],
  ["woken by the hook h, with public trust", a(), hook()],
  ["now has participant trust", hook(), hook({ trust: "participant" })],
  ["sends answers to https://out.test/", hook(), hook({ replyUrl: "https://out.test/" })],
  ["no longer requires that who is ann", hook({ where: { who: "ann" } }), hook({ where: { who: ["ann", "bob"] } })],
  [
    "no longer requires that label is not spam",
    hook({ where: { label: { not: "spam" } } }),
    hook({ where: { label: "bug" } }),
  ],
  ["takes issues.*", hook({ events: "issues.opened" }), hook({ events: "issues.*" })],
  ["the operator's conversation", hook(), hook({ conversation: "shared" })],
  ["no longer isolated", hook(), hook({ isolate: false })],
  ["one conversation (was a conversation for each event)", hook(), hook({ conversation: "hook" })],
  ["takes mail from anyone", mail([]), mail([{ address: "*" }])],
  [
    "mail from ann@c.test operator trust (was public)",
    mail([
      { address: "ann@c.test", trust: "public" },
      { address: "*@c.test", trust: "operator" },
    ]),
    mail([{ address: "*@c.test", trust: "operator" }]),
  ],
  ["mail from anyone $50 a day (was $1 a day)", mail([{ address: "*" }]), mail([{ address: "*", limitUsd: 50 }])],
  ["now takes relayed mail from anyone", relayed([{ address: "*", agents: ["b"] }]), relayed([])],
  ["relayed mail from anyone $1 a day (was $0.1 a day)", relayed([{ address: "*", limitUsd: 0.1 }]), relayed([])],
  [
    'now charges z at {"input":0',
    a(
      {},
      {
        models: [
          { ...local, ...price(9) },
          { ...local, id: "n", ...price(0) },
        ],
      },
    ),
    a(
      {},
      {
        models: [
          { ...local, id: "n", ...price(0) },
          { ...local, ...price(9) },
        ],
      },
    ),
  ],
  [
    "now charges z at Roost's own price for openai",
    a({}, { models: [{ ...local, keyEnv: "KEY", api: "openai-chat" }] }),
    a({}, { models: [{ ...local, keyEnv: "KEY", api: "openai-chat", provider: "openai" }] }),
  ],
  [
    "can still call http://llm.test/v1, which no longer counts against its cap",
    a({ limitUsd: 1, grants: [{ host: "llm.test" }] }, { models: [{ ...local, ...price(1) }] }),
    a({ limitUsd: 1, grants: [{ host: "llm.test" }] }),
  ],
  ["reads the mailbox in IMAP_URL", mail([]), mail([], { imap: {} })],
  ["reads mail whose sender is not proven", mail([]), mail([], { unproven: "accept" })],
  ["mail with no approval", mail([], { hold: true }), mail([])],
  ["notices to x@out.test", a(), a({}, { notify: [{ email: "x@out.test" }] })],
  ["secrets to the host far", a(), a({}, { hosts: [{ id: "far", dialOut: true }] })],
])("widens: %s", (words, before, after) => {
  expect(
    told(before, after)
      .filter((line) => line.startsWith("+"))
      .join("\n"),
  ).toContain(words);
  expect(diff(before, after).widens).toBe(true);
});

test.each<[string, object, object]>([
  ["a grant goes", grants(api), a()],
  ["a deny comes", grants(api), grants(api, { ...api, pathPrefix: "/admin", effect: "deny" })],
  ["an ask comes", grants(api), grants(api, { ...api, methods: "POST", effect: "ask" })],
  [
    "a repo goes from beside *",
    a({ repos: "o/r", grants: [{ host: "*", methods: "GET" }] }),
    grants({ host: "*", methods: "GET" }),
  ],
  ["a branch pattern shrinks", repo({ push: "a/*" }), repo({ push: "a/fix-*" })],
  ["a cap comes", a(), a({ limitUsd: 1 })],
  ["a price rises", model(price(1)), model(price(2))],
  ["shadow begins", a(), a({ shadow: true })],
  ["yolo ends", a(), a({ yolo: false })],
  ["a hook is filtered", hook(), hook({ events: "push", where: { who: { not: "bot" } } })],
  ["a hook takes one action of an event", hook({ events: "issues" }), hook({ events: "issues.opened" })],
  ["an agent goes", a(), { agents: [{ id: "b" }] }],
])("only narrows when %s", (_name, before, after) => {
  expect(new Set(told(before, after).map((line) => line[0]))).toEqual(new Set("-"));
});

test.each<[string, object, object]>([
  [
    "a grant is split",
    grants({ ...api, methods: "GET, POST" }),
    grants({ ...api, methods: "POST" }, { ...api, methods: "GET" }),
  ],
  ["a covered grant goes", grants(api, { ...api, pathPrefix: "/v1" }), grants(api)],
  ["a denied grant comes", grants({ ...api, effect: "deny" }), grants(keyed, { ...api, effect: "deny" })],
  ["a model is renamed", model(), model({ id: "n" })],
  ["a server is renamed", server({ id: "s", url: "https://m.test/x" }), server({ id: "t", url: "https://m.test/x" })],
  ["a CLI is renamed", a(), a({ cli: "mine" }, { clis: { mine: { type: "pi" } } })],
  ["agents are reordered", a(), { agents: a().agents.toReversed() }],
])("says nothing when %s", (_name, before, after) => {
  expect(diff(before, after)).toEqual({ widens: false, changes: [] });
});

test("a grant that moves into the defaults widens for all but its first holder", () => {
  const result = diff(grants(api), a({}, { defaults: { grants: [api] } }));
  expect(result.changes.map(({ agent }) => agent)).toEqual(["b", "*"]);
  expect(diffAsText(result)).toBe(
    "Widens:\n  any agent made later and b\n    + can now send any request to api.test\n\nThis change widens what agents can do.",
  );
});

test("text from the file cannot break out of the report", () => {
  const result = diff(a(), server({ id: "s", command: "x\n```\n<!-- \u202e" }));
  expect(
    diffAsMarkdown(result)
      .split("\n")
      .filter((line) => line.startsWith("```")),
  ).toEqual(["```diff", "```"]);
  expect(diffAsText(result)).not.toContain("\u202e");
});

test("one line in the defaults of many agents is told once", () => {
  const agents = Array.from({ length: scaled(5000) }, (_, at) => ({ id: `agent-${at}` }));
  const result = diff({ agents }, { agents, defaults: { grants: [api] } });
  expect(result.changes).toHaveLength(agents.length + 1);
  expect(diffAsText(result).split("\n")).toHaveLength(5);
});
