// Runs before each file of the edge's tests, and spares them thousands of messages to vitest's own process.
// No file changes within a run, so a module that this worker has fetched once is never asked about again.
const runner = globalThis.__vitest_mocker__.moduleRunner;

if (!Object.hasOwn(runner, "cachedModule")) {
  // vite would ask at every `import` of every module.
  const fetchModule = runner.cachedModule.bind(runner);
  runner.cachedModule = async (url: string, importer?: string) => {
    const known = runner.evaluatedModules.getModuleByUrl(url);
    return known?.meta ? known : fetchModule(url, importer);
  };

  // Cloudflare's plugin imports the Worker at every call to a Durable Object.
  const load = runner.import.bind(runner);
  let worker: Promise<unknown> | undefined;
  runner.import = (id: string, options?: object) => {
    if (!id.endsWith("/edge/worker.ts")) return load(id, options);
    worker ??= load(id);
    return worker;
  };
}

// A home imports its code when it first opens. If a busy machine made that outlast the first test, the home would be
// deleted in the middle of the import, and every later test would wait for that import for ever.
await import("../../edge/home/open.ts");
await (await import("../../edge/channels/index.ts")).loadHomeHalves();
