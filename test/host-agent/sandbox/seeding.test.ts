// Docker 20 says that a volume was created when its folder last changed. The stand-in's clock ticks with each change.
import Docker from "dockerode";
import pino from "pino";
import { expect, onTestFinished, test } from "vitest";
import { createEngine } from "../../../host-agent/sandbox/engine.ts";
import { startUpstream } from "../../support/upstream.ts";

test("a repository is seeded once for all its sandboxes, and again if its volume was replaced", async () => {
  let [seedings, changedAt] = [0, 0];
  const server = await startUpstream({
    handler({ url }, response) {
      if (url.endsWith("/start") || url.includes("force=")) response.writeHead(204).end();
      else if (url.includes("/create")) response.writeHead(201).end('{"Id":"made"}');
      else if (url.includes("/volumes/")) response.end(JSON.stringify({ CreatedAt: String(changedAt) }));
      else if (url.includes("/wait")) {
        [seedings, changedAt] = [seedings + 1, changedAt + 1];
        response.end('{"StatusCode":0}');
      } else response.writeHead(404).end("{}");
    },
  });
  onTestFinished(server.close);
  const docker = new Docker({ protocol: "http", host: "127.0.0.1", port: server.port });
  const engine = createEngine({ docker, log: pino({ level: "silent" }) });
  const repository = { name: "ada.self", publicName: "ada.public", labels: {}, seeder: {} };
  const start = (...names) => Promise.all(names.map((name) => engine.start({ name, create: {}, repository }, "image")));

  await start("a", "b");
  await start("c");
  expect(seedings).toBe(1);
  changedAt += 1;
  await start("d", "e");
  expect(seedings).toBe(2);
});
