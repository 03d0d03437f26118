import { api } from "../../core/api/index.ts";
import { fromBase64 } from "../../core/bytes.ts";
import type { Client } from "../client/client.ts";

interface ShellOptions {
  where: { home: string; agent: string };
  script: string;
  signal: AbortSignal;
  /** Standard output and standard error, as they come. */
  onText(text: string): void;
}

/** Runs what was typed after `!` in the agent's sandbox, and returns its exit code. */
export async function runInSandbox(client: Client, { where, script, signal, onText }: ShellOptions): Promise<number> {
  const decoders = { stdout: new TextDecoder(), stderr: new TextDecoder() };
  for await (const line of client.lines(api.exec, { ...where, command: ["sh", "-c", script] }, { signal })) {
    if ("exitCode" in line) return line.exitCode;
    const bytes = fromBase64(line.data);
    onText(decoders[line.stream].decode(bytes, { stream: true }));
  }
  throw new Error("the plane hung up before the command ended");
}
