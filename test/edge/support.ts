// The real Worker and its real objects, on workerd, with a file of the test's own and a clock that it can move.
import { evictDurableObject, runDurableObjectAlarm, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { onTestFinished, vi } from "vitest";
import type * as z from "zod";
import { createClient } from "../../console/client/client.ts";
import { api } from "../../core/api/index.ts";
import type { Operation } from "../../core/api/operation.ts";
import { loadConfig } from "../../core/config/load.ts";
import { toPlaneFile } from "../../core/config/plane-file.ts";
import { signSquad } from "../../core/hooks/squad.ts";
import { createApp } from "../../edge/app.ts";
import { file } from "../../edge/file.ts";
import type { Home } from "../../edge/home/home.ts";
import { clearStorage, noteNewShape } from "./clear-storage.ts";
import { connectHost } from "./scripted-host.ts";

export const ORIGIN = "https://plane.test";
export const TOKEN = "owner-token-for-tests";
export const HOOK_SECRET = "hook-secret-for-tests";

/** One agent, `scout`, with one hook, `deploys`, on the dial-out host `local`. */
export const BASIC = {
  models: [
    {
      id: "mock",
      provider: "mock",
      api: "openai-chat",
      baseUrl: "https://model.test/v1",
      keyEnv: "MODEL_KEY",
      price: { input: 1, output: 1 },
    },
  ],
  agents: [{ id: "scout" }],
  hooks: [{ id: "deploys", agentId: "scout", secretEnv: "HOOK_SECRET" }],
};

/** A hook's keys for one history in the agent's own sandbox, where events queue behind each other and merge. */
export const ONE_CONVERSATION = { conversation: "hook", isolate: false };
export const BASIC_IN_ONE_CONVERSATION = { ...BASIC, hooks: [{ ...BASIC.hooks[0], ...ONE_CONVERSATION }] };

export const until = <T>(condition: () => T | Promise<T>) => vi.waitUntil(condition, { timeout: 20_000, interval: 1 });

export type Edge = Awaited<ReturnType<typeof startEdge>>;

/** One a test. All that it stored is gone when the test ends. */
export async function startEdge(config: object = BASIC, secrets: Record<string, string> = {}) {
  const added = {
    ROOST_MASTER_KEY: "m".repeat(32),
    ROOST_TOKEN: TOKEN,
    HOOK_SECRET,
    MODEL_KEY: "dummy-model-key",
    ...secrets,
  };
  Object.assign(env, added);
  const realNow = Date.now;
  let aheadMs = 0;
  // Not a spy, which would keep a record of every call.
  Date.now = () => realNow() + aheadMs;
  let app: ReturnType<typeof createApp>;

  /** By origin: the plane itself, and the servers that the test stands in for. Nothing else is reachable. */
  const servers = new Map<string, (request: Request) => Response | Promise<Response>>([
    [ORIGIN, (request) => app.fetch(request, env)],
  ]);
  const network = vi.spyOn(globalThis, "fetch").mockImplementation(async (input, init) => {
    const request = new Request(input, init);
    const server = servers.get(new URL(request.url).origin);
    if (!server) throw new Error(`the test has no server at ${request.url}`);
    return server(request);
  });
  const hosts: { close(): void }[] = [];
  const homes = new Set<string>();
  onTestFinished(async () => {
    for (const host of hosts) host.close();
    await clearStorage(homes);
    Date.now = realNow;
    network.mockRestore();
    for (const name of Object.keys(added)) delete env[name];
  });

  const client = createClient({ url: ORIGIN, token: TOKEN });
  const stub = (home = "default") => env.ROOST_HOMES.getByName(home);
  const edge = {
    client,
    servers,
    /** As the owner, in the home `default` unless the input names another. */
    call: <I extends z.ZodObject, O extends z.ZodType>(operation: Operation<I, O>, input: object = {}) =>
      client.call(operation, { home: "default", ...input }),
    async hook(id: string, body: string, secret = HOOK_SECRET): Promise<Response> {
      return fetch(`${ORIGIN}/hooks/${id}`, {
        method: "POST",
        body,
        headers: await signSquad({ secret, body, now: Date.now() }),
      });
    },
    /** Runs code inside a home, with its modules. */
    inHome: <T>(work: (home: Home, state: DurableObjectState) => T | Promise<T>, home?: string): Promise<T> =>
      runInDurableObject(stub(home), (object, state) => work(object.home, state)),
    /** Moves the clock on, and runs the timers that are then due. Once it has moved, only this runs them. */
    async advance(ms: number): Promise<void> {
      aheadMs += ms;
      for (const home of homes) await runDurableObjectAlarm(stub(home));
      await runDurableObjectAlarm(env.ROOST_PLANE.getByName("plane"));
    },
    /** Takes a home out of memory. Its hibernatable sockets stay open. */
    evict: (home?: string) => evictDurableObject(stub(home)),
    /** Starts the homes on another file, with what they have stored. */
    async deploy(next: object): Promise<void> {
      const loaded = loadConfig(JSON.stringify(next));
      if (!loaded.ok) throw new Error(loaded.errors.map(({ path, message }) => `${path}: ${message}`).join("\n"));
      // Made first, so that nothing can wake a home on the old file after its eviction.
      const planeFile = JSON.parse(JSON.stringify(await toPlaneFile(loaded.config)));
      for (const home of homes) {
        await stub(home).confirmFile();
        await edge.evict(home);
      }
      Object.assign(file, planeFile);
      app = createApp(file);
      for (const { id } of loaded.config.homes) homes.add(id);
      const { pending } = await client.call(api.confirmFile, {});
      if (pending.length > 0) throw new Error(JSON.stringify(pending));
    },
    /** Enrols a scripted host and links it. */
    async host(options: Partial<Parameters<typeof connectHost>[0]> = {}) {
      const host = await connectHost({ client, home: "default", id: "local", ...options });
      hosts.push(host);
      return host;
    },
  };
  await edge.deploy(config);
  await noteNewShape(homes);
  return edge;
}
