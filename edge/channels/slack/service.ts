// Slack, as a chat service.
import * as z from "zod";
import { textBlock } from "../../../core/chat/blocks.ts";
import { ChatError, isFinal } from "../../../core/chat/errors.ts";
import type { Place } from "../../../core/chat/incoming.ts";
import { type Connection, request } from "../../../core/chat/request.ts";
import { identitySchema, slackApi } from "../../../core/chat/slack/api.ts";
import { readEarlier, slackMessageSchema } from "../../../core/chat/slack/events.ts";
import { NO_PREVIEWS, SLACK_LIMITS, slackMessage } from "../../../core/chat/slack/format.ts";
import { split } from "../../../core/chat/split.ts";
import { MINUTE_MS, SECOND_MS } from "../../../core/time.ts";
import type { ChatClient, ChatService, Posted } from "../chat/service.ts";
import { slackWebhook } from "./webhook.ts";

const MAX_PAGES = 10;
const PAGE_SIZE = 200;
/** How far Slack's clock may be behind. */
const CLOCK_SLACK_MS = 5 * MINUTE_MS;
const ARRIVED = "eyes";
const WORKING = "hourglass_flowing_sand";
const NEWS_OF_CHANNEL = /_(?:join|leave|topic|purpose|name)$|^tombstone$/;

const anything = z.unknown();
const paged = z.object({ response_metadata: z.object({ next_cursor: z.string().optional() }).optional() });
const directsSchema = paged.extend({ channels: z.array(z.object({ id: z.string(), user: z.string().optional() })) });
const keyedSchema = paged.extend({
  messages: z.array(
    z.object({
      ts: z.string(),
      metadata: z
        .object({ event_payload: z.object({ key: z.string() }) })
        .optional()
        .catch(undefined),
      files: z.array(z.object({ id: z.string() })).catch([]),
    }),
  ),
});
const userSchema = z.object({
  user: z.object({
    team_id: z.string().optional(),
    real_name: z.string().optional(),
    name: z.string().optional(),
    deleted: z.boolean().optional(),
    is_restricted: z.boolean().optional(),
    is_ultra_restricted: z.boolean().optional(),
    is_stranger: z.boolean().optional(),
    enterprise_user: z.object({ teams: z.array(z.string()).optional() }).optional(),
  }),
});

const isPerson = (id: string): boolean => /^[UW]/.test(id);

function postedAt({ chat, thread }: Place, ts: string): Posted {
  return { messageId: ts, place: { chat, thread }, replies: { chat, thread: thread ?? ts } };
}

/** An event may name a file anywhere, and the token goes only to Slack. */
function isSlacks(address: string, baseUrl: string): boolean {
  const url = URL.parse(address);
  const base = new URL(baseUrl);
  return url?.origin === base.origin || (url?.protocol === "https:" && url.hostname.endsWith(`.${base.hostname}`));
}

