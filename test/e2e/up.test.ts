// `roost up` as a newcomer meets it: a starter file, its own local host, and a public port.
import { spawnSync } from "node:child_process";
import { hash, randomBytes } from "node:crypto";
import { appendFileSync, readFileSync, rmSync, statSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { BIN, createPlane, type Plane } from "../support/plane.ts";

let plane: Plane;

const childrenOf = (pid) => readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
const commandOf = (pid) => {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8");
  } catch {
    return "";
  }
};
const sendHook = (text) => plane.roost("hook", "send", "hello", text, "--config", plane.configPath);

/** With the path and the headers exactly as given, which fetch would tidy. */
function statusOf(path: string, headers = {}, method = "GET"): Promise<number | undefined> {
  return new Promise((resolve, reject) => {
    request(plane.url, { path, headers, method }, (response) => resolve(response.resume().statusCode))
      .on("error", reject)
      .end();
  });
}

beforeAll(async () => {
  plane = await createPlane({ config: {}, args: ["--starter"] });
  rmSync(plane.configPath);
  // The first run only writes the file, which then gets a deployment name that this test can clean up after.
  await plane.roost("up", "--starter", "--config", plane.configPath, "--state", "/dev/null/none");
  plane.writeConfig(parse(readFileSync(plane.configPath, "utf8")));
  for (const name of ["ROOST_URL", "ROOST_TOKEN"]) delete plane.env[name];
  // As a template leaves it, which is the same as not set.
  appendFileSync(join(plane.dir, ".env"), "ROOST_TOKEN=\n");
  await plane.start();
});

afterAll(() => plane?.remove());

test("the starter keeps its secrets out of the file, and the printed command gets an answer", async () => {
  expect(statSync(join(plane.dir, ".env")).mode & 0o777).toBe(0o600);
  await expect.poll(plane.output).toContain("NOT AN AI");
  expect(plane.output().trim().split("\n").at(-1)).toMatch(/^ {2}roost hook send hello '.*' --config /);
  const { code, stdout } = await sendHook("first");
  expect(code).toBe(0);
  expect(stdout).toMatch(/not an AI[\s\S]*network interfaces: lo\nvisits so far: 1/);
});

test("exec passes on output and exit code, and ends its command when the caller goes", async () => {
  expect(await plane.sh("scout", "echo out; echo err >&2; exit 7")).toEqual({
    code: 7,
    stdout: "out\n",
    stderr: "err\n",
  });
  expect((await plane.sh("scout", "head -c 3000000 /dev/zero")).stdout).toHaveLength(3_000_000);
  const { token } = JSON.parse(readFileSync(join(plane.dir, "xdg/roost/up.json"), "utf8"));
  const response = await fetch(`${plane.url}/api/v1/homes/default/agents/scout/exec`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify({ command: ["sleep", "600"] }),
  });
  const sleepers = async () => (await plane.sh("scout", "cat /proc/[0-9]*/comm | grep -cx sleep")).stdout;
  await expect.poll(sleepers).toBe("1\n");
  await response.body?.cancel();
  await expect.poll(sleepers).toBe("0\n");
});

test("exec gives a command standard input only with -i, whole, and whether or not the command reads it", async () => {
  const bytes = randomBytes(3_000_000);
  const fed = (input: Buffer, ...words: string[]) =>
    spawnSync(process.execPath, [BIN, "exec", "scout", ...words], { env: plane.env, input, encoding: "utf8" });
  expect(fed(bytes, "-i", "--", "sha256sum").stdout).toBe(`${hash("sha256", bytes)}  -\n`);
  expect(fed(bytes, "-i", "--", "sh", "-c", "exit 3").status).toBe(3);
  expect(fed(Buffer.from("unread"), "--", "wc", "-c").stdout).toBe("0\n");
  expect(fed(Buffer.alloc(9 << 20), "-i", "--", "cat")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("roost cp"),
  });
});

test("mistakes get a message that names the fix, and the documented exit code", async () => {
  const unknown = await plane.roost("wake", "scuot", "hi");
  expect(unknown).toMatchObject({ code: 1, stderr: expect.stringContaining('no agent "scuot". `roost ls`') });
  expect((await plane.roost("events", "scout", "--limit", "many")).code).toBe(2);
  const second = await plane.roost("up", "--config", plane.configPath, "--state", plane.stateDir, "--port", "0");
  expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining("another plane is running") });
});

test("the public port serves none of Miniflare's development routes, and no API without a token", async () => {
  const paths = [
    "local/explorer/api/workers",
    "local/email?from=a@b.example&to=c@d.example",
    "local/scheduled",
    "platform-proxy",
    "mf/reload",
  ];
  for (const method of ["GET", "POST"]) {
    for (const path of paths) expect([path, await statusOf(`/cdn-cgi/${path}`, {}, method)]).toEqual([path, 404]);
  }
  // workerd parses this header as JSON when it gets it, and fails the request.
  expect(await statusOf("/healthz", { "mf-cf-blob": "{not json" })).toBe(200);
  expect(await statusOf("/healthz", { "mf-original-url": `${plane.url}/api/v1/plane`, "mf-op": "GET" })).toBe(200);
  expect(await statusOf("/api/v1/homes/default/agents", { "x-roost-caller": '{"name":"x","role":"owner"}' })).toBe(401);
  expect(await statusOf("/link", { connection: "upgrade", upgrade: "websocket" })).toBe(401);
});

test("the local host-agent is started again when it dies, and keeps its sandbox", async () => {
  const before = await plane.containers();
  process.kill(Number(childrenOf(plane.pid()).find((pid) => commandOf(pid).includes("host-agent"))), "SIGKILL");
  expect((await sendHook("second")).stdout).toContain("visits so far: 2");
  expect((await plane.containers()).map(({ Id }) => Id)).toEqual([before[0].Id]);
});

test.each(["kill", "stop"])("%s leaves no process behind, and loses nothing", async (how) => {
  const children = childrenOf(plane.pid());
  expect(children.map(commandOf).join()).toMatch(/workerd[\s\S]*host-agent/);
  const events = await plane.json("events", "scout");
  await plane[how]();
  await expect.poll(() => children.map(commandOf).filter(Boolean)).toEqual([]);
  expect(await plane.containers()).toHaveLength(how === "stop" ? 0 : 1);
  await plane.start();
  expect(await plane.json("events", "scout")).toEqual(events);
  expect((await sendHook(`after ${how}`)).stdout).toContain(`visits so far: ${events.length + 1}`);
});

test("another master key is refused, since all that is stored depends on the first", async () => {
  await plane.stop();
  plane.env.ROOST_MASTER_KEY = "another-key-of-sufficient-length-0123456789";
  await expect(plane.start()).rejects.toThrow("ROOST_MASTER_KEY is not the key");
});
