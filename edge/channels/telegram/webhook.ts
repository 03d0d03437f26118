// Telegram signs nothing. It sends the webhook's secret itself, in a header.
import { readTelegramUpdate, SECRET_HEADER } from "../../../core/chat/telegram/updates.ts";
import { parseJson } from "../../../core/json.ts";
import type { WebhookFormat } from "../chat/service.ts";

export const telegramWebhook: WebhookFormat = {
  scheme: { encoding: "hex", claim: (headers) => ({ digests: [], token: headers.get(SECRET_HEADER) ?? undefined }) },
  read: (body) => readTelegramUpdate(parseJson(body)),
};
