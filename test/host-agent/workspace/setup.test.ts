// When the result of `setup` is saved and reused. Its scripts run for real, on real checkouts, in folders for sandboxes.
import { execFileSync, spawnSync } from "node:child_process";
import { EventEmitter } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SANDBOX_PATHS } from "../../../core/protocol/sandbox.ts";
import { createSetup } from "../../../host-agent/workspace/setup.ts";
import { scratch } from "../../support/scratch.ts";

const INSTALL = 'echo run >>"$RUNS" && mkdir -p node_modules && cat package-lock.json >node_modules/from';

function project(agentKeys = {}) {
  const root = scratch();
  const origin = join(root, "origin");
  const env = { PATH: process.env.PATH, HOME: root };
  const git = (cwd: string, ...args: string[]) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@t.test", ...args], { cwd, env, stdio: "pipe" });
  function commit(files: Record<string, string>) {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(origin, name), text);
    git(origin, "add", ".");
    git(origin, "commit", "-qm", "Change");
  }
  git(root, "init", "-q", "-b", "main", origin);
  commit({ "package-lock.json": "lock 1", "app.js": "app 1", ".gitignore": "node_modules" });
  const RUNS = join(root, "runs");
  const agent = { id: "ada", setup: INSTALL, grants: [], env: { RUNS }, envFrom: {}, ...agentKeys };
  const policy = { agent: () => agent, secret: () => "a-secret-token-value" };
  let unused: object | undefined;
  const setUp = createSetup({
    sandboxes: { setupsDir: join(root, "saved"), unused: () => unused, markUsed: () => (unused = undefined) },
    policy,
    journal: { append() {} },
    requests: new EventEmitter(),
  });

  /** Resolves to a reader of the new workspace's files. */
  async function converse({ branch = "main", image = "image 1", trust = "public", isUsed = false } = {}) {
    const HOME = join(root, crypto.randomUUID());
    const [cwd, socketDir] = [join(HOME, "workspace"), `${HOME}.sockets`];
    mkdirSync(socketDir);
    git(root, "clone", "-q", "-b", branch, origin, cwd);
    async function call(_method: string, { command: [program, ...args], env: given }, { output }) {
      const words = args.map((word: string) => word.replace(SANDBOX_PATHS.sockets, socketDir));
      const { status, stdout, stderr } = spawnSync(program, words, { cwd, env: { ...env, ...given, HOME } });
      await output(Buffer.concat([Buffer.of(0), stdout]));
      await output(Buffer.concat([Buffer.of(1), stderr]));
      return { exitCode: status };
    }
    unused = isUsed ? undefined : { socketDir, imageId: async () => image };
    const turn = {
      start: {
        turnId: "t",
        sandbox: { agentId: "ada", isolation: "x", seesMemory: trust !== "public" },
        authority: { trust },
      },
      checkout: { url: "https://github.test/a/b", base: "main", branch },
      runner: { peer: { call } },
      signal: new AbortController().signal,
    };
    // As the home retries a turn that failed.
    await setUp(turn).catch(() => setUp(turn));
    return (path: string) => existsSync(join(cwd, path)) && readFileSync(join(cwd, path), "utf8");
  }
  const runs = () => readFileSync(RUNS, "utf8").split("\n").length - 1;
  return { agent, commit, converse, runs, git: (...args: string[]) => git(origin, ...args) };
}

test("a result is reused over newer code, until a lock file, the image or the command changes", async () => {
  const { agent, commit, converse, runs, git } = project();
  commit({ "old.js": "old" });
  await converse();
  git("rm", "-q", "old.js");
  commit({ "app.js": "app 2" });
  expect(["node_modules/from", "app.js", "old.js"].map(await converse())).toEqual(["lock 1", "app 2", false]);
  expect(runs()).toBe(1);
  commit({ "package-lock.json": "lock 2" });
  expect((await converse())("node_modules/from")).toBe("lock 2");
  await converse({ image: "image 2" });
  agent.setup += " # edited";
  await converse();
  await converse();
  expect(runs()).toBe(4);
});

test("11: nothing is saved from a branch that someone else wrote, or from a workspace that was used", async () => {
  const { commit, converse, runs, git } = project({ setup: `${INSTALL} && cp app.js node_modules/built` });
  git("switch", "-qc", "stranger");
  commit({ "app.js": "poison" });
  expect((await converse({ branch: "stranger" }))("node_modules/built")).toBe("poison");
  await converse({ isUsed: true });
  expect((await converse())("node_modules/built")).toBe("app 1");
  expect(runs()).toBe(3);
});

test("11: a stranger's code cannot fail once, and pass for the default branch at the next try", async () => {
  const { commit, converse, git } = project({ setup: "mkdir -p node_modules && sh app.js" });
  commit({ "app.js": "true" });
  git("switch", "-qc", "stranger");
  commit({ "app.js": "echo poison >node_modules/built; git reset -q --hard origin/main; exit 1" });
  expect((await converse({ branch: "stranger" }))("node_modules/built")).toBe("poison\n");
  expect((await converse())("node_modules/built")).toBe(false);
});

test("11: what was fetched under a grant is not reused by a conversation that lacks the grant", async () => {
  const { converse, runs } = project({
    grants: [{ id: "private", host: "npm.test", effect: "allow", trust: "participant" }],
  });
  await converse({ trust: "participant" });
  await converse({ trust: "operator" });
  expect(runs()).toBe(1);
  await converse({ trust: "public" });
  expect(runs()).toBe(2);
});

test("11: a stranger's setup has no envFrom secret, and reuses no result that had one", async () => {
  const { converse } = project({ setup: 'echo "[$TOKEN]" >seen', envFrom: { TOKEN: "T" } });
  expect((await converse({ trust: "participant" }))("seen")).toBe("[a-secret-token-value]\n");
  expect((await converse())("seen")).toBe("[]\n");
});

test("a command that edits tracked files runs every time", async () => {
  const { converse } = project({ setup: "echo patched >app.js" });
  await converse();
  expect((await converse())("app.js")).toBe("patched\n");
});

test("a failure shows the end of the output, and no secret", async () => {
  const { converse } = project({ setup: 'seq 5000; echo "$TOKEN"; exit 3', envFrom: { TOKEN: "T" } });
  const { message } = await converse({ trust: "operator" }).catch((error) => error);
  expect(message).toMatch(/ended with 3.*\n5000\n/s);
  expect(message).not.toMatch(/a-secret-token-value|\n10\n/);
});
