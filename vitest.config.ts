import { globSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { cloudflareTest } from "@cloudflare/vitest-plugin";
import { defineConfig, type Plugin } from "vitest/config";
import { CACHE, DIST, NO_CALL_OUTS, ROOT } from "./scripts/checkout.ts";
import { SlowestFirst } from "./scripts/slowest-first.ts";

// Set here, so that they also hold when vitest is run directly.
Object.assign(process.env, NO_CALL_OUTS, { ROOST_CACHE_DIR: CACHE });
// wrangler.toml names this folder, and the edge tests need no build.
mkdirSync(join(DIST, "web"), { recursive: true });

/** Tests of the edge's code that need Node, such as for its fake timers. */
const EDGE_IN_NODE = "test/edge/**/*.node.test.ts";
const IN_NODE = ["test/{core,host-agent,console,scripts,docs,chaos}/**/*.test.{ts,tsx}", EDGE_IN_NODE];
/** A file that replaces a module, imports JSX or weighs its own process gets a process to itself, and vite's transforms. */
const ALONE = globSync(IN_NODE, { cwd: ROOT }).filter((path) =>
  /vi\.(mock|doMock|resetModules)\(|\.tsx";|memoryUsage/.test(readFileSync(join(ROOT, path), "utf8")),
);
const QUICK = { testTimeout: 30_000, hookTimeout: 30_000 };

/**
 * Cloudflare's plugin has vite transform every package and send it to workerd, which takes longer than Roost's own
 * source does. workerd can load them itself.
 */
const packagesAsTheyAre: Plugin = {
  name: "packages-as-they-are",
  config({ test }) {
    if (test?.server?.deps) test.server.deps.inline = [];
  },
};

export default defineConfig({
  test: {
    maxWorkers: 2,
    sequence: { sequencer: SlowestFirst },
    projects: [
      {
        test: {
          ...QUICK,
          name: "unit",
          // Starting a process and importing the source anew would take longer than most files do.
          isolate: false,
          // Node runs the source as it is. Through vite, each use of an import is a call.
          experimental: { viteModuleRunner: false, nodeLoader: false },
          setupFiles: "test/support/shared-worker.ts",
          include: IN_NODE,
          exclude: ALONE,
        },
      },
      { test: { ...QUICK, name: "unit-alone", include: ALONE } },
      {
        plugins: [
          cloudflareTest({
            wrangler: { configPath: "./wrangler.toml" },
            // vitest's own messages to workerd would be compressed.
            miniflare: { compatibilityFlags: ["no_web_socket_compression"] },
          }),
          packagesAsTheyAre,
        ],
        // ssh2 compiles WebAssembly on import, which workerd allows only while a Worker starts. The tunnel is
        // tested end to end, against a real sshd.
        resolve: { alias: { ssh2: join(ROOT, "test/edge/no-ssh.ts") } },
        // Each test resets the objects itself, and importing the Worker anew for every file would take most of the time.
        test: {
          ...QUICK,
          name: "edge",
          expect: { poll: { interval: 2 } },
          env: { ROOST_TEST_RUNS: process.env.ROOST_TEST_RUNS ?? "1" },
          isolate: false,
          setupFiles: "test/edge/setup.ts",
          include: ["test/edge/**/*.test.ts"],
          exclude: [EDGE_IN_NODE],
        },
      },
      {
        test: {
          name: "e2e",
          include: ["test/e2e/**/*.test.ts"],
          globalSetup: "test/support/global-setup.ts",
          // One more than CI has cores, since at most times one file is waiting for a timer, a server or Docker.
          maxWorkers: 3,
          testTimeout: 180_000,
          hookTimeout: 300_000,
          expect: { poll: { timeout: 60_000, interval: 100 } },
          // After the quick projects, whose failures should not wait behind Docker.
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
