// The grants that `repos` derives, with a server of the test's own in GitHub's place.
import { expect, test } from "vitest";
import { repoGrants } from "../../../core/config/derive.ts";
import { gitServer } from "../../support/git-server.ts";
import { scaled } from "../../support/seeded.ts";
import { SANDBOX, SECRET, startRig } from "./rig.ts";

/** git streams a push that is larger than its buffer, and sends a smaller one whole. */
const POST_BUFFER = 70_000;
const LARGE = scaled(2_000_000);

async function withRepo(push: string[], issues: "read" | "write" = "read", spec = {}) {
  const rig = await startRig({
    handler(request, response) {
      if (!request.url.startsWith("/repos/")) return server.handler(request, response);
      response.writeHead(request.url.endsWith("/pulls/2") ? 404 : 200).end("{}");
    },
  });
  const server = gitServer(`${rig.dir}/server`, "acme/site");
  const grants = repoGrants({ repo: "acme/site", push, issues, tokenEnv: "API_KEY" });
  rig.put(
    grants.map((grant) => ({ ...grant, host: "api.example.test", port: rig.upstream.port })),
    spec,
  );
  const sh = (script: string) =>
    rig.run("sh", ["-ec", script], {
      GIT_SSL_CAINFO: `${rig.dir}/proxy-ca.pem`,
      GIT_CONFIG_NOSYSTEM: "1",
      URL: `${rig.origin}/acme/site.git`,
    });
  const clone = (bytes = 100) =>
    sh(`git config --global user.email a@example.test; git config --global user.name A
        git config --global http.postBuffer ${POST_BUFFER}; git clone -q $URL w
        cd w; head -c ${bytes} /dev/urandom > large; git add large; git commit -qm one`);
  return { ...rig, server, sh, clone };
}

test("git pushes the agent's branches, and prints why it may push no other", async () => {
  const { sh, clone, server, upstream, audit } = await withRepo(["scout/*"]);
  expect((await clone(LARGE)).code).toBe(0);
  const refused = await sh("cd w; git push origin HEAD:refs/heads/main HEAD:refs/heads/scout/a");
  expect(refused.code).toBe(1);
  expect(refused.stderr).toContain("[remote rejected] HEAD -> main (Roost: scout may push only scout/*)");
  expect(refused.stderr).toContain("HEAD -> scout/a (Roost refused another ref of this push)");
  expect(refused.stderr).toContain("remote: Roost refused this push");
  expect((await sh("cd w; git tag scout/t; git push origin scout/t")).stderr).toContain("[remote rejected] scout/t");
  expect(server.refs()).toEqual([]);

  const pushed =
    await sh(`cd w; git push origin HEAD:refs/heads/scout/a HEAD:refs/heads/scout/b; git push origin :scout/b
    cd ..; git clone -q --depth 1 -b scout/a $URL again; cmp w/large again/large`);
  expect(pushed).toMatchObject({ code: 0 });
  expect(server.refs()).toEqual(["refs/heads/scout/a"]);
  expect(upstream.requests[0].headers.authorization).toBe(`Basic ${btoa(`x-access-token:${SECRET}`)}`);
  expect(await audit()).toContainEqual(
    expect.objectContaining({ verdict: "refused", reason: expect.stringContaining("refs/heads/main") }),
  );
});

test("promise 11: public work on one issue pushes to no other issue's branch", async () => {
  const { sh, clone, server, leases } = await withRepo(["scout/*"]);
  leases.openTurn(SANDBOX, "turn-2", { trust: "public", branch: "scout/issue-1" });
  leases.renew("turn-2");
  await clone();
  const push = (branch: string) => sh(`cd w; git push origin HEAD:refs/heads/scout/${branch}`);
  expect((await push("issue-10")).stderr).toContain("this public conversation may push only scout/issue-1,");
  await push("issue-1");
  expect(server.refs()).toEqual(["refs/heads/scout/issue-1"]);
});

test("promise 11: public work with no branch of its own moves only the branches that it made", async () => {
  const { sh, clone, server, leases } = await withRepo(["scout/*"]);
  const push = (refspec: string) => sh(`cd w; git commit -qm more --allow-empty; git push origin ${refspec}`);
  const beginWork = (eventId: string) => {
    leases.openTurn(SANDBOX, eventId, { trust: "public", eventId });
    leases.renew(eventId);
  };
  await clone();
  beginWork("first");
  for (const _ of ["made", "moved"]) expect(await push("HEAD:refs/heads/scout/a")).toMatchObject({ code: 0 });

  beginWork("second");
  for (const refspec of ["HEAD:refs/heads/scout/a", ":scout/a"])
    expect((await push(refspec)).stderr).toContain("may push only new branches, and those that it made");
  await push("HEAD:refs/heads/scout/b");
  expect(server.refs()).toEqual(["refs/heads/scout/a", "refs/heads/scout/b"]);
});

