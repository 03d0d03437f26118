// Chat: Slack and Telegram. An answer goes to the thread that its message came from, or to a `replyTo`.
import { noticeBlocks } from "../../../core/chat/cards.ts";
import { questionOf } from "../../../core/questions.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import type { Channel, ChannelUses } from "../channel.ts";
import { createAnswers, destinationOf } from "./answers.ts";
import { createArrivals } from "./arrivals.ts";
import { createCards } from "./cards.ts";
import { type ChatAddress, createChats } from "./chats.ts";
import { createCommands } from "./commands.ts";
import { createContext, MAX_FILE_BYTES } from "./context.ts";
import { createMessageHandler } from "./messages.ts";
import { createPeople } from "./people.ts";
import { createPosts, following } from "./posts.ts";
import { createProgress } from "./progress.ts";
import { createThreads } from "./threads.ts";
import type { ChatCalls } from "./webhook.ts";

export function open(kernel: Kernel, uses: ChannelUses): Channel<ChatAddress, ChatCalls> {
  const { outbox, notices, agents, conversations, inbox, intake, approvals, turns, dispatch, isolations } = uses;
  const chats = createChats(kernel, { notices });
  const people = createPeople(kernel);
  const threads = createThreads(kernel, { agents });
  const posts = createPosts(kernel, { outbox, agents, chats, threads });
  const postAnswer = createAnswers(kernel, { chats, posts });
  const progress = createProgress(kernel, { agents, inbox, turns, dispatch, chats, posts });
  const commands = createCommands(kernel, { inbox, approvals, turns, isolations, threads, posts });
  const cards = createCards(kernel, { agents, turns, approvals, chats, people, threads, posts });
  const context = createContext(kernel, { people, cards });
  const handleMessage = createMessageHandler({
    agents,
    conversations,
    inbox,
    intake,
    people,
    threads,
    posts,
    cards,
    context,
    commands,
    progress,
  });

  notices.byChat((target, notice) => {
    // An approval comes as a card instead.
    if (notice.kind !== "approval") posts.sendNotice(target, noticeBlocks(notice), { agentId: notice.agentId });
  });

  return {
    calls: createArrivals(kernel, {
      notices,
      intake,
      chats,
      people,
      threads,
      handle: (chat, incoming, options) =>
        incoming.kind === "click" ? cards.handleClick(chat, incoming, options) : handleMessage(chat, incoming, options),
    }),
    send(address, answer) {
      postAnswer(address, answer);
      const { question, events } = answer;
      if (question && questionOf(question)?.choices.length)
        cards.offerChoices(following(destinationOf(address, events)), question);
    },
    maxFileBytes: MAX_FILE_BYTES,
    hasPerson: ({ channel, place }) => place !== undefined || chats.get(channel)?.service.followsThreads === true,
    turnOpened: progress.turnOpened,
    turnEnded: progress.turnEnded,
  };
}
