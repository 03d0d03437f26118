// Signing in to a mailbox. imapflow is loaded here, with the first connection, and never in a home that has no mailbox.
import { connect } from "cloudflare:sockets";
import type { ImapFlow } from "imapflow";
import * as z from "zod";
import type { ImapConfig } from "../../../../core/config/types.ts";
import { messageOf } from "../../../../core/errors.ts";
import { type ImapServer, readImapUrl } from "../../../../core/mail/server-url.ts";
import { MINUTE_MS, SECOND_MS } from "../../../../core/time.ts";
import type { Kernel } from "../../../kernel/kernel.ts";
import { Blocked } from "../../../outgoing/outbox.ts";
import type { AccessTokens } from "./tokens.ts";

const CONNECT_MS = 15 * SECOND_MS;
/** IDLE is begun anew this often, so a connection that is silent for twice as long is dead. */
const IDLE_MS = MINUTE_MS;

const failureSchema = z.object({
  authenticationFailed: z.boolean().optional(),
  mailboxMissing: z.boolean().optional(),
  serverResponseCode: z.string().optional(),
  responseText: z.string().optional(),
});

export function serverOf(kernel: Kernel, { urlEnv, oauth }: ImapConfig): ImapServer {
  const url = kernel.secret(urlEnv);
  if (!url) throw new Blocked(`${urlEnv} is not set. Put it in .env, then reload or deploy`);
  const server = readImapUrl(url);
  if (!server) throw new Blocked(`${urlEnv} must be like imaps://user:password@host/INBOX`);
  if (!server.password && !oauth) throw new Blocked(`${urlEnv} has no password. Add one, or set email.imap.oauth`);
  return server;
}

/** With the server's own words, which imapflow keeps apart from its message. */
export function describeFailure(error: unknown): string {
  return failureSchema.safeParse(error).data?.responseText?.slice(0, 300) ?? messageOf(error);
}

export async function signIn(kernel: Kernel, imap: ImapConfig, tokens: AccessTokens): Promise<ImapFlow> {
  const { host, port, tls, user, password } = serverOf(kernel, imap);
  const accessToken = imap.oauth && (await tokens.get(imap.oauth));
  const { ImapFlow, createSocketsTransport } = await import("imapflow");
  const client = new ImapFlow({
    host,
    port,
    secure: tls === "implicit",
    doSTARTTLS: tls === "starttls",
    auth: accessToken ? { user, accessToken } : { user, pass: password },
    transport: createSocketsTransport((address, options) =>
      connect(address, { ...options, allowHalfOpen: options?.allowHalfOpen ?? false }),
    ),
    logger: false,
    disableAutoIdle: true,
    connectionTimeout: CONNECT_MS,
    maxIdleTime: IDLE_MS,
    socketTimeout: 2 * IDLE_MS,
  });
  // Each failure also fails the command that met it, or closes the connection.
  client.on("error", () => undefined);
  try {
    await client.connect();
    return client;
  } catch (error) {
    client.close();
    const failure = failureSchema.safeParse(error).data;
    const said = describeFailure(error);
    if (!failure?.authenticationFailed || failure.serverResponseCode === "UNAVAILABLE")
      throw new Error(`${host}:${port} could not be reached (${said})`);
    tokens.forget();
    const fix = accessToken
      ? "Check the token's scope, and that IMAP is turned on"
      : `Correct it in ${imap.urlEnv}. Gmail and Fastmail need an app password`;
    throw new Blocked(`${host} refused the ${accessToken ? "access token" : "password"} of ${user} (${said}). ${fix}`);
  }
}

/** Opens a folder. Unless it is to be written, it is opened so that the server lets no flag change. */
export async function openFolder(
  client: ImapFlow,
  path: string,
  { write = false } = {},
): ReturnType<ImapFlow["mailboxOpen"]> {
  return client.mailboxOpen(path, { readOnly: !write }).catch((error: unknown) => {
    if (!failureSchema.safeParse(error).data?.mailboxMissing) throw error;
    throw new Blocked(`the mailbox has no folder "${path}". Correct the end of its URL`);
  });
}

/** imapflow answers a command that the server refused with `false`, which must not pass for "nothing found". */
export function required<T>(result: T | false | undefined, what: string): T {
  if (result === false || result === undefined) throw new Error(`the server refused to ${what}`);
  return result;
}
