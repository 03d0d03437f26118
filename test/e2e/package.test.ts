// The package as npm installs it, away from this checkout and its node_modules.
import { execFile } from "node:child_process";
import { appendFileSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ROOT } from "../../scripts/checkout.ts";
import { createPlane } from "../support/plane.ts";

const INSTALL_TIMEOUT_MS = 600_000;
/**
 * A global install has no lock file, so without a date each run would try other versions, some of them half published.
 * Move it forward when package.json needs a later release, or npm says ETARGET.
 */
const PUBLISHED_BEFORE = "2026-12-29T12:00:00Z";

const dir = mkdtempSync(join(tmpdir(), "roost-package-"));
const repository = join(dir, "roost.git");
/** Without what `npm test` tells its children about the checkout. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_(?!config_registry)|ROOST_|INIT_CWD)/.test(name)),
);
// As on a machine with no compiler, which spares three builds of ssh2's optional addons.
env.MAKE = "false";
const run = async (program, args, cwd = dir) => (await promisify(execFile)(program, args, { cwd, env })).stdout;

/** Each resolves to what npm is to install. */
const SOURCES = {
  "npm pack": async () => join(dir, (await run("npm", ["pack", "--silent", "--pack-destination", dir], ROOT)).trim()),
  "a git URL": async () => `git+file://${repository}`,
};

beforeAll(async () => {
  // The files as they stand, committed or not.
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  const git = (...args) => run("git", [...identity, "--git-dir", repository, "--work-tree", ROOT, ...args], ROOT);
  await run("git", ["init", "--bare", repository]);
  await git("add", "--all");
  await git("commit", "--message", "Snapshot");
});

afterAll(() => rmSync(dir, { recursive: true, force: true }));

test.concurrent.for(Object.keys(SOURCES))(
  "installed from %s, `roost init` and `roost up` answer a hook",
  { timeout: INSTALL_TIMEOUT_MS },
  async (source, context) => {
    const prefix = mkdtempSync(join(dir, "prefix-"));
    const flags = ["--global", "--prefix", prefix, "--prefer-offline", "--no-audit", "--loglevel=error"];
    await run("npm", ["install", ...flags, `--before=${PUBLISHED_BEFORE}`, await SOURCES[source]()]);
    const bin = join(prefix, "bin/roost");
    expect(readdirSync(join(prefix, "lib/node_modules"))).toEqual(["roost"]);
    expect(readdirSync(join(realpathSync(bin), "../.."))).not.toContain("core");

    const plane = await createPlane({ config: {}, bin });
    context.onTestFinished(plane.remove);
    rmSync(plane.configPath);
    expect(await plane.roost("init", "--yes", "--config", plane.configPath)).toMatchObject({ code: 0 });
    appendFileSync(plane.configPath, `\ndeployment: ${plane.deployment}\n`);
    await plane.start();
    const { stdout } = await plane.roost("hook", "send", "hello", "Hello!", "--config", plane.configPath);
    expect(stdout).toMatch(/not an AI[\s\S]*network interfaces: lo\nvisits so far: 1/);
  },
);
