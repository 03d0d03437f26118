import { randomBytes } from "node:crypto";
import { readFile, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { openAuthority } from "../../../host-agent/proxy/authority.ts";
import { BEARER, SECRET, startRig } from "./rig.ts";

const FETCH = "const r = await fetch(process.argv[1]); console.log(r.status, await r.text())";
const PYTHON = `
import ssl, sys, urllib.request
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT
print(urllib.request.urlopen(sys.argv[1], context=context).read().decode())`;

describe("real clients", () => {
  test.for([
    ["--http1.1", "1.1"],
    ["--http2", "2"],
  ])("curl %s sends and receives a body, with the credential attached", async ([flag, version]) => {
    const rig = await startRig({
      grant: { injection: BEARER },
      handler: (request, response) => request.pipe(response.setHeader("content-type", "image/png")),
    });
    const sent = randomBytes(3_000_000);
    await writeFile(join(rig.dir, "in"), sent);
    const args = [flag, "--data-binary", "@in", "-o", "out", "-w", "%{http_version} %{http_code}"];
    expect(await rig.curl(...args, `${rig.origin}/echo`)).toBe(`${version} 200`);
    expect(sent.equals(await readFile(join(rig.dir, "out")))).toBe(true);
    expect(rig.upstream.requests[0].headers.authorization).toBe(`Bearer ${SECRET}`);
  });

  test.for(["--http1.1", "--http2"])("the connection of a curl %s that has ended is closed", async (flag) => {
    const rig = await startRig();
    const accept = vi.spyOn(rig.proxy, "accept");
    expect(await rig.curl(flag, rig.origin)).toBe("ok");
    const [[socket]] = accept.mock.calls;
    await expect.poll(() => socket.destroyed, { timeout: 20_000 }).toBe(true);
  });

  test("Node's fetch works over HTTPS and plain HTTP, and shows why a host is refused", async () => {
    const rig = await startRig();
    const plain = await rig.serve({});
    rig.put([rig.grant(), rig.grant({ id: "plain", host: "127.0.0.1", port: plain.port, scheme: "http" })]);
    const get = async (url: string) => (await rig.run(process.execPath, ["-e", FETCH, url])).stdout;
    expect(await get(rig.origin)).toBe("200 ok\n");
    expect(await get(plain.origin)).toBe("200 ok\n");
    expect(await get("https://other.example.test/")).toMatch(
      /^403 .*no grant matches GET https:\/\/other.example.test/,
    );
  });

  test("Python accepts the certificates for a name and an address under strict checks", async () => {
    const rig = await startRig();
    const byAddress = await rig.serve({ ca: rig.ca });
    rig.put([rig.grant(), rig.grant({ id: "address", host: "127.0.0.1", port: byAddress.port })]);
    for (const origin of [rig.origin, byAddress.origin]) {
      expect(await rig.run("python3", ["-c", PYTHON, origin])).toEqual({ code: 0, stdout: "ok\n", stderr: "" });
    }
  });

  test.for([[], ["--proxytunnel"], ["--http2"]])("curl reaches plain HTTP with %j", async (flags) => {
    const rig = await startRig();
    const plain = await rig.serve({});
    rig.put([rig.grant({ host: "127.0.0.1", port: plain.port, scheme: "http", injection: BEARER })]);
    expect(await rig.curl(...flags, "-d", "x", `${plain.origin}/v1/@scope%2fname?a=1`)).toBe("ok");
    expect(plain.requests).toMatchObject([
      { url: "/v1/@scope%2fname?a=1", headers: { host: `127.0.0.1:${plain.port}`, authorization: `Bearer ${SECRET}` } },
    ]);
    expect(plain.requests[0].headers).not.toHaveProperty("proxy-connection");
  });

  test.for(["--http1.1", "--http2"])("curl %s gets HEAD, an empty answer and repeated headers", async (flag) => {
    const rig = await startRig({
      handler(request, response) {
        response.setHeader("set-cookie", ["a=1", "b=2"]).setHeader("etag", ["x", "y"]);
        if (request.url === "/empty") response.writeHead(204).end();
        else response.setHeader("content-length", 5).end("hello");
      },
    });
    expect(await rig.curl(flag, "-I", rig.origin)).toMatch(/set-cookie: a=1\r\nset-cookie: b=2.*content-length: 5/s);
    expect(await rig.curl(flag, "-w", "%{http_code}", `${rig.origin}/empty`)).toBe("204");
  });

  test("separate clients share one upstream connection", async () => {
    const rig = await startRig();
    for (let count = 0; count < 3; count++) expect(await rig.curl(rig.origin)).toBe("ok");
    expect(rig.upstream.connections).toBe(1);
  });

  test("the CA survives a restart, only its owner reads its key, and a damaged one is named", async () => {
    const rig = await startRig();
    const file = join(rig.dir, "proxy", "ca.pem");
    expect((await openAuthority(rig.dir)).certificate).toBe(rig.proxy.caCertificate);
    expect(rig.proxy.caCertificate).not.toContain("PRIVATE");
    await rm(file);
    const { certificate } = await openAuthority(rig.dir);
    expect((await openAuthority(rig.dir)).certificate).toBe(certificate);
    expect((await stat(file)).mode & 0o077).toBe(0);
    await writeFile(file, "damaged");
    await expect(openAuthority(rig.dir)).rejects.toThrow(`cannot read the proxy's CA from ${file}`);
  });
});
