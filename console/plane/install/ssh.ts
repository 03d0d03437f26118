// One login through the operator's own `ssh`, shared by every step. No step runs on a machine whose
// host key the operator has not confirmed: in known_hosts, at ssh's prompt, or with --host-key.

import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { messageOf } from "../../../core/errors.ts";
import { bracketed } from "../../../core/policy/target.ts";
import { UsageError } from "../../cli/errors.ts";
import { onInterrupt } from "../../cli/interrupt.ts";
import { quote } from "../../cli/quote.ts";
import { createShell, type Shell } from "./shell.ts";

const DESTINATION = /^(?:ssh:\/\/)?((?:\w[\w.-]*@)?(?:\w[\w.-]*|\[[\da-f:.]+\]))(?::(\d+))?$/i;
const OFFERED_KEY = /Server host (?:key|certificate): \S+ (SHA256:[\w+/]{43})/;

export interface SshOptions {
  sshConfig?: string;
  hostKey?: string;
}

export interface SshLogin extends Shell {
  /** `user@address`, with a port unless it is 22, once ssh's config has had its say. */
  address: string;
  hostKey: string;
  /** The config reaches it through another machine or program, which the edge cannot do. */
  proxied: boolean;
  close(): void;
}

const flags = (settings: Record<string, string>): string[] =>
  Object.entries(settings).flatMap(([name, value]) => ["-o", `${name}=${value}`]);

export function parseDestination(text: string): { name: string; args: string[] } {
  const [, target, port] = DESTINATION.exec(text) ?? [];
  if (!target) throw new UsageError(`"${text}" is not a machine. Write user@name, user@name:port or an ssh alias.`);
  const bare = target.replace(/[[\]]/g, "");
  return { name: bare.slice(bare.indexOf("@") + 1), args: [...(port ? ["-p", port] : []), "--", bare] };
}

async function settingsOf(args: string[]): Promise<Map<string, string>> {
  const { stdout } = await promisify(execFile)("ssh", ["-G", ...args]).catch((error: NodeJS.ErrnoException) => {
    throw new Error(
      error.code === "ENOENT" ? "there is no `ssh` on PATH. Install OpenSSH's client." : messageOf(error),
    );
  });
  return new Map(stdout.split(/\r?\n/).map((line) => [line.split(" ", 1).join(""), line.replace(/^\S+ /, "")]));
}

/** The terminal stays ssh's own, for its questions. Its log says which key the machine offered. */
async function logIn(args: string[], logFile: string): Promise<{ ok: boolean; offered?: string; said: string }> {
  await rm(logFile, { force: true });
  const logging = ["-E", logFile, ...flags({ LogLevel: "DEBUG1", FingerprintHash: "sha256" })];
  const [code] = await once(spawn("ssh", [...logging, ...args, "true"], { stdio: "ignore" }), "exit");
  const log = await readFile(logFile, "utf8").catch(() => "");
  const said = log.split(/\r?\n/).filter((line) => line && !/^(debug\d|OpenSSH_|Warning: Permanently)/.test(line));
  return { ok: code === 0, offered: OFFERED_KEY.exec(log)?.[1], said: said.join("\n") };
}

export async function openSsh(destination: string, { sshConfig, hostKey }: SshOptions): Promise<SshLogin> {
  const { name, args } = parseDestination(destination);
  const target = [...(sshConfig ? ["-F", sshConfig] : []), ...args];
  const settings = await settingsOf(target);
  const dir = await mkdtemp(join(process.platform === "win32" ? tmpdir() : "/tmp", "roost-ssh-"));
  const logFile = join(dir, "log");
  const plain = ["-T", ...flags({ ForwardAgent: "no", ClearAllForwardings: "yes", RemoteCommand: "none" })];
  const confirmed = flags({ UserKnownHostsFile: `"${join(dir, "known_hosts")}"`, GlobalKnownHostsFile: "none" });
  // `no` and `accept-new` would let the file pin a key that nobody has looked at.
  const strict = hostKey || settings.get("stricthostkeychecking") === "true" ? "yes" : "ask";
  const shared = { ControlMaster: "auto", ControlPath: join(dir, "login"), ControlPersist: "60" };
  const session = [
    ...plain,
    ...flags({ StrictHostKeyChecking: strict, ConnectTimeout: "20", ServerAliveInterval: "15" }),
    ...(hostKey ? confirmed : []),
    ...flags(process.platform === "win32" ? {} : shared),
  ];

  const forget = onInterrupt(close);
  function close(): void {
    spawnSync("ssh", [...session, "-O", "exit", ...target], { stdio: "ignore" });
    rmSync(dir, { recursive: true, force: true });
    forget();
  }

  try {
    if (hostKey) {
      const look = { StrictHostKeyChecking: "accept-new", PreferredAuthentications: "none", ControlPath: "none" };
      const { offered, said } = await logIn(
        [...plain, ...confirmed, ...flags({ ...look, ConnectTimeout: "20" }), ...target],
        logFile,
      );
      if (!offered) throw new Error(`could not reach ${destination}:\n${said}`);
      if (offered !== hostKey) {
        throw new Error(`${name} offered the host key ${offered}, and --host-key says ${hostKey}. Nothing was done.`);
      }
    }
    const { ok, offered, said } = await logIn([...session, ...target], logFile);
    if (!ok && offered && said.includes("Host key verification failed") && !said.includes("HAS CHANGED")) {
      throw new Error(
        `${name} offered the host key ${offered}, which is not confirmed. Compare it with what ` +
          "`ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub` prints there. Then answer ssh's question in a terminal, or pass it as --host-key.",
      );
    }
    if (!ok || !offered) throw new Error(`could not log in to ${destination}:\n${said}`);
    const [user, hostname = name, port] = ["user", "hostname", "port"].map((key) => settings.get(key));
    return {
      ...createShell(name, (script) => spawn("ssh", [...session, ...target, `sh -c ${quote(script)}`])),
      address: `${user}@${bracketed(hostname)}${port === "22" ? "" : `:${port}`}`,
      hostKey: offered,
      proxied: settings.has("proxyjump") || settings.has("proxycommand"),
      close,
    };
  } catch (error) {
    close();
    throw error;
  }
}
