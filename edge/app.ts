// The Worker keeps no state: it verifies a request, then routes it to a home.

import { Hono } from "hono";
import { API_ROOT } from "../core/api/operation.ts";
import { OAUTH_CALLBACK_PATH } from "../core/api/services.ts";
import type { PlaneFile } from "../core/config/plane-file.ts";
import { SESSION_PATH } from "../core/web.ts";
import { linkRoutes } from "./api/link.ts";
import { callbackRoutes } from "./api/oauth-callback.ts";
import { apiRoutes } from "./api/routes.ts";
import { sessionRoutes } from "./api/sign-in.ts";
import { CHANNEL_KINDS } from "./channels/index.ts";
import { webhookRoutes } from "./channels/webhooks.ts";
import type { Env } from "./env.ts";
import { answerError, answerNotFound } from "./kernel/errors.ts";
import { createMemoryShares, type MemoryShares } from "./kernel/memory.ts";

export function createApp(file: PlaneFile, memory: MemoryShares = createMemoryShares()): Hono<{ Bindings: Env }> {
  const app = new Hono<{ Bindings: Env }>();
  for (const { routes } of CHANNEL_KINDS) if (routes) app.route("/", routes(file.config, memory));
  return app
    .get("/healthz", (c) => c.json({ status: "ok" }))
    .route("/channels", webhookRoutes(file.config, memory))
    .route("/link", linkRoutes())
    .route(SESSION_PATH, sessionRoutes(file.config.homes.map(({ id }) => id)))
    .route(OAUTH_CALLBACK_PATH, callbackRoutes(file.config))
    .route(API_ROOT, apiRoutes(file))
    .notFound(answerNotFound)
    .onError(answerError);
}
