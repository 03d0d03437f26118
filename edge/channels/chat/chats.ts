// The Slack and Telegram channels of one home. Their tokens are read here, and go only to their own service.
import { ChatError } from "../../../core/chat/errors.ts";
import type { Place } from "../../../core/chat/incoming.ts";
import type { ChatTarget } from "../../../core/config/types.ts";
import { setDeadline } from "../../kernel/deadline.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import type { Notices } from "../../outgoing/notices.ts";
import type { ChatClient, ChatService } from "./service.ts";
import { type ChatConfig, isChat, SERVICES } from "./services.ts";

const CALL_TIMEOUT_MS = 10_000;

export interface ChatAddress extends ChatTarget {
  /** Where a person wrote. Without it, the address is a `replyTo` or a `notify` of the file. */
  place?: Place;
}

declare module "../../work/inbox/event.ts" {
  interface ReplyAddresses {
    chat: ChatAddress;
  }
  interface EventDetails {
    /** The message that it was made from, and the id of whoever wrote it. */
    chat?: { messageId: string; from: string };
  }
}

export interface Chat {
  config: ChatConfig;
  service: ChatService;
  addressOf(place: Place): ChatAddress;
  /** Its requests end when the signal does, or after a time of their own. */
  call<T>(work: (client: ChatClient) => Promise<T>, until?: AbortSignal | { timeoutMs: number }): Promise<T>;
  /** For what only shows progress, such as a reaction. It never fails, and is not tried again. */
  show(work: (client: ChatClient) => Promise<void>): Promise<void>;
}

export type Chats = ReadonlyMap<string, Chat>;

export function createChats(kernel: Kernel, { notices }: { notices: Notices }): Chats {
  function open(config: ChatConfig): Chat {
    const { id, kind, agentId, baseUrl, tokenEnv } = config;
    const service = SERVICES[kind];

    async function callUntil<T>(work: (client: ChatClient) => Promise<T>, signal: AbortSignal): Promise<T> {
      const token = kernel.secret(tokenEnv) ?? "";
      try {
        return await work(
          service.connect({ baseUrl, token, tokenEnv, fetch: (url, init) => fetch(url, { ...init, signal }) }),
        );
      } catch (error) {
        if (error instanceof ChatError && error.kind === "token")
          notices.send({
            kind: "chat.token",
            key: id,
            agentId,
            title: `Messages wait in the channel ${id}: ${error.message}.`,
          });
        throw error;
      }
    }

    const call: Chat["call"] = (work, until = { timeoutMs: CALL_TIMEOUT_MS }) => {
      if (until instanceof AbortSignal) return callUntil(work, until);
      const late = new AbortController();
      const cancel = setDeadline(until.timeoutMs, () => late.abort(new Error("it took too long to answer")));
      return callUntil(work, late.signal).finally(cancel);
    };

    return {
      config,
      service,
      call,
      addressOf: (place) => ({ kind: "chat", channel: id, to: place.chat, place }),
      // Once the caller's transaction is over.
      show: (work) =>
        Promise.resolve()
          .then(() => call(work))
          .catch(() => undefined),
    };
  }

  const own = kernel.file.config.channels.filter(isChat).filter(({ home }) => home === kernel.homeId);
  return new Map(own.map((config) => [config.id, open(config)]));
}
