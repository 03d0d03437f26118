// All that is posted to a chat leaves through the outbox, one message at a time, in order, at the service's pace.

import { type Block, textBlock } from "../../../core/chat/blocks.ts";
import { ChatError, isFinal } from "../../../core/chat/errors.ts";
import type { Click, Incoming, Place } from "../../../core/chat/incoming.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import { NOTICE_KIND } from "../../outgoing/notices.ts";
import { type About, type Attempt, Blocked, type Outbox, RetryAfter, Undeliverable } from "../../outgoing/outbox.ts";
import type { Agents } from "../../roster/agents.ts";
import type { AnswerFile } from "../channel.ts";
import type { Chat, ChatAddress, Chats } from "./chats.ts";
import { createUploadOnce, postOnce } from "./post-once.ts";
import type { Origin, Threads } from "./threads.ts";

const UPLOAD_TIMEOUT_MS = 120_000;

export interface Destination {
  address: ChatAddress;
  /** For an address from the file: the conversation that writes there, and whether it begins a thread or adds to its last. */
  thread?: { origin: Origin; begins: boolean };
}

type Delivery<P> = (chat: Chat, payload: P, attempt: Attempt) => Promise<string>;

export interface Posts {
  /** Declares a kind of outgoing message that keeps its place in its chat's line. */
  define<P extends Destination>(
    kind: string,
    deliver: Delivery<P>,
    timeoutMs?: number,
  ): (payload: P, about?: About) => void;
  placeOf(chat: Chat, destination: Destination): Place;
  /** The messages that these blocks make. */
  partsOf(address: ChatAddress, blocks: Block[]): Block[][];
  /** As many messages as it takes. */
  send(destination: Destination, blocks: Block[], about?: About): void;
  sendFile(destination: Destination, file: AnswerFile, about: About): void;
  sendNotice(address: ChatAddress, blocks: Block[], about: About): void;
  /** A line of Roost's own. */
  say(address: ChatAddress, text: string): void;
  /** Tells whoever clicked, and nobody else, why it does not count. It waits behind no post. */
  refuseClick(chat: Chat, click: Click, reason: string): void;
  /**
   * For a reply to a post, or a click on one, that is not on record. People can see a post before Roost has heard that
   * the service took it, so while any post to that chat is unconfirmed this throws, and the arrival is tried again.
   */
  awaitRecord(chat: Chat, incoming: Incoming): void;
}

/** All but the first message of something go in the thread that the first began. */
export const following = (destination: Destination): Destination => ({
  address: destination.address,
  thread: destination.thread && { ...destination.thread, begins: false },
});

function forOutbox(error: unknown): unknown {
  if (!(error instanceof ChatError)) return error;
  if (error.kind === "final") return new Undeliverable(error.message);
  if (error.kind === "token") return new Blocked(error.message);
  return new RetryAfter(error.message, error.retryAfterSeconds?.toString() ?? null);
}

const laneOf = (channel: string, chat: string): string => `${channel} ${chat}`;

interface Uses {
  outbox: Outbox;
  agents: Agents;
  chats: Chats;
  threads: Threads;
}

export function createPosts(kernel: Kernel, { outbox, agents, chats, threads }: Uses): Posts {
  const uploadOnce = createUploadOnce(kernel);

  const define: Posts["define"] = (kind, deliver, timeoutMs) => {
    const store = outbox.define<Parameters<typeof deliver>[1]>(
      kind,
      async (payload, attempt) => {
        const chat = chats.get(payload.address.channel);
        if (!chat)
          throw new Undeliverable(`the config no longer gives this home the channel ${payload.address.channel}`);
        return deliver(chat, payload, attempt).catch((error: unknown) => Promise.reject(forOutbox(error)));
      },
      {
        timeoutMs,
        describe: ({ address: { channel, to } }) => ({ to: `${to} in ${channel}`, channel: `channel:${channel}` }),
      },
    );
    return (payload, about) => {
      const { channel, to } = payload.address;
      const service = chats.get(channel)?.service;
      const chat = service?.placeOf(to).chat ?? to;
      store(payload, { ...about, lane: { key: laneOf(channel, chat), gapMs: service?.gapMs(chat) ?? 0 } });
    };
  };

  const placeOf: Posts["placeOf"] = (chat, { address: { place, to }, thread }) =>
    place ??
    (thread?.begins === false ? threads.openedBy(chat, { to, ...thread }) : undefined) ??
    chat.service.placeOf(to);

  const post: Delivery<Destination & { blocks: Block[] }> = async (chat, payload, attempt) => {
    const { address, thread, blocks } = payload;
    const place = placeOf(chat, payload);
    const { replies } = await postOnce(chat, place, { blocks }, attempt);
    if (thread && replies && place.thread === undefined) threads.open(chat, replies, { to: address.to, ...thread });
    return `a message reached ${place.chat} in the channel ${address.channel}`;
  };
  const sendMessage = define("chat message", post);
  const sendNotice = define(`${NOTICE_KIND} in chat`, post);

  const sendFile = define<Destination & { file: AnswerFile }>(
    "chat file",
    async (chat, payload, attempt) => {
      const { name, type, blob } = payload.file;
      const place = placeOf(chat, payload);
      await uploadOnce(chat, place, new File([...kernel.blobs.read(blob.id)], name, { type }), attempt);
      return `${name} reached ${place.chat} in the channel ${payload.address.channel}`;
    },
    UPLOAD_TIMEOUT_MS,
  );

  const sendRefusal = outbox.define<{ channel: string; click: Click; reason: string }>(
    "answer to a click",
    async ({ channel, click, reason }, { signal }) => {
      try {
        await chats.get(channel)?.call((client) => client.answerClick(click, reason), signal);
        return `${click.from.id} was told in the channel ${channel}: ${reason}`;
      } catch (error) {
        // Telegram takes an answer only for a short while, and a late one is no news for the operator.
        if (isFinal(error)) return `a click can no longer be answered: ${error.message}`;
        throw forOutbox(error);
      }
    },
    { describe: ({ channel, click }) => ({ to: `${click.from.id} in ${channel}`, channel: `channel:${channel}` }) },
  );

  const partsOf = ({ channel }: ChatAddress, blocks: Block[]): Block[][] =>
    chats.get(channel)?.service.split(blocks) ?? [blocks];

  const send: Posts["send"] = (destination, blocks, about) => {
    // Not even Roost's own words show people that an agent in shadow is there.
    if (agents.inShadow(about?.agentId ?? chats.get(destination.address.channel)?.config.agentId)) return;
    for (const [at, part] of partsOf(destination.address, blocks).entries())
      sendMessage({ ...(at === 0 ? destination : following(destination)), blocks: part }, about);
  };

  return {
    define,
    placeOf,
    partsOf,
    send,
    sendFile: (destination, file, about) => sendFile({ ...destination, file }, { ...about, blobIds: [file.blob.id] }),
    sendNotice(address, blocks, about) {
      for (const part of partsOf(address, blocks)) sendNotice({ address, blocks: part }, about);
    },
    say: (address, text) => send({ address }, [textBlock({ text })]),
    refuseClick: ({ config: { id: channel } }, click, reason) =>
      sendRefusal(
        { channel, click, reason },
        { lane: { key: laneOf(channel, `clicks of ${click.from.id}`), gapMs: 0 } },
      ),
    awaitRecord({ config }, { place, from, direct }) {
      const names = direct ? [place.chat, from.id] : [place.chat];
      if (names.some((to) => outbox.hasPending(laneOf(config.id, to))))
        throw new Error("it may be about a post that has yet to be confirmed");
    },
  };
}