function connect(connection: Connection): ChatClient {
  const call = slackApi(connection);

  async function pages<T extends z.infer<typeof paged>>(
    method: string,
    args: object,
    page: z.ZodType<T>,
  ): Promise<T[]> {
    const found: T[] = [];
    let cursor: string | undefined;
    do {
      const next = await call(method, { ...args, limit: PAGE_SIZE, cursor }, page);
      found.push(next);
      cursor = next.response_metadata?.next_cursor;
    } while (cursor && found.length < MAX_PAGES);
    return found;
  }

  /** A post may go to a person's id, but only a chat's id can be read. */
  async function directChatWith(person: string): Promise<string | undefined> {
    const found = await pages("conversations.list", { types: "im" }, directsSchema);
    return found.flatMap(({ channels }) => channels).find(({ user }) => user === person)?.id;
  }

  return {
    async self() {
      const { user_id, team_id } = await call("auth.test", {}, identitySchema);
      return { id: user_id, team: team_id };
    },
    async profile(person, { team = "" }) {
      const { user } = await call("users.info", { user: person.id }, userSchema);
      const guest = user.deleted || user.is_restricted || user.is_ultra_restricted || user.is_stranger;
      // In an Enterprise organisation, a member of this workspace may write from another of theirs.
      const own =
        user.enterprise_user?.teams?.includes(team) || (user.team_id === team && (person.team ?? team) === team);
      return { name: user.real_name ?? user.name, member: own && !guest };
    },
    async membersOf(channel) {
      if (isPerson(channel)) return [channel];
      const found = await pages("conversations.members", { channel }, paged.extend({ members: z.array(z.string()) }));
      return found.flatMap(({ members }) => members);
    },
    async earlier({ chat, thread }, { after = "0", before }) {
      const page = paged.extend({ messages: z.array(slackMessageSchema) });
      const found = await pages("conversations.replies", { channel: chat, ts: thread, latest: before }, page);
      // Every page begins with the thread's first message.
      const messages = new Map(found.flatMap((each) => each.messages).map((message) => [message.ts, message]));
      return [...messages.values()]
        .filter(
          ({ ts, subtype = "" }) =>
            Number(ts) > Number(after) && Number(ts) < Number(before) && !NEWS_OF_CHANNEL.test(subtype),
        )
        .map((message) => ({ ...readEarlier(message), id: message.ts }));
    },
    download({ ref }) {
      if (!isSlacks(ref, connection.baseUrl)) throw new ChatError("it is not kept in Slack", { kind: "final" });
      return request(connection, ref, { headers: { authorization: `Bearer ${connection.token}` } });
    },

    async post({ chat, thread }, post, key) {
      const metadata = { event_type: "roost_post", event_payload: { key } };
      const args = { channel: chat, thread_ts: thread, metadata, ...slackMessage(post), ...NO_PREVIEWS };
      const sent = z.object({ channel: z.string().default(chat), ts: z.string() });
      const { channel, ts } = await call("chat.postMessage", args, sent).catch((error: unknown) => {
        // Words without their styles are better than no answer.
        if (!isFinal(error) || !error.code.includes("blocks") || post.buttons?.length) throw error;
        return call("chat.postMessage", { ...args, blocks: undefined }, sent);
      });
      return postedAt({ chat: channel, thread }, ts);
    },
    async find({ chat, thread }, { key, since }) {
      const channel = isPerson(chat) ? await directChatWith(chat) : chat;
      if (channel === undefined) return undefined;
      const oldest = String(Math.floor((since - CLOCK_SLACK_MS) / SECOND_MS));
      const method = thread === undefined ? "conversations.history" : "conversations.replies";
      const found = await pages(method, { channel, ts: thread, oldest, include_all_metadata: true }, keyedSchema);
      const message = found
        .flatMap(({ messages }) => messages)
        .find(({ metadata, files }) => metadata?.event_payload.key === key || files.some(({ id }) => id === key));
      return message && postedAt({ chat: channel, thread }, message.ts);
    },
    async edit({ chat }, ts, post) {
      // An update cannot turn previews off, so its `text` is only the heading, which holds no address.
      const { text } = slackMessage({ blocks: post.blocks.slice(0, 1) });
      await call("chat.update", { channel: chat, ts, ...slackMessage(post), text }, anything);
    },
    async upload({ chat, thread }, file, onKey) {
      const slot = z.object({ upload_url: z.string(), file_id: z.string() });
      const { upload_url, file_id } = await call(
        "files.getUploadURLExternal",
        { filename: file.name, length: file.size },
        slot,
      );
      const response = await request(connection, upload_url, { method: "POST", body: file });
      await response.body?.cancel();
      if (!response.ok) throw new ChatError(`Slack answered ${response.status} to an upload`, { kind: "passing" });
      onKey(file_id);
      const files = [{ id: file_id, title: file.name }];
      await call("files.completeUploadExternal", { files, channel_id: chat, thread_ts: thread }, anything);
    },
    async acknowledge({ chat }, timestamp) {
      await call("reactions.add", { channel: chat, timestamp, name: ARRIVED }, anything);
    },
    // Only a thread can show a status line, so the message is marked as well.
    async showStatus({ chat, thread }, { messageId, state }) {
      const status = state === "ended" ? "" : "is working…";
      const mark = state === "ended" ? "reactions.remove" : "reactions.add";
      await Promise.allSettled([
        thread && call("assistant.threads.setStatus", { channel_id: chat, thread_ts: thread, status }, anything),
        messageId &&
          state !== "working" &&
          call(mark, { channel: chat, timestamp: messageId, name: WORKING }, anything),
      ]);
    },
    async answerClick({ place, from, messageId }, text) {
      if (text === undefined) return;
      // Slack shows it in a thread only if that thread has replies.
      const thread_ts = place.thread === messageId ? undefined : place.thread;
      const message = slackMessage({ blocks: [textBlock({ text })] });
      await call("chat.postEphemeral", { channel: place.chat, user: from.id, thread_ts, ...message }, anything);
    },
  };
}

export const slack: ChatService = {
  webhook: slackWebhook,
  name: "Slack",
  followsThreads: true,
  statusLastsMs: 90_000,
  placeOf: (chat) => ({ chat }),
  gapMs: () => 1000,
  split: (blocks) => split(blocks, SLACK_LIMITS),
  connect,
};
