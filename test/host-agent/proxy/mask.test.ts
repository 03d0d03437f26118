import { brotliCompressSync, createGzip, deflateSync, gzipSync, zstdCompressSync } from "node:zlib";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createMask } from "../../../host-agent/proxy/mask.ts";
import { BEARER, SECRET, STARS, startRig } from "./rig.ts";

test("wherever a body is cut into chunks, its secrets are masked and nothing else changes", async () => {
  const secrets = ["abcabca", "abcabcaxy"];
  const pieces = fc.array(fc.constantFrom(...secrets, "abc", "a", "xy", " "));
  await fc.assert(
    fc.property(pieces, fc.integer({ min: 1, max: 12 }), (parts, size) => {
      const body = Buffer.from(parts.join(""));
      const stream = createMask(secrets).stream();
      let out = "";
      for (let at = 0; at < body.length; at += size) out += stream.push(body.subarray(at, at + size));
      out += stream.flush();
      expect(out).not.toContain(secrets[0]);
      expect([...out].map((char, at) => (char === "*" ? String(body)[at] : char)).join("")).toBe(String(body));
      if (!body.includes(secrets[0])) expect(out).toBe(String(body));
    }),
  );
});

test("an echo is masked in headers and in the body, however it is escaped", async () => {
  const rig = await startRig({
    grant: { injection: { kind: "query", name: "key", value: { ref: "API_KEY" } } },
    handler(request, response) {
      response.writeHead(302, { location: request.url, "set-cookie": [`a=${SECRET}`], "content-type": "text/plain" });
      response.end(`${SECRET} ${request.url} ${SECRET.replace("/", "\\/")}`);
    },
  });
  const seen = await rig.curl("-i", rig.origin);
  expect(seen).not.toContain("0123456789");
  expect(seen).toContain(`set-cookie: a=${STARS}`);
  expect(seen).toContain(`${STARS} /?key=${STARS}`);
});

test("promise 3: a server's secrets are masked under its other grants, and no other server's answers are searched", async () => {
  const pair = btoa(`bot:${SECRET}`);
  const rig = await startRig({ handler: (_request, response) => response.end(`${SECRET} ${pair} a-second-secret`) });
  const basic = { kind: "basic", username: { literal: "bot" }, password: { ref: "API_KEY" } } as const;
  rig.put(
    [
      rig.grant({ id: "admin", pathPrefix: "/admin", trust: "operator", injection: basic }),
      rig.grant({ id: "reader", pathPrefix: "/read", injection: { kind: "bearer", token: { ref: "SECOND" } } }),
      rig.grant({ id: "open" }),
      rig.grant({ id: "elsewhere", host: "other.example.test" }),
    ],
    { secrets: { API_KEY: SECRET, SECOND: "a-second-secret" } },
  );
  for (const path of ["/logs", "/read"]) expect(await rig.curl(rig.origin + path)).toMatch(/^\*+ \*+=* \*+$/);
  expect(await rig.curl(rig.origin.replace("api.", "other."))).toContain(SECRET);
});

test("an echoed Basic header is masked", async () => {
  const rig = await startRig({
    grant: { injection: { kind: "basic", username: { literal: "bot" }, password: { ref: "API_KEY" } } },
    handler: (request, response) => response.end(request.headers.authorization),
  });
  expect(await rig.curl(rig.origin)).toMatch(/^Basic \*+=*$/);
});

test.for([
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["br", brotliCompressSync],
  ["zstd", zstdCompressSync],
] as const)("a %s body is masked", async ([encoding, compress]) => {
  const filler = "x".repeat(500_000);
  const rig = await startRig({
    grant: { injection: BEARER },
    handler: (_request, response) => response.setHeader("content-encoding", encoding).end(compress(filler + SECRET)),
  });
  expect(await rig.curl("--compressed", rig.origin)).toBe(filler + STARS);
});

test("an encoding that the proxy cannot open is neither asked for nor passed on", async () => {
  const rig = await startRig({
    grant: { injection: BEARER },
    handler: (_request, response) => response.setHeader("content-encoding", "lz4").end(SECRET),
  });
  expect(await rig.curl("-H", "Accept-Encoding: lz4, gzip;q=0.5", rig.origin)).toContain('"unreadable_body"');
  expect(rig.upstream.requests[0].headers["accept-encoding"]).toBe("gzip;q=0.5");
});

test.for(["identity", "gzip"])("a stream in %s holds back only what could begin a secret", async (encoding) => {
  let send: (text: string) => void = () => undefined;
  const rig = await startRig({
    grant: { injection: BEARER },
    handler(_request, response) {
      response.writeHead(200, { "content-type": "text/event-stream", "content-encoding": encoding }).flushHeaders();
      const gzip = createGzip();
      gzip.pipe(response);
      send = (text) => (encoding === "gzip" ? gzip.write(text, () => gzip.flush()) : response.write(text));
    },
  });
  const chunks = (await rig.send("/")).body[Symbol.asyncIterator]();
  const echo = async (text: string) => {
    send(text);
    return String((await chunks.next()).value);
  };
  expect(await echo("data: one\n\n")).toBe("data: one\n\n");
  expect(await echo(`data: ${SECRET.slice(0, 9)}`)).toBe("data: ");
  expect(await echo(`${SECRET.slice(9)}\n\n`)).toBe(`${STARS}\n\n`);
  await chunks.return?.();
});
