// The channels of one home, by name, and what all of them share.

import type { Need } from "../../core/api/overview.ts";
import { isNoReply } from "../../core/prompt/no-reply.ts";
import type { Links } from "../fleet/link/links.ts";
import type { Kernel } from "../kernel/kernel.ts";
import type { ReplyAddress } from "../work/inbox/event.ts";
import type { Shadow } from "../work/shadow.ts";
import type { EndedTurn, OpenedTurn, OpenTurn } from "../work/turns/turns.ts";
import { createAttachments } from "./attachments.ts";
import { caughtReplyOf } from "./caught-reply.ts";
import type { Channel, ChannelUses, HomeHalf } from "./channel.ts";
import { createQuestions } from "./questions.ts";

export interface Channels {
  get(name: string): Channel | undefined;
  /** A call from a channel's half in the Worker. */
  call(name: string, method: string, args: unknown[]): unknown;
  needs(most: number): Need[];
  turnOpened(opened: OpenedTurn): void;
  /** An answer, with the question that its turn has put to the conversation's person. */
  withQuestion(turn: OpenTurn, answer: string): string;
  /** Hands an answer to the channel that its events came from. */
  queueReply(ended: EndedTurn): void;
}

interface Uses extends ChannelUses {
  halves: HomeHalf[];
  links: Links;
  shadow: Shadow;
}

export function openChannels(kernel: Kernel, { halves, links, shadow, ...uses }: Uses): Channels {
  const { conversations, turns, tools, intake, approvals } = uses;
  const channels = new Map(halves.map(({ name, open }) => [name, open(kernel, uses)]));
  for (const [name, other] of [...channels.values()].flatMap(({ others = {} }) => Object.entries(others)))
    channels.set(name, other);
  const channelOf = (address: ReplyAddress | undefined): Channel | undefined => address && channels.get(address.kind);
  const attachments = createAttachments(kernel, {
    links,
    conversations,
    turns,
    tools,
    maxBytesTo: (address) => channelOf(address)?.maxFileBytes,
  });

  const questions = createQuestions(kernel, {
    intake,
    approvals,
    tools,
    // An address with no channel is another agent's.
    hasPerson: (address) => channels.has(address.kind) && (channelOf(address)?.hasPerson?.(address) ?? true),
  });

  return {
    withQuestion: questions.withQuestion,
    turnOpened(opened) {
      questions.turnOpened(opened);
      if (!opened.start.authority?.shadow) channelOf(opened.events[0].replyTo)?.turnOpened?.(opened);
    },
    needs: (most) => [...channels.values()].flatMap((channel) => channel.needs?.(most) ?? []),
    get: (name) => channels.get(name),
    call(name, method, args) {
      const target: unknown = Reflect.get(channels.get(name)?.calls ?? {}, method);
      if (typeof target !== "function")
        throw new Error(`home ${kernel.homeId} still runs a Roost without ${name}.${method}`);
      return target(...args);
    },
    queueReply(ended) {
      const { turn, outcome, events } = ended;
      const question = questions.turnEnded(ended);
      // The events of one turn share their reply address.
      const to = events[0]?.replyTo;
      if (!to) return;
      const files = attachments.take(turn.id);
      if (shadow.covers(turn)) {
        if (outcome.kind === "answered" && channelOf(to) && !isNoReply(outcome.answer))
          shadow.record(turn, caughtReplyOf({ text: outcome.answer, files, events }));
        return;
      }
      channelOf(to)?.turnEnded?.(ended);
      if (outcome.kind !== "answered") return;
      channelOf(to)?.send?.(to, {
        agentId: turn.agent,
        turnId: turn.id,
        text: outcome.answer,
        files,
        question,
        events,
      });
    },
  };
}
