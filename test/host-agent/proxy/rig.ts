// A proxy behind a loopback port, as the runner's relay presents it, with an HTTPS server to reach.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import type { RequestListener } from "node:http";
import net from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import tls from "node:tls";
import { pino } from "pino";
import { ProxyAgent, request } from "undici";
import { expect, onTestFinished } from "vitest";
import { MIGRATIONS_TABLE } from "../../../core/migrations.ts";
import type { Grant } from "../../../core/policy/grant.ts";
import type { AgentSpec } from "../../../core/protocol/agent.ts";
import { createJournal } from "../../../host-agent/journal.ts";
import { createLeases } from "../../../host-agent/leases.ts";
import { createPolicy } from "../../../host-agent/policy.ts";
import { generateAuthority } from "../../../host-agent/proxy/authority.ts";
import { createProxy, type ProxyOptions } from "../../../host-agent/proxy/index.ts";
import { standInHome } from "../../support/home-link.ts";
import { createAuthority, createTestCa } from "../../support/tls.ts";
import { resolveToLoopback, startUpstream } from "../../support/upstream.ts";

export const SECRET = "sk-dummy/Secret+0123456789";
export const STARS = "*".repeat(SECRET.length);
export const BEARER = { kind: "bearer", token: { ref: "API_KEY" } } as const;
export const SANDBOX = { agentId: "scout" };
const NAMES = ["api.example.test", "other.example.test"];
// Making these anew would take longer than most tests do.
const UPSTREAM_CA = await createAuthority();
const PROXY_CA = await generateAuthority();

export async function startRig(
  options: { handler?: RequestListener; grant?: Partial<Grant> } & Partial<ProxyOptions> = {},
) {
  const dir = await mkdtemp(join(tmpdir(), "roost-proxy-"));
  const ca = await createTestCa(dir, UPSTREAM_CA);
  ca.trustHere();
  await mkdir(join(dir, "proxy"));
  await writeFile(join(dir, "proxy", "ca.pem"), PROXY_CA);
  const db = new DatabaseSync(":memory:");
  db.exec(MIGRATIONS_TABLE);
  const journal = createJournal(db);
  const policy = createPolicy({});
  const clock = { now: 0 };
  const leases = createLeases(() => clock.now);
  const logged: string[] = [];
  const log = pino(
    {},
    {
      write: (line) => {
        logged.push(line);
      },
    },
  );
  const resolve = resolveToLoopback(NAMES);
  const home = standInHome();
  const proxy = await createProxy({
    stateDir: dir,
    db,
    link: home.link,
    policy,
    leases,
    journal,
    log,
    resolve,
    ...options,
  });
  const caFile = join(dir, "proxy-ca.pem");
  await writeFile(caFile, proxy.caCertificate);
  onTestFinished(async () => {
    await proxy.close();
    await rm(dir, { recursive: true });
    expect(logged).toEqual([]);
  });

  async function serve(settings: Parameters<typeof startUpstream>[0]) {
    const server = await startUpstream(settings);
    onTestFinished(() => server.close());
    return server;
  }
  async function listen(sandbox = SANDBOX) {
    const server = net.createServer((socket) => proxy.accept(socket, sandbox));
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => {
      server.close();
    });
    return (server.address() as net.AddressInfo).port;
  }
  const upstream = await serve({ ca, names: NAMES, handler: options.handler });
  const port = await listen();
  const url = `http://127.0.0.1:${port}`;
  const dispatcher = new ProxyAgent({ uri: url, requestTls: { ca: proxy.caCertificate } });
  onTestFinished(() => dispatcher.destroy());

  const grant = (fields: Partial<Grant> = {}): Grant => ({
    id: "api",
    host: "api.example.test",
    port: upstream.port,
    scheme: "https",
    effect: "allow",
    injection: { kind: "none" },
    layer: "file",
    ...fields,
  });
  const put = (grants: Grant[], fields: Partial<AgentSpec> = {}) => {
    const cli = { name: "pi", type: "pi" as const, args: [], env: {} };
    const blank = { models: [], cli, yolo: true, pinned: false, env: {}, envFrom: {} };
    policy.put([{ id: SANDBOX.agentId, grants, secrets: { API_KEY: SECRET }, ...blank, ...fields }]);
  };
  put([grant(options.grant)]);
  leases.openTurn(SANDBOX, "turn-1");
  leases.renew("turn-1");

  /** Runs a program with the environment of a sandbox. */
  function run(program: string, args: string[], env: Record<string, string> = {}) {
    const proxies = { http_proxy: url, https_proxy: url, NODE_USE_ENV_PROXY: "1" };
    const trust = { SSL_CERT_FILE: caFile, CURL_CA_BUNDLE: caFile, NODE_EXTRA_CA_CERTS: caFile };
    const settings = { cwd: dir, env: { PATH: process.env.PATH, HOME: dir, ...proxies, ...trust, ...env } };
    return new Promise<{ code: unknown; stdout: string; stderr: string }>((done) => {
      execFile(program, args, settings, (error, stdout, stderr) => done({ code: error?.code ?? 0, stdout, stderr }));
    });
  }
  async function connect(authority = `api.example.test:${upstream.port}`) {
    const socket = net.connect(port, "127.0.0.1").on("error", () => socket.destroy());
    socket.write(`CONNECT ${authority} HTTP/1.1\r\nHost: ${authority}\r\n\r\n`);
    await once(socket, "data");
    return socket;
  }

  return {
    dir,
    ca,
    proxy,
    policy,
    leases,
    clock,
    upstream,
    port,
    url,
    grant,
    put,
    serve,
    listen,
    run,
    connect,
    origin: upstream.origin,
    curl: async (...args: string[]) => (await run("curl", ["-sS", "--suppress-connect-headers", ...args])).stdout,
    /** On a connection that stays open between calls. */
    send: (path: string, init: Parameters<typeof request>[1] = {}) =>
      request(new URL(path, upstream.origin), { dispatcher, ...init }),
    async connectTls(settings: tls.ConnectionOptions = {}) {
      const trust = { servername: "api.example.test", ca: proxy.caCertificate };
      const socket = tls.connect({ socket: await connect(), ...trust, ...settings });
      await once(socket, "secureConnect");
      return socket.on("error", () => socket.destroy());
    },
    /** Closes the proxy, which flushes it. */
    async audit() {
      await proxy.close();
      return (journal.peek()?.entries ?? []).flatMap(({ report }) => (report.kind === "audit" ? report.records : []));
    },
    journal,
    home,
  };
}

export const closed = (socket: net.Socket) =>
  new Promise((resolve) => (socket.destroyed ? resolve(undefined) : socket.resume().on("close", resolve)));
