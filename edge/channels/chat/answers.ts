// An agent's answer as messages: its words, then its files.
import { bytesOf } from "../../../core/bytes.ts";
import { type Block, textBlock } from "../../../core/chat/blocks.ts";
import { isNoReply } from "../../../core/prompt/no-reply.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import type { StoredEvent } from "../../work/inbox/event.ts";
import type { Answer } from "../channel.ts";
import type { ChatAddress, Chats } from "./chats.ts";
import { type Destination, following, type Posts } from "./posts.ts";

/** A longer answer would keep its chat waiting for minutes. Many blocks or styles fill a message early. */
const MAX_POSTED_CHARS = 64 * 1024;
const MAX_MESSAGES = 30;
const CUT_NOTE = textBlock({ text: "The answer goes on. All of it is in answer.md.", italic: true });

/** A hook's or a schedule's own event begins a thread, and what follows from it goes on there. */
export function destinationOf(address: ChatAddress, events: StoredEvent[]): Destination {
  const [first] = events;
  if (address.place || !first) return { address };
  const { agentId, conversation, trust, isolated = false } = first;
  const begins = events.some(({ details }) => details.answers === undefined);
  return { address, thread: { origin: { agentId, conversation, trust, isolated }, begins } };
}

export function createAnswers(
  kernel: Kernel,
  { chats, posts }: { chats: Chats; posts: Posts },
): (address: ChatAddress, answer: Answer) => void {
  // An answer is read inside a transaction, which cannot wait. Only a home that has a chat loads the parser.
  let readMarkdown = (text: string): Block[] => [textBlock({ text })];
  if (chats.size > 0)
    kernel.beforeServing(async () => {
      ({ readMarkdown } = await import("../../../core/chat/markdown.ts"));
    });

  return (address, answer) => {
    const { agentId, turnId, text, events } = answer;
    const files = [...answer.files];
    // With no words, files are still an answer.
    const words = text.trim() === "" ? files.map(({ name }) => `\`${name}\``).join(", ") : text;
    if (isNoReply(words)) return;
    let blocks = readMarkdown(words.slice(0, MAX_POSTED_CHARS));
    const parts = posts.partsOf(address, blocks);
    if (words.length > MAX_POSTED_CHARS || parts.length > MAX_MESSAGES) {
      blocks = [...parts.slice(0, MAX_MESSAGES).flat(), CUT_NOTE];
      files.push({ name: "answer.md", type: "text/markdown", blob: kernel.blobs.put(bytesOf(text)) });
    }
    const destination = destinationOf(address, events);
    posts.send(destination, blocks, { agentId, turnId });
    for (const file of files) posts.sendFile(following(destination), file, { agentId, turnId });
  };
}
