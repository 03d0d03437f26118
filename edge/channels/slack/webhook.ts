// Slack sends an event as JSON, and a click as JSON inside a form.
import * as z from "zod";
import { readSlackPayload } from "../../../core/chat/slack/events.ts";
import { slack as scheme } from "../../../core/hooks/signatures/slack.ts";
import { parseJson } from "../../../core/json.ts";
import type { WebhookFormat } from "../chat/service.ts";

const challengeSchema = z.object({ type: z.literal("url_verification"), challenge: z.string() });

export const slackWebhook: WebhookFormat = {
  scheme,
  read(body) {
    const payload = parseJson(body.startsWith("payload=") ? (new URLSearchParams(body).get("payload") ?? "") : body);
    const { challenge } = challengeSchema.safeParse(payload).data ?? {};
    return challenge === undefined ? readSlackPayload(payload) : Response.json({ challenge });
  },
};
