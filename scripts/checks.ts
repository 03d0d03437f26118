// `npm run lint`, `npm run knip`, `npm test` and `npm run test:fast`. Each sets the process's exit code.
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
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
/** The share of each property's cases that `npm run test:fast` tries. It also makes large inputs smaller. */
const FAST_RUNS = "0.1";

/** Each worker loads the source anew, so more than a few would gain little. */
const MAX_CORES = 8;

type VitestRun = { exitCode: number; report: unknown; filtered: boolean };
type VitestOptions = {
  /** On a disk, the edge's tests would wait for every commit to their databases. */
  inMemory?: boolean;
  /** It gets the processor time that others leave. */
  yielding?: boolean;
};
type Session = {
  vitest(args: string[], options?: VitestOptions): Promise<void>;
  failedChecks: string[];
  signal: AbortSignal;
};

const pathOf = (tool: string): string => join(ROOT, "node_modules/.bin", tool);
const runTool = (tool: string, args: string[]): Promise<number> => run(pathOf(tool), args, { cwd: ROOT });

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
async function runVitest(args: string[], file: string, { inMemory, yielding }: VitestOptions = {}): Promise<VitestRun> {
  // Beside the user's own, the default one would print each line again.
  const shown = args.some((arg) => arg.startsWith("--reporter")) ? [] : ["--reporter=default"];
  const words = ["run", ...shown, "--reporter=json", `--outputFile.json=${file}`, ...args];
  const memory = inMemory ? makeFolderInMemory() : undefined;
  const env = memory ? { ...process.env, TMPDIR: memory } : process.env;
  const exitCode = await run("nice", ["-n", yielding ? "10" : "0", pathOf("vitest"), ...words], { cwd: ROOT, env });
  if (memory) rmSync(memory, { recursive: true, force: true });
  const report: unknown = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
  return { exitCode, report, filtered: args.some((arg) => /^(-t|--testNamePattern)|:\d+$/.test(arg)) };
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

/** Gives one verdict on every run of vitest that the work starts, and on the checks that it notes as failed. */
async function judge(work: (session: Session) => Promise<unknown>): Promise<void> {
  const signal = catchSignals();
  const scratch = mkdtempSync(join(tmpdir(), "roost-test-"));
  const runs: VitestRun[] = [];
  const failedChecks: string[] = [];
  async function vitest(args: string[], options?: VitestOptions): Promise<void> {
    if (!signal.aborted) runs.push(await runVitest(args, join(scratch, `${crypto.randomUUID()}.json`), options));
  }
  try {
    await work({ vitest, failedChecks, signal });
    // An interrupted vitest skips its own teardown.
    await releaseEngine();
    if (signal.aborted) return;
    const tallies = runs.map((each, at) => tally({ ...each, failedChecks: at === 0 ? failedChecks : [] }));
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

/** With arguments it is a narrowed run: no linters, and the tests that a filter leaves out are not failures. */
export function test(args: string[]): Promise<void> {
  if (args.length > 0) return judge(({ vitest }) => vitest(args));
  return judge(async ({ vitest, failedChecks, signal }) => {
    // First, so that dist/ does not change under the fast tests.
    await build().catch(() => undefined);
    const prepared = signal.aborted ? undefined : prepareEarly();
    failedChecks.push(...(await runLinters(signal)));
    await vitest([FAST], { inMemory: true });
    await prepared;
    await vitest(["--project=e2e"]);
  });
}

/**
 * The tests in workerd seldom wait and those in Node often do, so the two run side by side, on half of the cores each.
 * Node's get one more worker, and yield, so that they fill the gaps and hold up no worker of the edge's.
 */
export function testFast(args: string[]): Promise<void> {
  process.env.ROOST_TEST_RUNS ??= FAST_RUNS;
  if (args.length > 0) return judge(({ vitest }) => vitest([FAST, ...args], { inMemory: true }));
  const half = Math.ceil(Math.min(availableParallelism(), MAX_CORES) / 2);
  const quiet = "--reporter=dot";
  return judge(({ vitest }) =>
    Promise.all([
      vitest([quiet, "--project=edge", `--maxWorkers=${half}`], { inMemory: true }),
      vitest([quiet, "--project=unit*", `--maxWorkers=${half + 1}`], { inMemory: true, yielding: true }),
    ]),
  );
}
