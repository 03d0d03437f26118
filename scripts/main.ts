// The second stage of every npm script. A task's modules load only when it runs, and after the packages are there.
import { join } from "node:path";
import { messageOf } from "../core/errors.ts";
import { build, removeOldChunks } from "./build/index.ts";
import { progress, ROOT } from "./checkout.ts";
import { ensureDependencies } from "./setup/dependencies.ts";

const BIN = join(ROOT, "bin/roost.js");
const ENGINE_COMMANDS = ["up", "host", "doctor"];
/** These read the Worker or the host-agent from dist/. Any other command needs only its own bundle. */
const PLANE_COMMANDS = [...ENGINE_COMMANDS, "deploy", "service"];

const TASKS: Record<string, (args: string[]) => Promise<unknown>> = {
  start: (args) => roost(["up", "--starter", ...args]),
  roost,
  build: () => build(),
  prepare: async () => {
    const { buildAndMend, displacedFolder } = await import("./setup/global-git-install.ts");
    const folder = displacedFolder();
    await (folder ? buildAndMend(folder, build) : build());
    // A package must not carry the chunks of earlier builds.
    removeOldChunks({ olderThanMs: 0 });
  },
  docs: async () => (await import("./reference/index.ts")).writeReference(),
  lint: async () => (await import("./checks.ts")).lint(),
  knip: async (args) => (await import("./checks.ts")).knip(args),
  test: async (args) => (await import("./checks.ts")).test(args),
  "test:fast": async (args) => (await import("./checks.ts")).testFast(args),
  // By path, since tests are not type-checked and a plain import would draw them in.
  bench: async (args) => (await import(join(ROOT, "test/bench/main.ts"))).bench(args),
  chaos: async (args) => (await import(join(ROOT, "test/chaos/main.ts"))).chaos(args),
};

async function roost(args: string[]): Promise<void> {
  // npm runs scripts in the package's folder, and says where the user stood.
  process.chdir(process.env.INIT_CWD ?? ".");
  // The first word that is not a flag, nor could be a flag's value.
  const command =
    args.find((arg, at) => PLANE_COMMANDS.includes(arg) || !(arg.startsWith("-") || args[at - 1]?.startsWith("-"))) ??
    "";
  await build(PLANE_COMMANDS.includes(command) ? undefined : ["roost"]);
  if (ENGINE_COMMANDS.includes(command) && !args.includes("--help") && !args.includes("-h")) {
    const { runWithEngine } = await import("./with-engine.ts");
    process.exitCode = await runWithEngine([BIN, ...args], { engineOptional: command === "doctor" });
    return;
  }
  // In this very process, which spares a second start of Node.
  process.argv = [process.execPath, BIN, ...args];
  await import(BIN);
}

const [name = "", ...args] = process.argv.slice(2);
try {
  const task = TASKS[name];
  if (!task) throw new Error(`There is no task "${name}". The tasks are: ${Object.keys(TASKS).join(", ")}.`);
  // npm runs `prepare` from inside its own install.
  if (name !== "prepare") await ensureDependencies();
  await task(args);
} catch (error) {
  progress(messageOf(error));
  process.exitCode = 1;
}
