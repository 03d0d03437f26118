// GitHub's issues and pull requests. One issue is one isolated conversation, and its answers are comments.
import type { Kernel } from "../../kernel/kernel.ts";
import type { Channel, ChannelUses } from "../channel.ts";
import { createAccept } from "./accept.ts";
import { createEnding } from "./ending.ts";
import { fetchMissed } from "./missed.ts";
import { createReceive } from "./receive.ts";
import { createReplies, type GithubAddress } from "./replies.ts";
import { createRepos } from "./repos.ts";
import { createTopics } from "./topics.ts";
import type { GithubCalls } from "./webhook.ts";

/** Anyone may read an issue, so the reason stays in the log. */
const FAILURE =
  "I could not finish this. Whoever runs me can see why in Roost's log. Comment here to have me try again.";

export function open(kernel: Kernel, uses: ChannelUses): Channel<GithubAddress, GithubCalls> {
  const { outbox, notices, agents, githubTokens, inbox, intake, conversations, turns, approvals, isolations } = uses;
  const repos = createRepos(kernel, { agents, githubTokens });
  const topics = createTopics(kernel);
  const say = createReplies(kernel, { outbox, agents, repos });
  const endTopic = createEnding({ inbox, approvals, turns, isolations, topics });
  const accept = createAccept(kernel, { agents, intake, conversations, repos, topics, say, endTopic });
  const receive = createReceive({ outbox, notices, repos, accept });
  const lookSoon = fetchMissed(kernel, { repos, githubTokens, receive });

  kernel.signals.on("pull.opened", ({ agentId, turnId, url, number }) => {
    const [event] = turns.eventsOf(turnId);
    if (event?.agentId === agentId) topics.join({ url, number, conversation: event.conversation });
  });
  kernel.signals.on("event.dead", ({ id, agentId }) => {
    const to = inbox.get(id)?.replyTo;
    if (to?.kind === "github") say(to, FAILURE, { agentId });
  });

  return {
    calls: {
      receive(channelId, happening) {
        lookSoon(channelId);
        return receive(channelId, happening);
      },
    },
    send: (to, { agentId, turnId, text }) => say(to, text, { agentId, turnId }),
  };
}
