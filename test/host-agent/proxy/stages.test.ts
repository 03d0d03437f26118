// What a stage may do, tried by putting one of the test's own in the place of the `ask` stage.
import { randomBytes } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { peekBody } from "../../../host-agent/proxy/body.ts";
import type { Stage } from "../../../host-agent/proxy/exchange.ts";
import { Refusal } from "../../../host-agent/proxy/refusal.ts";
import { askStage } from "../../../host-agent/proxy/stages/ask.ts";
import { scaled } from "../../support/seeded.ts";
import { closed, startRig } from "./rig.ts";

vi.mock("../../../host-agent/proxy/stages/ask.ts");

async function withStage(stage: Stage, options?: Parameters<typeof startRig>[0]) {
  vi.mocked(askStage).mockReturnValue(stage);
  const rig = await startRig(options);
  await writeFile(join(rig.dir, "in"), Buffer.concat([Buffer.from("start"), randomBytes(scaled(8_000_000))]));
  return rig;
}

describe.for(["--http1.1", "--http2"])("with curl %s, a stage can", (flag) => {
  test("look at the start of a body, which upstream still gets whole", async () => {
    let start = "";
    const rig = await withStage(
      async (exchange) => {
        start = (await peekBody(exchange, { maxBytes: 100_000 })).bytes.toString("latin1", 0, 5);
      },
      { handler: (request, response) => request.pipe(response) },
    );
    await rig.curl(flag, "--data-binary", "@in", "-o", "out", rig.origin);
    expect(start).toBe("start");
    expect((await readFile(join(rig.dir, "out"))).equals(await readFile(join(rig.dir, "in")))).toBe(true);
  });

  test("answer in the middle of an upload", async () => {
    const rig = await withStage(async (exchange) => {
      await peekBody(exchange, { maxBytes: 100 });
      const body = Readable.from([Buffer.from("not "), Buffer.from("this")]);
      return { status: 200, headers: {}, body, verdict: "refused", reason: "a test" };
    });
    expect(await rig.curl(flag, "--data-binary", "@in", rig.origin)).toBe("not this");
    expect(await rig.audit()).toMatchObject([{ verdict: "refused", reason: "a test", status: 200, bytesIn: 8 }]);
  });

  test("refuse from inside a body that it wraps", async () => {
    const rig = await withStage(
      (exchange) => {
        const { body = [] } = exchange;
        exchange.body = (async function* () {
          for await (const chunk of body) {
            yield chunk;
            throw new Refusal({ code: "too_long", reason: "a test", fix: "Send less." });
          }
        })();
      },
      { handler: () => undefined },
    );
    expect(await rig.curl(flag, "--data-binary", "@in", rig.origin)).toContain('"too_long"');
  });
});

test("an observer sees the response decompressed, and its end", async () => {
  const seen: unknown[] = [];
  const note = (value: unknown) => {
    seen.push(String(value));
  };
  const rig = await withStage(
    (exchange) => {
      exchange.observers.push({ head: note, data: note, end: note });
    },
    {
      handler: (_request, response) => response.setHeader("content-encoding", "gzip").end(gzipSync("usage")),
    },
  );
  expect(await rig.curl("--compressed", rig.origin)).toBe("usage");
  expect(seen).toEqual(["200", "usage", "true"]);
});

test("an upgrade pipelined behind an unfinished answer closes only its own connection", async () => {
  const rig = await withStage(() => undefined);
  const socket = await rig.connectTls();
  socket.write("GET / HTTP/1.1\r\n\r\nGET / HTTP/1.1\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n");
  await closed(socket);
  expect(await rig.curl(rig.origin)).toBe("ok");
});
