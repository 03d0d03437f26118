// What the rest of the host-agent may ask of its sandboxes.

import type { SandboxRef } from "../../core/protocol/agent.ts";
import type { Launch } from "../../core/protocol/runner.ts";
import type { Readiness } from "../../core/protocol/workspace-calls.ts";
import type { UnusedSandbox } from "../workspace/unused.ts";
import type { Exec, Waker } from "./calls.ts";
import type { LaunchFor } from "./launch.ts";
import type { Mirrors } from "./mirrors.ts";
import type { Attachment, SandboxUse } from "./sandbox.ts";

export interface Sandboxes extends Waker {
  exec: Exec;
  mirrors: Mirrors;
  /** Never starts a container. It waits for an engine that is down, since the sandbox may have outlived it. */
  attach(sandbox: SandboxRef): Promise<Attachment>;
  /** How the agent's CLI is started with this model. Installs the CLI if it must. */
  launch(sandbox: SandboxRef, conversation: LaunchFor): Promise<Launch>;
  delayConnections(sandbox: SandboxRef): () => void;
  environmentOf(sandbox: SandboxRef): Record<string, string>;
  check(agentId: string): Promise<Readiness>;
  runtimes(): Promise<string[]>;
  unused(sandbox: SandboxRef): UnusedSandbox | undefined;
  /** The agent's isolated sandboxes wake only once this change to its repository is over, so that they see it. */
  startOthersAfter(agentId: string, change: Promise<unknown>): void;
  /** Where the results of `setup` are saved. */
  setupsDir: string;
  /** Stops the container, whatever runs in it, and keeps its files. Never rejects. */
  sleep(sandbox: SandboxRef, reason: string): Promise<void>;
  /** Removes an isolated sandbox with its files, unless it is in use. */
  remove(sandbox: SandboxRef): Promise<void>;
  /** Removes all of an agent's sandboxes and files. */
  purge(agentId: string): Promise<void>;
  list(): (SandboxUse & { ref: SandboxRef })[];
  /** Aborted once `close` is called. */
  closing: AbortSignal;
  close(options: { stopContainers: boolean }): Promise<void>;
}
