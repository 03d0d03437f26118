// How V8 runs the host-agent. It is set from inside the process, so it holds however that was started.
// Imported for its effect, and first, since loading the other modules already grows the heap.
import { executionAsyncResource } from "node:async_hooks";
import { setFlagsFromString } from "node:v8";

// Requests leave little alive, so a larger young generation would take up to 30 MB and make nothing faster.
setFlagsFromString("--semi-space-growth-factor=1");

// Optimising undici's WebAssembly parser takes 20 MB, and makes a request no cheaper.
setFlagsFromString("--no-wasm-dynamic-tiering --no-wasm-tier-up");

// After a full collection that finds none of `nextTick`'s records alive, V8 makes each new one in its slow way for
// good. A request takes about ten, so one is kept.
process.nextTick(() => Reflect.set(globalThis, Symbol("a record of nextTick"), executionAsyncResource()));
