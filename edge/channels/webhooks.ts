// POST /channels/<id>, for every entry of the file's `channels`. An unknown id is answered as a bad signature is,
// so no answer tells which channels exist.
import { Hono } from "hono";
import type { PlaneConfig } from "../../core/config/types.ts";
import type { Env } from "../env.ts";
import type { MemoryShares } from "../kernel/memory.ts";
import type { Webhook } from "./channel.ts";
import { REFUSALS, responseOf } from "./hooks/answers.ts";
import { discardBody } from "./hooks/body.ts";
import { CHANNEL_KINDS } from "./index.ts";

const unknown: Webhook = async (request) =>
  responseOf(REFUSALS[(await discardBody(request)) ? "too large" : "unauthorized"]);

export function webhookRoutes(config: PlaneConfig, memory: MemoryShares): Hono<{ Bindings: Env }> {
  const webhooks = new Map(
    config.channels.map((channel) => [
      channel.id,
      CHANNEL_KINDS.map(({ webhook }) => webhook?.(channel, { config, memory })).find(Boolean),
    ]),
  );
  return new Hono<{ Bindings: Env }>()
    .post("/:id", ({ req, env }) => (webhooks.get(req.param("id")) ?? unknown)(req.raw, env))
    .all("/:id", () => responseOf(REFUSALS["not POST"]));
}
