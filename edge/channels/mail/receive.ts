// The one way in for mail, from Cloudflare's Email Routing or from the SMTP listener. It routes by the envelope,
// verifies, and hands the mail to its home. The mail libraries load with the first message, and never for a hook.
import type { PlaneConfig } from "../../../core/config/types.ts";
import { messageOf } from "../../../core/errors.ts";
import { normalAddress } from "../../../core/mail/address.ts";
import { MAX_MAIL_BYTES, TOO_LARGE } from "../../../core/mail/limits.ts";
import type { MailReading } from "../../../core/mail/read.ts";
import { type HomeAddress, routeRecipient } from "../../../core/mail/route.ts";
import { type MailVerdict, TAKEN } from "../../../core/mail/verdict.ts";
import { callsOf, type Env, planeOf } from "../../env.ts";
import { createMemoryShares, type MemoryShares } from "../../kernel/memory.ts";
import { homeAddresses } from "./addresses.ts";
import { txtResolver } from "./dns.ts";

const NO_AGENT = "No agent has this address.";
/**
 * Reading a message takes up to four times its size. Of a Worker's 128 MB on Cloudflare, the benchmark's `startup` row
 * leaves 68 once a home and the mail parsers are loaded. A larger message is read alone.
 */
const MAX_READING_BYTES = 16 * 1024 * 1024;
const BUSY: MailVerdict = { status: "deferred", reason: "Other large messages are being read. Try again later." };

export interface Envelope {
  /** Empty for a bounce. */
  from: string;
  to: string;
}

export type IncomingMail = Envelope & Pick<ForwardableEmailMessage, "raw" | "rawSize">;

export interface Receiver {
  /** Whether a recipient exists, before any message is sent. */
  check(envelope: Envelope, env: Env): Promise<MailVerdict>;
  /** Throws when the mail could not be stored. */
  receive(message: IncomingMail, env: Env): Promise<MailVerdict>;
}

async function read({ raw, from }: IncomingMail, env: Env): Promise<MailReading | { unreadable: string }> {
  const [{ readMail }, bytes] = await Promise.all([import("../../../core/mail/read.ts"), new Response(raw).bytes()]);
  return readMail(bytes, { envelopeFrom: from, resolveTxt: txtResolver(env) }).catch((error: unknown) => ({
    unreadable: messageOf(error),
  }));
}

export function createReceiver(config: PlaneConfig, memory: MemoryShares = createMemoryShares()): Receiver {
  async function reject({ from, to }: Envelope, env: Env, reason: string): Promise<MailVerdict> {
    await planeOf(env).rejectMail({ from, to, reason });
    return { status: "rejected", reason };
  }

  async function locate(
    { to }: Envelope,
    env: Env,
  ): Promise<{ homes: HomeAddress[]; home: string; agentId: string } | undefined> {
    const homes = await homeAddresses(config, (home) => callsOf(env, home, "mail").address());
    const route = routeRecipient(homes, to);
    const agentId = route && (await callsOf(env, route.home, "mail").agentOf(route));
    return route && agentId ? { homes, home: route.home, agentId } : undefined;
  }

  return {
    check: async (envelope, env) => ((await locate(envelope, env)) ? TAKEN : reject(envelope, env, NO_AGENT)),
    async receive(message, env) {
      const found = await locate(message, env);
      if (!found) return reject(message, env, NO_AGENT);
      if (message.rawSize > MAX_MAIL_BYTES) return reject(message, env, TOO_LARGE);
      const share = env.ROOST_SELFHOST ? 0 : Math.min(1, message.rawSize / MAX_READING_BYTES);
      const verdict = await memory.within({ share }, async (): Promise<MailVerdict> => {
        const mail = await read(message, env);
        if ("unreadable" in mail) return reject(message, env, `The message cannot be read: ${mail.unreadable}.`);
        const { homes, home, agentId } = found;
        return callsOf(env, home, "mail").deliver({
          homes,
          agentId,
          recipient: normalAddress(message.to),
          mail,
        });
      });
      return verdict ?? BUSY;
    },
  };
}

/** Email Routing has no call to defer a message, so a deferral is thrown. */
export function emailHandler(
  config: PlaneConfig,
  memory?: MemoryShares,
): (message: IncomingMail & Pick<ForwardableEmailMessage, "setReject">, env: Env) => Promise<void> {
  const receiver = createReceiver(config, memory);
  return async (message, env) => {
    const verdict = await receiver.receive(message, env);
    if (verdict.status === "deferred") throw new Error(verdict.reason);
    if (verdict.status === "rejected") message.setReject(verdict.reason);
  };
}
