// What an agent with `repos` can do on GitHub's REST API, and at the addresses that GitHub hands it.
import { expect, test } from "vitest";
import { isMarked } from "../../../core/github/mark.ts";
import { withoutCloneTokens } from "../../../host-agent/proxy/github/clone-token.ts";
import { createMask } from "../../../host-agent/proxy/mask.ts";
import { OTHER_REPO, REPO } from "../../support/github/state.ts";
import { startGithubRig } from "./github-rig.ts";
import { SANDBOX } from "./rig.ts";

test("it changes only the pull requests that it opened, though one token opened them all", async () => {
  const { github, rest, journal, home, origin } = await startGithubRig();
  const olives = github.open({ author: "olive", head: "scout/looks-like-its-own" });
  expect((await rest("PATCH /pulls/1", { state: "closed" })).refusal).toBe("not_own_pull_request");
  expect((await rest("POST /pulls/1/requested_reviewers", {})).refusal).toBe("not_own_pull_request");
  expect((await rest("PATCH /pulls/comments/5", { body: "mine now" })).refusal).toBe("not_granted");
  expect((await rest("POST /pulls", { issue: 1, head: "scout/a" })).refusal).toBe("not_own_pull_request");
  expect(olives.state).toBe("open");

  expect((await rest("POST /pulls", { title: "Mine", head: "scout/a" })).json.number).toBe(2);
  expect((await rest("PATCH /pulls/2", { state: "closed" })).json.state).toBe("closed");
  const opened = { agentId: "scout", url: `${origin}/${REPO}`, number: 2 };
  expect(journal.peek().entries.map(({ report }) => report)).toContainEqual({
    kind: "github.pull",
    turnId: "turn-1",
    ...opened,
  });

  // The home remembers for a host that has restarted.
  home.answers["github.opened"] = ({ number }) => number === 1;
  expect((await rest("PATCH /pulls/1", { title: "New" })).status).toBe(200);
});

test("promise 11: public work on one issue changes no pull request of other work", async () => {
  const { rest, leases, home } = await startGithubRig();
  await rest("POST /pulls", { title: "For the operator", head: "scout/a" });
  leases.openTurn(SANDBOX, "turn-2", { trust: "public", branch: "scout/issue-9" });
  leases.renew("turn-2");
  home.answers["github.opened"] = ({ branch }) => branch === undefined;
  await rest("POST /pulls", { title: "For a stranger", head: "scout/issue-9" });
  expect((await rest("PATCH /pulls/1", { state: "closed" })).refusal).toBe("not_own_pull_request");
  expect((await rest("PATCH /pulls/2", { state: "closed" })).json.state).toBe("closed");
});

test("promise 11: beside a channel, other public work opens a pull request only from a branch that it made", async () => {
  const { rest, leases, home, origin } = await startGithubRig([{}], { isGivenBranches: true });
  leases.openTurn(SANDBOX, "turn-2", { trust: "public", eventId: "evt_1" });
  leases.renew("turn-2");
  home.answers["git.own"] = ({ url }) => (url === `${origin}/${REPO}` ? ["refs/heads/scout/mine"] : []);
  expect((await rest("POST /pulls", { title: "Theirs", head: "scout/issue-9" })).refusal).toBe("not_own_pull_request");
  expect((await rest("POST /pulls", { title: "Mine", head: "scout/mine" })).status).toBe(201);
});

