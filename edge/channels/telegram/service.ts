// Telegram, as a chat service.
import * as z from "zod";
import { isFinal } from "../../../core/chat/errors.ts";
import type { Place } from "../../../core/chat/incoming.ts";
import { type Connection, request } from "../../../core/chat/request.ts";
import { split } from "../../../core/chat/split.ts";
import { botSchema, placeArguments, telegramApi, telegramPlace } from "../../../core/chat/telegram/api.ts";
import { TELEGRAM_LIMITS, telegramMessage, withoutMentions } from "../../../core/chat/telegram/format.ts";
import type { ChatClient, ChatService } from "../chat/service.ts";
import { telegramWebhook } from "./webhook.ts";

const MAX_PHOTO_BYTES = 10_000_000;
const MAX_MEMBER_LOOKUPS = 20;
const MAX_ALERT_CHARS = 200;

const anything = z.unknown();
const isGroup = (chat: string): boolean => chat.startsWith("-");

function connect(connection: Connection): ChatClient {
  const call = telegramApi(connection);

  async function sendFile(place: Place, file: File, as: "photo" | "document"): Promise<void> {
    const form = new FormData();
    for (const [name, value] of Object.entries(placeArguments(place))) form.set(name, String(value));
    form.set(as, file);
    await call(as === "photo" ? "sendPhoto" : "sendDocument", form, anything);
  }

  async function isMember(chat: string, user: string): Promise<boolean> {
    const member = z.object({ status: z.string(), is_member: z.boolean().default(true) });
    const { status, is_member } = await call("getChatMember", { chat_id: Number(chat), user_id: Number(user) }, member);
    return is_member && status !== "left" && status !== "kicked";
  }

  return {
    async self() {
      const { id, username } = await call("getMe", {}, botSchema);
      return { id: String(id), username };
    },
    profile: async ({ name }) => ({ name, member: false }),
    async membersOf(chat, candidates) {
      if (!isGroup(chat)) return [chat];
      const asked = candidates.slice(0, MAX_MEMBER_LOOKUPS);
      const found = await Promise.all(asked.map(async (user) => ((await isMember(chat, user)) ? user : [])));
      return found.flat();
    },
    async download({ ref }) {
      const { file_path } = await call("getFile", { file_id: ref }, z.object({ file_path: z.string() }));
      return request(connection, `${connection.baseUrl}/file/bot${connection.token}/${file_path}`, {});
    },

    async post(place, post) {
      const args = { ...placeArguments(place), ...telegramMessage(post) };
      const sent = z.object({ message_id: z.number() });
      const { message_id } = await call("sendMessage", args, sent).catch((error: unknown) => {
        if (!isFinal(error) || !/entit|URL/i.test(error.message)) throw error;
        // Words without their styles are better than no answer. As code, they still ping nobody.
        const entities = [{ type: "pre", offset: 0, length: args.text.length }];
        return call("sendMessage", { ...args, entities }, sent);
      });
      return { messageId: String(message_id), place };
    },
    async edit({ chat }, messageId, post) {
      const args = { chat_id: Number(chat), message_id: Number(messageId), ...telegramMessage(post) };
      await call("editMessageText", args, anything).catch((error: unknown) => {
        if (!isFinal(error) || !error.message.includes("not modified")) throw error;
      });
    },
    async upload(place, file) {
      if (!/^image\/(?:png|jpeg)$/.test(file.type) || file.size > MAX_PHOTO_BYTES)
        return sendFile(place, file, "document");
      // A photo has limits on its shape that a document has not.
      return sendFile(place, file, "photo").catch((error: unknown) =>
        isFinal(error) ? sendFile(place, file, "document") : Promise.reject(error),
      );
    },
    async acknowledge({ chat }, messageId) {
      const reaction = [{ type: "emoji", emoji: "👀" }];
      await call("setMessageReaction", { chat_id: Number(chat), message_id: Number(messageId), reaction }, anything);
    },
    async showStatus(place, { state }) {
      if (state !== "ended") await call("sendChatAction", { ...placeArguments(place), action: "typing" }, anything);
    },
    async answerClick({ queryId }, text) {
      const alert = text === undefined ? {} : { text: text.slice(0, MAX_ALERT_CHARS).toWellFormed(), show_alert: true };
      await call("answerCallbackQuery", { callback_query_id: queryId, ...alert }, anything);
    },
  };
}

export const telegram: ChatService = {
  webhook: telegramWebhook,
  name: "Telegram",
  followsThreads: false,
  statusLastsMs: 5000,
  placeOf: telegramPlace,
  // A group takes twenty posts a minute.
  gapMs: (chat) => (isGroup(chat) ? 3000 : 1000),
  split: (blocks) => split(withoutMentions(blocks), TELEGRAM_LIMITS),
  connect,
};
