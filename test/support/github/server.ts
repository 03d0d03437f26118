// The stand-in for GitHub as a server: its API, real git behind a token, Git LFS, and the storage that it signs addresses for.
import { execFileSync } from "node:child_process";
import type { RequestListener } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gitServer } from "../git-server.ts";
import { type Github, mayDo } from "./api.ts";
import { serveGraphql } from "./graphql.ts";
import { REPO } from "./state.ts";

const GIT_PATH = /^\/([^/]+\/[^/]+?)(?:\.git)?\/(info\/refs|git-\w+-pack)/;

/** `REPO` has one commit on main. */
export function serveGithub(github: Github, root: string) {
  let made: ReturnType<typeof gitServer> | undefined;
  /** Made at their first use, since most tests call only the API. */
  function repositories() {
    if (made) return made;
    [made] = github.repos.map((repo) => gitServer(root, repo));
    commit("refs/heads/main", "README.md", "Widgets\n");
    return made;
  }
  const env = {
    PATH: process.env.PATH,
    GIT_AUTHOR_NAME: "Olive",
    GIT_COMMITTER_NAME: "Olive",
    EMAIL: "olive@example.test",
  };
  function git(args: string[], input = ""): string {
    repositories();
    return execFileSync("git", ["-C", join(root, `${REPO}.git`), ...args], { env, input, encoding: "utf8" }).trim();
  }
  /** Makes a commit that holds only this file. */
  function commit(ref: string, name: string, text: string, parent?: string): void {
    const tree = git(["mktree"], `100644 blob ${git(["hash-object", "-w", "--stdin"], text)}\t${name}\n`);
    git(["update-ref", ref, git(["commit-tree", tree, "-m", name, ...(parent ? ["-p", parent] : [])])]);
  }

  /** By object id, the address of its content. */
  const lfs = new Map<string, string>();
  serveGraphql(github);
  github.app.post(`/${REPO}.git/info/lfs/objects/batch`, async (c) => {
    if (!github.actorOf(c.req.header("authorization"))) return c.json({}, 401);
    const { operation, objects } = await c.req.json();
    for (const { oid } of objects) if (operation === "upload") lfs.set(oid, github.signed(""));
    const answer = objects.map((object) => ({
      ...object,
      authenticated: true,
      actions: { [operation]: { href: lfs.get(object.oid) } },
    }));
    return c.json({ objects: answer }, 200, { "content-type": "application/vnd.git-lfs+json" });
  });

  const handler: RequestListener = async (request, response) => {
    const { method, headers } = request;
    const [, repo, service] = GIT_PATH.exec(request.url) ?? [];
    if (service) {
      const actor = github.actorOf(headers.authorization);
      const level = request.url.includes("git-receive-pack") ? "write" : "read";
      if (actor && mayDo(actor, repo, "contents", level)) repositories().handler(request, response);
      else response.writeHead(actor ? 403 : 401).end();
      return;
    }
    const url = `${new URL(github.web).protocol}//${headers.host}${request.url}`;
    const body = method === "GET" || method === "HEAD" ? undefined : await buffer(request);
    if (method === "PUT" && github.files.has(url)) github.files.set(url, body);
    const answer = await github.fetch(
      new Request(url, {
        method,
        headers: Object.entries(headers).map(([name, value]) => [name, String(value)]),
        body,
      }),
    );
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(Buffer.from(await answer.arrayBuffer()));
  };
  return { handler, refs: () => repositories().refs(), git, commit };
}
