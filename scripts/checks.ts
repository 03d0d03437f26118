// `npm run lint`, `npm run knip` and `npm test`. Each sets the process's exit code.
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { progress, ROOT } from "./checkout.ts";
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

const runTool = (tool: string, args: string[], signal?: AbortSignal): Promise<number> =>
  run(join(ROOT, "node_modules/.bin", tool), args, { cwd: ROOT, signal });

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

/** With arguments it is a narrowed run: no linters, and the tests that a filter leaves out are not failures. */
export async function test(args: string[]): Promise<void> {
  const signal = catchSignals();
  const failedChecks = args.length === 0 ? await runLinters(signal) : [];
  const scratch = mkdtempSync(join(tmpdir(), "roost-test-"));
  try {
    if (signal.aborted) return;
    const file = join(scratch, "report.json");
    // Beside the user's own, the default one would print each line again.
    const shown = args.some((arg) => arg.startsWith("--reporter")) ? [] : ["--reporter=default"];
    const reporters = [...shown, "--reporter=json", `--outputFile.json=${file}`];
    const exitCode = await runTool("vitest", ["run", ...reporters, ...args]);
    // An interrupted vitest skips its own teardown.
    await releaseEngine();
    if (signal.aborted) return;
    const { passed, failures } = tally({
      report: existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined,
      exitCode,
      failedChecks,
      filtered: args.some((arg) => /^(-t|--testNamePattern)|:\d+$/.test(arg)),
    });
    for (const failure of failures) console.log(`Failed: ${failure}`);
    console.log(`${passed} passed, ${failures.length} failed`);
    process.exitCode = Math.min(failures.length, 1);
  } finally {
    if (signal.aborted) process.exitCode = signal.reason;
    rmSync(scratch, { recursive: true, force: true });
  }
}
