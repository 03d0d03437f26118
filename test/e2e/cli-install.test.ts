// Real npm, against a registry that has moved on or misbehaves.
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeEach, expect, test, vi } from "vitest";
import { installLocked } from "../../host-agent/clis/npm.ts";
import { startUpstream } from "../support/upstream.ts";

const dir = mkdtempSync(join(tmpdir(), "roost-cli-install-"));
const files = new Map<string, Buffer | string>();
const registry = await startUpstream({
  handler: ({ url }, response) => response.writeHead(files.has(url) ? 200 : 404).end(files.get(url)),
});
let lock: Parameters<typeof installLocked>[0];
let folder: string;

const tarballPath = (name, version = "1.0.0") => `/${name}/-/${name}-${version}.tgz`;

/** Returns the package's entry in a lock. */
function publish(name, fields = {}) {
  const manifest = { name, version: "1.0.0", ...fields };
  const source = mkdtempSync(join(dir, "source-"));
  mkdirSync(join(source, "package"));
  writeFileSync(join(source, "package/package.json"), JSON.stringify(manifest));
  const bytes = execFileSync("tar", ["-cz", "-C", source, "package"]);
  const integrity = `sha512-${hash("sha512", bytes, "base64")}`;
  const path = tarballPath(name, manifest.version);
  const { versions = {} } = JSON.parse(String(files.get(`/${name}`) ?? "{}"));
  versions[manifest.version] = { ...manifest, dist: { integrity, tarball: registry.origin + path } };
  files.set(path, bytes);
  files.set(`/${name}`, JSON.stringify({ name, versions, "dist-tags": { latest: manifest.version } }));
  return { ...manifest, integrity };
}

beforeEach(() => {
  files.clear();
  const binary = (name, libc) => ({
    ...publish(name, { os: ["linux"], cpu: [process.arch], libc: [libc] }),
    optional: true,
  });
  const packages = {
    "": { dependencies: { tool: "1.0.0" } },
    "node_modules/tool": publish("tool", {
      dependencies: { helper: "^1.0.0" },
      optionalDependencies: { "tool-glibc": "1.0.0", "tool-musl": "1.0.0" },
    }),
    "node_modules/helper": publish("helper"),
    "node_modules/tool-glibc": binary("tool-glibc", "glibc"),
    "node_modules/tool-musl": binary("tool-musl", "musl"),
  };
  lock = { lockfileVersion: 3, packages };
  folder = mkdtempSync(join(dir, "install-"));
  vi.stubEnv("npm_config_registry", registry.origin);
  vi.stubEnv("npm_config_cache", mkdtempSync(join(dir, "cache-")));
  vi.stubEnv("npm_config_fetch_retries", "0");
});
afterEach(() => vi.unstubAllEnvs());
afterAll(async () => {
  await registry.close();
  rmSync(dir, { recursive: true, force: true });
});

test("a newer release of a dependency is not installed, so one that is half published breaks nothing", async () => {
  publish("helper", { version: "1.1.0", dependencies: { "not-there-yet": "^2.0.0" } });
  await installLocked(lock, folder);
  expect(JSON.parse(readFileSync(join(folder, "node_modules/helper/package.json"), "utf8")).version).toBe("1.0.0");
});

test("the binary is the one that a sandbox can run, whatever npm is set to on the machine", async () => {
  vi.stubEnv("npm_config_libc", "musl");
  vi.stubEnv("npm_config_omit", "optional");
  await installLocked(lock, folder);
  const installed = readdirSync(join(folder, "node_modules"));
  expect(installed).toContain("tool-glibc");
  expect(installed).not.toContain("tool-musl");
});

test("a package whose content has changed is refused", async () => {
  publish("helper", { main: "other.js" });
  await expect(installLocked(lock, folder)).rejects.toThrow(/EINTEGRITY/);
});

test("an install that lacks its binary fails, and names it", async () => {
  files.delete(tarballPath("tool-glibc"));
  await expect(installLocked(lock, folder)).rejects.toThrow("npm could not fetch tool-glibc.");
});
