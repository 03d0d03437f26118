// Every kind of channel, one line each. A half in a home is imported only when a home opens, so that an isolate which
// only checks requests never loads it.
import type { ChannelKind, HomeHalf } from "./channel.ts";
import { chatWebhook } from "./chat/webhook.ts";
import { githubWebhook } from "./github/webhook.ts";
import { hookRoutes } from "./hooks/routes.ts";
import { smtpRoutes } from "./mail/routes.ts";

export const CHANNEL_KINDS: ChannelKind[] = [
  { name: "hook", routes: hookRoutes, load: () => import("./hooks/index.ts") },
  { name: "github", webhook: githubWebhook, load: () => import("./github/index.ts") },
  { name: "mail", routes: smtpRoutes, load: () => import("./mail/index.ts") },
  { name: "schedule", load: () => import("./schedules/index.ts") },
  { name: "chat", webhook: chatWebhook, load: () => import("./chat/index.ts") },
  { name: "url", load: () => import("./url/index.ts") },
];

export function loadHomeHalves(): Promise<HomeHalf[]> {
  return Promise.all(CHANNEL_KINDS.map(async ({ name, load }) => ({ name, open: (await load()).open })));
}