test("it reviews, and never approves, however it writes the request", async () => {
  const { github, rest } = await startGithubRig();
  github.open({ head: "feature" });
  const form = { "content-type": "application/x-www-form-urlencoded" };
  for (const [line, body, headers] of [
    ["POST /pulls/1/reviews", { event: "APPROVE" }],
    ["POST /pulls/1/reviews", { event: "approve" }],
    ["POST /pulls/1/reviews", { event: ["APPROVE"] }],
    ["POST /pulls/1/reviews", '{"event":"COMMENT","ev\\u0065nt":"APPROVE"}'],
    ["POST /pulls/1/reviews", "event=APPROVE", form],
    ["POST /pulls/1/reviews?event=APPROVE", {}],
    ["POST /pulls/1/reviews/5/events", { event: "APPROVE" }],
    ["POST /pulls/1/reviews", {}, { "x-http-method-override": "PATCH" }],
    ["GET /pulls/1/reviews", { event: "APPROVE" }, { "x-http-method-override": "POST" }],
  ] as const) {
    expect((await rest(line, body, headers)).refusal, `${line} ${JSON.stringify(body)}`).toBeDefined();
  }
  expect(github.reviews).toEqual([]);
  expect((await rest("POST /pulls/1/reviews", '{"event":"APPROVE","event":"COMMENT","body":"Hm"}')).status).toBe(201);
  expect(github.reviews).toMatchObject([{ state: "COMMENTED", body: "Hm" }]);
});

test("what is not listed never reaches GitHub, until a written grant names it", async () => {
  const { rest, send, upstream, grant, written } = await startGithubRig();
  for (const line of [
    "GET /secret-scanning/alerts",
    "GET /hooks",
    "GET /actions/variables",
    "POST /pulls/1/codespaces",
    "PUT /pulls/1/merge",
  ])
    expect((await rest(line)).refusal, line).toBe("not_granted");
  expect((await send("GET", `/api/v3/repos/${OTHER_REPO}`)).refusal).toBe("not_granted");
  expect(upstream.requests).toEqual([]);

  grant([
    written({
      pathPrefix: `/api/v3/repos/${REPO}/secret-scanning`,
      injection: { kind: "bearer", token: { ref: "API_KEY" } },
    }),
  ]);
  expect((await rest("GET /secret-scanning/alerts")).status).toBe(200);
});

test("with a GitHub channel, its comments are marked as an agent's", async () => {
  const { github, rest } = await startGithubRig([{ issues: "write" }], { marksComments: true });
  github.open();
  await rest("POST /issues/1/comments", { body: "Hello" });
  expect(github.said(github.item(1), "olive")).toEqual(["Hello"]);
  expect(isMarked(github.comments[0].body)).toBe(true);
});

test("it follows a list to its last page, and reaches nothing else by the repository's number", async () => {
  const { github, rest, send } = await startGithubRig();
  for (let count = 0; count < 3; count++) github.open();
  expect((await send("GET", "/api/v3/repositories/42/issues?page=2")).refusal).toBe("not_granted");
  const numbers = [];
  for (let page = await rest("GET /issues?per_page=1"); page; ) {
    numbers.push(page.json[0].number);
    const [, next] = /<(.*)>/.exec(page.headers.link ?? "") ?? [];
    page = next && (await send("GET", next));
  }
  expect(numbers).toEqual([1, 2, 3]);
  for (const line of ["GET 42/secret-scanning/alerts", "GET 43/issues", "POST 42/issues"])
    expect((await send(line.split(" ")[0], `/api/v3/repositories/${line.split(" ")[1]}`)).refusal, line).toBe(
      "not_granted",
    );
});

test("a signed address works exactly as given, with no token, for that sandbox, while it holds the repo", async () => {
  const { rest, send, curl, listen, grant, written, upstream } = await startGithubRig();
  const address = String((await rest("GET /tarball/main")).headers.location);
  expect((await send("GET", address)).said).toBe("an archive");
  expect(upstream.requests.at(-1).headers.authorization).toBeUndefined();

  const before = upstream.requests.length;
  for (const other of [`${address}&x=1`, address.split("?")[0], address.replace("/blobs/", "/blobs/1")])
    expect((await send("GET", other)).refusal).toBe("not_granted");
  expect((await send("PUT", address, "data")).refusal).toBe("not_granted");
  expect(await curl("--path-as-is", address.replace("/blobs/", "/mine/../blobs/"))).toContain("not_granted");
  const neighbour = await listen({ agentId: "scout", isolation: "another" });
  expect(await curl("--proxy", `http://127.0.0.1:${neighbour}`, address)).toContain("not_granted");
  grant([written({ host: "other.example.test", effect: "deny" })]);
  expect((await send("GET", address)).refusal).toBe("denied");
  grant([], []);
  expect((await send("GET", address)).refusal).toBe("not_granted");
  expect(upstream.requests).toHaveLength(before);
});

