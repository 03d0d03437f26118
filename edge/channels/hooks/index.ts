// Signed webhooks. An answer goes to the hook's replyUrl.

import type { Kernel } from "../../kernel/kernel.ts";
import type { Channel, ChannelUses } from "../channel.ts";
import { createHookCalls, type HookCalls } from "./accept.ts";
import { serveHooks } from "./api.ts";
import { createDeliveries } from "./deliveries.ts";
import { createHookReplies, type HookAddress } from "./replies.ts";

export function open(kernel: Kernel, uses: ChannelUses): Channel<HookAddress, HookCalls> {
  const { outbox, notices, inbox, intake, replyRoutes } = uses;
  const deliveries = createDeliveries(kernel);
  serveHooks(kernel, { inbox, deliveries });
  return {
    calls: createHookCalls(kernel, { notices, intake, deliveries }),
    send: createHookReplies(kernel, { outbox, replyRoutes }),
    hasPerson: () => false,
  };
}
