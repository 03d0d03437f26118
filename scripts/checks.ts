// `npm run lint`, `npm run knip`, `npm test` and `npm run test:fast`. Each sets the process's exit code.
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "./build/index.ts";
import { progress, ROOT } from "./checkout.ts";
import { makeFolderInMemory } from "./memory-folder.ts";
import { catchSignals, run } from "./run.ts";
import { releaseEngine } from "./setup/engine.ts";
import { tally } from "./tally.ts";

const LINTERS: [tool: string, ...args: string[]][] = [
  ["biome", "check", "--error-on-warnings", "."],
  ["tsc", "-p", "tsconfig.json"],
  ["tsc", "-p", "edge/tsconfig.json"],
  ["tsc", "-p", "console/web/tsconfig.json"],
  ["depcruise", "core", "edge", "host-agent", "console"],
];

const FAST = "--project=!e2e";
/** The share of each property's cases that `npm run test:fast` tries. */
const FAST_RUNS = "0.1";

type VitestRun = { exitCode: number; report: unknown };

const runTool = (tool: string, args: string[], env = process.env): Promise<number> =>
  run(join(ROOT, "node_modules/.bin", tool), args, { cwd: ROOT, env });

/** Runs every linter, so that one run shows all there is to fix, and resolves to those that failed. */
async function runLinters(signal: AbortSignal): Promise<string[]> {
  const failed: string[] = [];
  for (const [tool, ...args] of LINTERS) {
    if (signal.aborted) break;
    const line = [tool, ...args].join(" ");
    progress(`> ${line}`);
    if ((await runTool(tool, args)) !== 0) failed.push(line);
  }
  return failed;
}

export async function lint(): Promise<void> {
  const signal = catchSignals();
  const failed = await runLinters(signal);
  for (const line of failed) progress(`Failed: ${line}`);
  process.exitCode = signal.reason ?? Math.min(failed.length, 1);
}

export async function knip(args: string[]): Promise<void> {
  process.exitCode = await runTool("knip", args);
}

/** Resolves to vitest's exit code, and to its report if it got as far as writing one. */
async function runVitest(args: string[], file: string): Promise<VitestRun> {
  // Beside the user's own, the default one would print each line again.
  const shown = args.some((arg) => arg.startsWith("--reporter")) ? [] : ["--reporter=default"];
  const words = ["run", ...shown, "--reporter=json", `--outputFile.json=${file}`, ...args];
  // Each of the edge's tests makes its databases anew, and on a disk it would wait for every commit.
  const memory = args.includes(FAST) ? makeFolderInMemory() : undefined;
  const exitCode = await runTool("vitest", words, memory ? { ...process.env, TMPDIR: memory } : process.env);
  if (memory) rmSync(memory, { recursive: true, force: true });
  return { exitCode, report: existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined };
}

/**
 * On a new machine, installing programs and building the image take minutes and keep one core busy at most, so they
 * go on beside the linters and the fast tests. What fails here is tried again when the end-to-end tests begin.
 */
async function prepareEarly(): Promise<void> {
  // There, the question whether to install packages must not be lost among other output.
  if (process.stdin.isTTY && !process.env.CI) return;
  await run(process.execPath, [join(ROOT, "scripts/setup/e2e.ts")], { stdio: ["ignore", 2, 2] });
}

/** With arguments it is a narrowed run: no linters, and the tests that a filter leaves out are not failures. */
export async function test(args: string[]): Promise<void> {
  const signal = catchSignals();
  const scratch = mkdtempSync(join(tmpdir(), "roost-test-"));
  const runs: VitestRun[] = [];
  const failedChecks: string[] = [];
  async function vitest(...words: string[]): Promise<void> {
    if (!signal.aborted) runs.push(await runVitest(words, join(scratch, `report-${runs.length}.json`)));
  }
  try {
    if (args.length > 0) await vitest(...args);
    else {
      // First, so that dist/ does not change under the fast tests.
      await build().catch(() => undefined);
      const prepared = signal.aborted ? undefined : prepareEarly();
      failedChecks.push(...(await runLinters(signal)));
      await vitest(FAST);
      await prepared;
      await vitest("--project=e2e");
    }
    // An interrupted vitest skips its own teardown.
    await releaseEngine();
    if (signal.aborted) return;
    const filtered = args.some((arg) => /^(-t|--testNamePattern)|:\d+$/.test(arg));
    const tallies = runs.map((each, at) => tally({ ...each, failedChecks: at === 0 ? failedChecks : [], filtered }));
    const passed = tallies.reduce((sum, each) => sum + each.passed, 0);
    const failures = tallies.flatMap((each) => each.failures);
    for (const failure of failures) console.log(`Failed: ${failure}`);
    console.log(`${passed} passed, ${failures.length} failed`);
    process.exitCode = Math.min(failures.length, 1);
  } finally {
    if (signal.aborted) process.exitCode = signal.reason;
    rmSync(scratch, { recursive: true, force: true });
  }
}

export function testFast(args: string[]): Promise<void> {
  process.env.ROOST_TEST_RUNS ??= FAST_RUNS;
  return test([FAST, ...args]);
}