test("promise 11: the home says whose a branch is that this host-agent did not see made", async () => {
  const { sh, clone, server, leases, home, journal, origin } = await withRepo(["scout/*"]);
  const [url, ref] = [`${origin}/acme/site`, "refs/heads/scout/a"];
  await clone();
  // Past the proxy, as if before a restart.
  await sh(`cd w; git push ../server/acme/site.git HEAD:${ref} HEAD:refs/heads/scout/other`);
  home.answers["git.own"] = (asked) =>
    asked.eventId === "first" && asked.url === url ? asked.refs.filter((each) => each === ref) : [];
  leases.openTurn(SANDBOX, "turn-2", { trust: "public", eventId: "first" });
  leases.renew("turn-2");
  expect((await sh("cd w; git push origin :scout/other")).stderr).toContain("those that it made");
  expect(await sh("cd w; git push origin :scout/a HEAD:refs/heads/scout/b")).toMatchObject({ code: 0 });
  expect(server.refs()).toEqual(["refs/heads/scout/b", "refs/heads/scout/other"]);
  expect(
    journal
      .peek()
      .entries.map(({ report }) => report)
      .filter(({ kind }) => kind === "git.made"),
  ).toEqual([{ kind: "git.made", agentId: "scout", url, refs: ["refs/heads/scout/b"], eventId: "first" }]);
});

test.each([true, undefined])(
  "promise 11: a stranger cannot make the branch that a channel (%s) will check out for an issue",
  async (isGivenBranches) => {
    const { sh, clone, leases } = await withRepo(["scout/*"], "read", { isGivenBranches });
    leases.openTurn(SANDBOX, "turn-2", { trust: "public", eventId: "first" });
    leases.renew("turn-2");
    await clone();
    const push = (branch: string) => sh(`cd w; git push origin HEAD:refs/heads/scout/${branch}`);
    for (const branch of ["issue-12", "pr-3-guests"])
      expect((await push(branch)).stderr).toContain(isGivenBranches ? "choose another name" : "[new branch]");
    expect((await push("fix-issue-12")).stderr).toContain("[new branch]");
  },
);

test("a host with a git grant is spoken to in HTTP/1.1, on which git does not hang", async () => {
  const { connectTls } = await withRepo([]);
  expect((await connectTls({ ALPNProtocols: ["h2", "http/1.1"] })).alpnProtocol).toBe("http/1.1");
});

test("a read-only repo takes no push, and no write that the proxy cannot read", async () => {
  const { sh, clone, curl, origin, upstream } = await withRepo([]);
  await clone(LARGE);
  expect((await sh("cd w; git push origin HEAD:refs/heads/scout/a")).stderr).toContain("scout may only read this repo");
  const before = upstream.requests.length;
  for (const [path, ...args] of [
    ["git-receive-pack", "-d", "junk"],
    ["git-receive-pack", "-d", "0000", "-H", "content-encoding: gzip"],
    ["git-receive-pack", "-d", "0000", "-X", "GET"],
    ["git-receive-%70ack", "-d", "0000"],
    ["git-receive-pack;/git-upload-pack", "-d", "0000"],
    ["info/lfs/objects/batch", "-d", '{"operation":"upload"}'],
  ]) {
    expect(JSON.parse(await curl(`${origin}/acme/site.git/${path}`, ...args)).code).toMatch(/push_refused|not_granted/);
  }
  expect(upstream.requests).toHaveLength(before);
});

test.each([
  ["read", "POST /pulls", undefined],
  ["read", "PATCH /pulls/1", "not_own_pull_request"],
  ["read", "POST /issues/1/comments", undefined],
  ["read", "POST /issues/2/comments", "not_a_pull_request"],
  ["read", "POST /issues/1/labels", "not_granted"],
  ["write", "POST /issues/2/comments", undefined],
  ["write", "POST /issues/2/labels", undefined],
  ["write", "PUT /pulls/1/merge", "not_granted"],
  ["write", "POST /merges", "not_granted"],
  ["write", "PATCH /git/refs/heads/main", "not_granted"],
] as const)("with issues: %s, %s is refused as %s", async (issues, line, code) => {
  const { send, upstream } = await withRepo(["scout/*"], issues);
  const [method, path] = line.split(" ");
  expect((await (await send(`/repos/acme/site${path}`, { method, body: "{}" })).body.json()).code).toBe(code);
  expect(upstream.requests.some((request) => request.method === method)).toBe(code === undefined);
});
