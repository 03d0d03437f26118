// `roost up` as it runs on macOS and Windows: the host-agent is a container, with its state in a Docker volume.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import Docker from "dockerode";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Model, startModel } from "../support/model.ts";
import { type Plane, startPlane } from "../support/plane.ts";

let plane: Plane;
let model: Model;

const isSandbox = ({ Labels }) => "roost.agent" in Labels;
const find = async (which) => (await plane.containers()).find(which);
const sandbox = () => find(isSandbox);
const hostAgent = () => find((container) => !isSandbox(container));
const visit = async () => (await plane.roost("wake", "scout", "run: echo >>visits; wc -l <visits")).stdout.trim();

beforeAll(async () => {
  model = await startModel();
  const config = { models: [model.entry], agents: [{ id: "scout", limitUsd: 5 }] };
  plane = await startPlane({ config, args: ["--local-host", "container"] });
});

afterAll(() => Promise.all([plane?.remove(), model?.close()]));

test("an agent answers, and all that its sandbox mounts lies in the host's volume", async () => {
  expect(await visit()).toBe("printed 1");
  const { Mounts } = await hostAgent();
  expect(Mounts.filter(({ Type }) => Type === "bind")).toMatchObject([{ Destination: "/run/docker.sock" }]);
  const volume = Mounts.find(({ Type }) => Type === "volume");
  const binds = (await sandbox()).Mounts.filter(({ Type }) => Type === "bind");
  expect(binds.length).toBeGreaterThan(0);
  expect(binds.filter(({ Source }) => !Source.startsWith(`${volume.Destination}/`))).toEqual([]);
  expect(readdirSync(join(plane.stateDir, "hosts/default"))).toEqual(["host.json"]);
});

test("promise 5: the sandbox outlives a killed host-agent and a killed `roost up`, and Ctrl-C ends it", async () => {
  const { Id } = await sandbox();
  await new Docker().getContainer((await hostAgent()).Id).kill();
  expect(await visit()).toBe("printed 2");

  await plane.kill();
  await expect.poll(hostAgent).toBeUndefined();
  await plane.start();
  expect(await visit()).toBe("printed 3");
  expect((await sandbox()).Id).toBe(Id);

  await plane.stop();
  expect(await plane.containers()).toEqual([]);
});
