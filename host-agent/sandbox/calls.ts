// An operator's commands and file requests. Each wakes its sandbox, and keeps it awake while it lasts.
import { messageOf } from "../../core/errors.ts";
import type { SandboxRef } from "../../core/protocol/agent.ts";
import type { HostCalls } from "../../core/protocol/link.ts";
import { ConnectionLost, type Handlers } from "../../core/protocol/peer.ts";
import { EXEC_STREAMS, MAX_REASON_CHARS } from "../../core/protocol/runner.ts";
import { clip } from "../runner/clip.ts";
import { abortable } from "./abortable.ts";
import type { Runner } from "./sockets.ts";

export interface ExecIo {
  input?: AsyncIterable<Uint8Array>;
  output(stream: "stdout" | "stderr", bytes: Uint8Array): Promise<void>;
  signal: AbortSignal;
}

export interface Waker {
  /** Keeps a sandbox awake until the function is called. */
  hold(sandbox: SandboxRef): () => void;
  /** To be called under a hold. A container that is made now can read the mirror of the repository at `repoUrl`. */
  wake(sandbox: SandboxRef, repoUrl?: string): Promise<Runner>;
  /** Something other than a checkout and `setup` is about to run in it, or to change its files. */
  markUsed(sandbox: SandboxRef): void;
}

export async function withRunner<T>(
  { hold, wake, markUsed }: Waker,
  { sandbox, signal, what }: { sandbox: SandboxRef; signal: AbortSignal; what: string },
  work: (runner: Runner) => Promise<T>,
): Promise<T> {
  const release = hold(sandbox);
  try {
    const runner = await abortable(wake(sandbox), signal);
    markUsed(sandbox);
    return await work(runner);
  } catch (error) {
    signal.throwIfAborted();
    // The words may be the runner's, and they go on to the home.
    const why = clip(messageOf(error), MAX_REASON_CHARS);
    throw new Error(error instanceof ConnectionLost ? `the sandbox went away while ${what} ran: ${why}` : why);
  } finally {
    release();
  }
}

/** Wakes the sandbox and runs a command as its agent. Resolves to the exit code. */
export type Exec = (sandbox: SandboxRef, command: string[], io: ExecIo) => Promise<number>;

/** Resolves to the exit code. */
export async function execIn(
  { peer }: Runner,
  { command, env, input, output, signal }: ExecIo & { command: string[]; env: Record<string, string> },
): Promise<number> {
  const untag = (chunk: Uint8Array): Promise<void> =>
    output(EXEC_STREAMS[chunk[0] ?? 0] ?? "stderr", chunk.subarray(1));
  return (await peer.call("exec", { command, env, stdin: input && true }, { signal, input, output: untag })).exitCode;
}

export function createExec(waker: Waker, envOf: (sandbox: SandboxRef) => Record<string, string>): Exec {
  return (sandbox, command, io) =>
    withRunner(waker, { sandbox, signal: io.signal, what: "the command" }, (runner) =>
      execIn(runner, { ...io, command, env: envOf(sandbox) }),
    );
}

export function fileHandlers(
  sandboxes: Waker & { remove(sandbox: SandboxRef): Promise<void> },
): Pick<Handlers<HostCalls>, "files" | "sandbox.remove"> {
  return {
    files: ({ sandbox, request }, { input, write, signal }) =>
      withRunner(sandboxes, { sandbox, signal, what: "the request" }, ({ peer }) =>
        peer.call("files", request, request.action === "write" ? { input, signal } : { output: write, signal }),
      ),
    "sandbox.remove": ({ sandbox }) => sandboxes.remove(sandbox),
  };
}