test("an App's token is renewed before it runs out, and a failure to get one is said", async () => {
  const { github, rest, home, upstream } = await startGithubRig([{ tokenEnv: undefined }]);
  github.settings.tokenMs = 30_000;
  for (let count = 0; count < 2; count++) expect((await rest("GET ")).status).toBe(200);
  expect(new Set(upstream.requests.map(({ headers }) => headers.authorization)).size).toBe(2);
  home.answers["github.token"] = () => ({ problem: "it is not installed there" });
  expect((await rest("GET ")).json).toMatchObject({
    code: "no_app_token",
    reason: expect.stringContaining("not installed"),
  });
});

test("GitHub's token for cloning does not reach the sandbox", async () => {
  const { rest, graphql } = await startGithubRig([{ graphql: true }]);
  expect((await rest("GET ")).json).toMatchObject({ full_name: REPO, temp_clone_token: "**********" });
  const query =
    '{ repository(owner: "example", name: "widgets") { ...A } } fragment A on Repository { a: tempCloneToken }';
  expect((await graphql(query)).refusal).toBe("graphql_refused");
});

test("a token for cloning is masked wherever the chunks end, and nothing else changes", () => {
  const answer = (token: string) =>
    JSON.stringify({ a: "é".repeat(900), temp_clone_token: token, b: "é".repeat(900) }, null, 2);
  const stream = withoutCloneTokens(createMask(["a-secret"]).stream());
  const pieces = Array.from(Buffer.from(answer("DUMMY")), (byte) => stream.push(Buffer.of(byte)));
  expect(Buffer.concat([...pieces, stream.flush()]).toString()).toBe(answer("*****"));
});

test("at the repository's web address, only git's reads and downloads get the token", async () => {
  const { send, upstream } = await startGithubRig();
  for (const path of [
    "",
    "/settings/hooks",
    "/security/secret-scanning",
    ".git/settings",
    "/info/refs/x",
    "/raw/..%2Fsettings",
  ])
    expect((await send("GET", `/${REPO}${path}`)).refusal, path).toBe("not_granted");
  expect(upstream.requests).toEqual([]);
  for (const path of [
    "/info/refs?service=git-upload-pack",
    ".git/info/lfs/locks",
    "/archive/main.zip",
    "/releases/download/v1/a",
  ])
    expect((await send("GET", `/${REPO}${path}`)).refusal, path).toBeUndefined();
});

test("an approved request goes with the App's token, under the repo's rules, if the repo would carry it", async () => {
  const { github, rest, send, grant, written, home, upstream } = await startGithubRig([{ tokenEnv: undefined }]);
  const ask = (pathPrefix: string) =>
    written({ id: pathPrefix, pathPrefix, effect: "ask", injection: { kind: "none" } });
  grant([ask(`/api/v3/repos/${REPO}/pulls`), ask(`/${REPO}.git/git-receive-pack`)]);
  home.answers["request.ask"] = () => ({ answer: "no", approvalId: "a1" });
  expect((await rest("POST /pulls", { head: "scout/a" })).refusal).toBe("approval_denied");
  expect(upstream.requests).toEqual([]);

  home.answers["request.ask"] = () => ({ answer: "yes", approvalId: "a2", by: "olive" });
  expect((await rest("POST /pulls", { head: "scout/a" })).status).toBe(201);
  expect((await rest("POST /pulls/1/reviews", { event: "APPROVE" })).refusal).toBe("review_refused");
  expect((await send("POST", `/${REPO}.git/git-receive-pack`, "junk")).refusal).toBe("push_refused");
  expect((await rest("PUT /pulls/1/merge", {})).status).toBe(401);
  expect(github.items).toMatchObject([{ state: "open" }]);
});
