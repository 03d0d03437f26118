// pi's process: `node pi.cjs LIBRARY ARGS…`. It does what pi's own command does, but hands over Roost's extension
// as a function. One that is named by its path has pi load a module loader first.
import { closeSync, readFileSync } from "node:fs";
import http from "node:http";
import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import extend from "../extensions/pi.ts";
import type { SpareOrders } from "../spare.ts";

const ORDERS_DESCRIPTOR = 3;

interface Library {
  main(args: string[], options: { extensionFactories: (typeof extend)[] }): Promise<void>;
}

/** A spare has no arguments, and waits here for them. */
function awaitOrders(): string[] {
  const { args, env, cwd }: SpareOrders = JSON.parse(readFileSync(ORDERS_DESCRIPTOR, "utf8"));
  closeSync(ORDERS_DESCRIPTOR);
  Object.assign(process.env, env);
  process.chdir(cwd);
  return args;
}

const [library = "", ...args] = process.argv.length > 2 ? process.argv.slice(2) : awaitOrders();
process.title = "pi";
Object.assign(process.env, { PI_CODING_AGENT: "true", AI_AGENT: "pi" });
// pi brings its own undici. When it imports `node:http`, these getters would load Node's as well.
for (const name of ["WebSocket", "CloseEvent", "MessageEvent"]) Reflect.deleteProperty(http, name);

const { main }: Library = createRequire(library)(library);
// V8 would optimise undici's WebAssembly parser at the first answer, for 40 ms of CPU. Now only code that stays busy is.
// Set this late, since a changed flag keeps Node from using its cache of its own modules.
setFlagsFromString("--wasm-tiering-budget=2000000000");
void main(args, { extensionFactories: [extend] });
