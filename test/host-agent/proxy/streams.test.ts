import { once } from "node:events";
import { request as httpRequest, type IncomingMessage, type ServerResponse } from "node:http";
import http2 from "node:http2";
import net from "node:net";
import type { Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { BEARER, closed, SECRET, startRig } from "./rig.ts";

const MEGABYTE = Buffer.alloc(1 << 20, "x");
/** More than all the buffers on the way can hold. */
const BUFFERED_MEGABYTES = 40;

/** Counts the megabytes that the stream has taken, and ends it at `total`. */
function pump(stream: Writable) {
  const state = { written: 0, total: 2 * BUFFERED_MEGABYTES };
  const next = () => (state.written++ < state.total ? stream.write(MEGABYTE, next) : stream.end());
  next();
  return state;
}

async function untilStill(state: { written: number }) {
  let last = -1;
  const moved = () => {
    const before = last;
    last = state.written;
    return before !== last;
  };
  await expect.poll(moved, { interval: 150, timeout: 20_000 }).toBe(false);
}

async function count(stream: AsyncIterable<Buffer>) {
  let bytes = 0;
  for await (const chunk of stream) bytes += chunk.length;
  return bytes / MEGABYTE.length;
}

describe.for(["http/1.1", "h2"])("over %s", (protocol) => {
  async function open(options: Parameters<typeof startRig>[0] = {}) {
    const rig = await startRig({ grant: { injection: BEARER }, handler: () => undefined, ...options });
    const socket = await rig.connectTls({ ALPNProtocols: [protocol] });
    const createConnection = () => socket;
    const upload =
      protocol === "h2"
        ? http2
            .connect(rig.origin, { createConnection })
            .on("error", () => undefined)
            .request({ ":method": "POST" })
        : httpRequest(rig.origin.replace("https", "http"), { method: "POST", createConnection });
    upload.on("error", () => undefined).write("");
    const download = new Promise<Readable>((resolve) =>
      upload.on("response", (answer) => resolve(protocol === "h2" ? upload : answer)),
    );
    const arrived = once(rig.upstream.server, "request") as Promise<[IncomingMessage, ServerResponse]>;
    return { rig, socket, upload, download, arrived };
  }

  test("a reader that pauses stops the writer, in both directions", async () => {
    const { upload, download, arrived } = await open();
    const up = pump(upload);
    const [request, response] = await arrived;
    await untilStill(up);
    expect(up.written).toBeLessThan(BUFFERED_MEGABYTES);
    up.total = up.written + 5;
    expect(await count(request)).toBe(up.total);
    const down = pump(response);
    const body = await download;
    await untilStill(down);
    expect(down.written).toBeLessThan(BUFFERED_MEGABYTES);
    down.total = down.written + 5;
    expect(await count(body)).toBe(down.total);
  });

  test("a hang-up cancels upstream", async () => {
    const { rig, socket, upload, arrived } = await open();
    upload.end("x");
    const [, response] = await arrived;
    (protocol === "h2" ? upload : socket).destroy();
    await once(response, "close");
    expect(await rig.audit()).toMatchObject([{ verdict: "failed", reason: "the client hung up" }]);
  });

  test("an upload that is broken off does not look whole upstream", async () => {
    const { upload, arrived } = await open();
    upload.write("half");
    const [request] = await arrived;
    upload.destroy();
    await expect(text(request)).rejects.toThrow();
  });

  test("a response that is broken off does not look whole to the client", async () => {
    const { upload, download, arrived } = await open();
    upload.end("x");
    const [, response] = await arrived;
    response.write("half");
    const body = await download;
    response.destroy();
    await expect(text(body)).rejects.toThrow();
  });

  test("an answer that comes before the upload ends reaches the client", async () => {
    const { upload, download } = await open({ handler: (_request, response) => response.writeHead(413).end("big") });
    upload.write("x");
    expect(String(await once(await download, "data"))).toBe("big");
  });

  test("a request that stands still times out", async () => {
    const { upload, download } = await open({ limits: { stallMs: 100 } });
    upload.end("x");
    expect(await text(await download)).toContain('"stalled"');
  });
});

test("connections that send nothing, half a request, half a handshake or nothing more are closed", async () => {
  const rig = await startRig({ limits: { firstRequestMs: 1000, idleMs: 1000 } });
  const [half, handshake, used] = [await rig.connect(), await rig.connect(), await rig.connectTls()];
  half.write("GET / HT");
  handshake.write(Buffer.of(0x16, 3, 1));
  used.write("GET / HTTP/1.1\r\n\r\n");
  expect(await text(used)).toMatch(/ok$/);
  await Promise.all([net.connect(rig.port, "127.0.0.1"), half, handshake].map(closed));
});

test("a sandbox at its limits is told so, and another is still served", async () => {
  const rig = await startRig({
    limits: { connections: 3, requests: 1 },
    handler: (request, response) => (request.url === "/hold" ? response.flushHeaders() : response.end("ok")),
  });
  const other = `http://127.0.0.1:${await rig.listen({ agentId: "scout", isolation: "second" })}`;
  (await rig.send("/hold")).body.on("error", () => undefined);
  expect(await rig.curl(rig.origin)).toContain("1 requests in flight");
  await Promise.all([rig.connect(), rig.connect()]);
  expect((await rig.run("curl", ["-sS", rig.origin])).stderr).toContain("429");
  expect(await rig.curl("-x", other, rig.origin)).toBe("ok");
});

test("a GET on a pooled connection that upstream drops is sent again, and a POST is not", async () => {
  let drop = true;
  const rig = await startRig({
    handler(request, response) {
      if (drop) request.socket.destroy();
      else response.end("ok");
      drop = !drop;
    },
  });
  expect(await rig.curl(rig.origin)).toBe("ok");
  expect(await rig.curl("-X", "POST", rig.origin)).toContain('"upstream_failed"');
});

test("the audit has each request's facts, and no secret or query", async () => {
  const rig = await startRig();
  rig.put([rig.grant({ injection: BEARER })], { envFrom: { TOKEN: "API_KEY" } });
  await rig.curl("-d", "12345", `${rig.origin}/a?private=1`);
  await expect.poll(() => rig.journal.peek(), { timeout: 10_000 }).toBeDefined();
  await rig.curl(`https://other.example.test/bot${SECRET}?private=1`);
  await rig.curl("--cacert", rig.ca.caFile, rig.origin);
  await expect.poll(() => JSON.stringify(rig.journal.peek()), { timeout: 10_000 }).toContain("CONNECT");
  const records = await rig.audit();
  const facts = { agentId: "scout", turnId: "turn-1", method: "POST", path: "/a", grant: "api", credential: "API_KEY" };
  expect(records).toMatchObject([
    { ...facts, verdict: "allowed", status: 200, bytesOut: 5, bytesIn: 2 },
    { host: "other.example.test", verdict: "refused", status: 403 },
    { method: "CONNECT", verdict: "failed", reason: expect.stringContaining("may not trust the proxy's CA") },
  ]);
  expect(JSON.stringify(records)).not.toMatch(/private|0123456789/);
});
