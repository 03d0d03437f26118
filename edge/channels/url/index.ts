// `replyTo: { url }`. An answer is sent as a hook's reply is, but signed with a secret of its own.
import { isNoReply } from "../../../core/prompt/no-reply.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import { Undeliverable } from "../../outgoing/outbox.ts";
import type { ReplyAddresses } from "../../work/inbox/event.ts";
import type { Channel, ChannelUses } from "../channel.ts";
import { isOwed, postSigned, type Reply, replyOf } from "../hooks/replies.ts";

type UrlAddress = ReplyAddresses["url"];

export function open(kernel: Kernel, { outbox, replyRoutes }: ChannelUses): Channel<UrlAddress> {
  const send = outbox.define<{ to: UrlAddress; reply: Reply }>(
    "answer",
    ({ to, reply }, attempt) => {
      const route = replyRoutes.ofUrl(to);
      if (!route) throw new Undeliverable(`the config no longer sends answers to ${new URL(to.url).host}`);
      return postSigned(kernel, { route, reply }, attempt);
    },
    { describe: ({ to }) => ({ to: new URL(to.url).host }) },
  );
  return {
    send(to, answer) {
      if (isOwed(replyRoutes.ofUrl(to), answer) && !isNoReply(answer.text))
        send({ to, reply: replyOf(answer) }, answer);
    },
    hasPerson: () => false,
  };
}
