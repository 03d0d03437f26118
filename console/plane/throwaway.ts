// A plane that lasts for one run of cases. It takes no mail, chat, hooks or schedules, and sends no notices, so it can
// run beside the real one. It has a process of its own, which removes all that it made when its parent ends in any way.

import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { toPlaneFile } from "../../core/config/plane-file.ts";
import { LOCAL_HOST } from "../../core/config/schema/file.ts";
import type { PlaneConfig } from "../../core/config/types.ts";
import { messageOf } from "../../core/errors.ts";
import { randomMarker } from "../../core/ids.ts";
import { randomSecret } from "../../core/keys.ts";
import { claimState } from "../../edge/selfhost/state.ts";
import { openDocker } from "../../host-agent/find-engine.ts";
import { removeLabelled } from "../../host-agent/sandbox/labelled.ts";
import { ENDING_SIGNALS } from "../cli/interrupt.ts";
import { type Client, createClient } from "../client/client.ts";
import { startEdge } from "./edge.ts";
import { readEdition } from "./edition.ts";
import { createLocalHosts } from "./local-hosts.ts";

const readySchema = z.object({ url: z.string(), token: z.string() });

function cutOff(config: PlaneConfig, deployment: string): PlaneConfig {
  const homes = config.homes.map((home) => ({
    ...home,
    hosts: [{ id: LOCAL_HOST, local: true, labels: [] }],
    agents: home.agents.map((agent) => ({ ...agent, shadow: true, schedules: [], pinned: false, host: [] })),
    email: undefined,
    notify: [],
  }));
  return { ...config, deployment, homes, hooks: [], channels: [], publicUrl: undefined };
}

/** Runs in the child, until its parent has gone. */
export async function serveThrowawayPlane(configPath: string): Promise<void> {
  const stop = new AbortController();
  process.once("disconnect", () => stop.abort());
  for (const signal of ENDING_SIGNALS) process.on(signal, () => stop.abort());
  // Whoever read it may have gone with the parent.
  process.stderr.on("error", () => undefined);
  const deployment = `cases-${randomMarker()}`;
  const stateDir = mkdtempSync(join(tmpdir(), "roost-"));
  const cleanUps: (() => unknown)[] = [() => rmSync(stateDir, { recursive: true, force: true })];
  try {
    const read = await readEdition({ config: configPath, state: stateDir });
    const file = await toPlaneFile(cutOff(read.file.config, deployment));
    const state = await claimState(stateDir, undefined);
    cleanUps.unshift(state.release);
    const environment = { ...read.environment, ROOST_TOKEN: randomSecret() };
    const edge = await startEdge({ ...read, file, environment }, { state, address: "http://127.0.0.1" });
    cleanUps.unshift(edge.close);
    const connection = { url: edge.origin(), token: edge.token };
    const hosts = createLocalHosts();
    cleanUps.unshift(hosts.close);
    const client = createClient(connection);
    await hosts.follow({ config: file.config, client, stateDir, env: process.env, signal: stop.signal });
    cleanUps.splice(1, 0, () => removeLabelled(openDocker(), { "roost.deployment": deployment }));
    if (process.connected) process.send?.(connection);
    if (process.connected && !stop.signal.aborted) await once(stop.signal, "abort");
  } finally {
    for (const cleanUp of cleanUps) {
      await Promise.resolve()
        .then(cleanUp)
        .catch((error: unknown) => console.error(`Could not clear up after the cases: ${messageOf(error)}`));
    }
    if (process.connected) process.disconnect();
  }
  // An image build that was interrupted would otherwise keep the process alive.
  process.exit(0);
}

export async function withThrowawayPlane(configPath: string, work: (client: Client) => Promise<void>): Promise<void> {
  // Detached, so that what kills this command's process group leaves it to clear up.
  const child = fork(process.argv[1] ?? "", ["rehearse", "--serve-plane", "--config", configPath], {
    detached: true,
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  const exited = once(child, "exit");
  try {
    const [message] = await Promise.race([once(child, "message"), exited]);
    const ready = readySchema.safeParse(message).data;
    if (!ready) throw new Error("the plane for the cases did not start: see above.");
    await work(createClient(ready));
  } finally {
    if (child.connected) child.disconnect();
    await exited;
  }
}
