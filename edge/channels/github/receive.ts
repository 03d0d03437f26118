// GitHub waits ten seconds for an answer and never sends a webhook again. So when its API does not answer the channel's
// questions in time, the happening is stored in the outbox, which asks again until it does.

import { messageOf } from "../../../core/errors.ts";
import type { Happening } from "../../../core/github/happenings.ts";
import { GithubError } from "../../fleet/github/client.ts";
import { withDeadline } from "../../kernel/deadline.ts";
import type { Notices } from "../../outgoing/notices.ts";
import { Blocked, type Outbox, Undeliverable } from "../../outgoing/outbox.ts";
import type { Accept, HappeningOutcome } from "./accept.ts";
import type { Repo, Repos } from "./repos.ts";
import type { GithubCalls } from "./webhook.ts";

const ASK_TIMEOUT_MS = 7000;

interface Uses {
  outbox: Outbox;
  notices: Notices;
  repos: Repos;
  accept: Accept;
}

export function createReceive({ outbox, notices, repos, accept }: Uses): GithubCalls["receive"] {
  /** A review with ten comments brings eleven webhooks at once, which share one round of questions. */
  const underWay = new Map<string, Promise<HappeningOutcome>>();

  const askLater = outbox.define<{ channelId: string; happening: Happening }>(
    "GitHub look-up",
    async ({ channelId, happening }, { signal }) => {
      const repo = repos.find(channelId, happening.repo);
      if (!repo) throw new Undeliverable(`the config no longer has ${happening.repo} on the channel ${channelId}`);
      const outcome = await accept(repo, happening, signal).catch((error: unknown) => {
        const title = `Work from ${repo.entry.repo} waits, since GitHub does not answer the channel ${channelId}. Run \`roost github setup\` to check it.`;
        notices.send({ kind: "github.failed", agentId: repo.channel.agentId, title, quote: messageOf(error) });
        throw error instanceof GithubError && error.status === 401 ? new Blocked(error.message) : error;
      });
      if (outcome.status === "refused") throw new Error(outcome.reason);
      return `GitHub answered about ${happening.repo}, and the webhook that waited was ${outcome.status === "ignored" ? "ignored" : "taken"}`;
    },
  );

  function take(repo: Repo, happening: Happening): Promise<HappeningOutcome> {
    return withDeadline(ASK_TIMEOUT_MS, (signal) => accept(repo, happening, signal)).catch((): HappeningOutcome => {
      askLater({ channelId: repo.channel.id, happening }, { agentId: repo.channel.agentId });
      return { status: "accepted" };
    });
  }

  return async (channelId, happening) => {
    const repo = repos.find(channelId, happening.repo);
    if (!repo) return { status: "ignored", reason: "the repository is not among the agent's repos" };
    if (happening.kind !== "review") return take(repo, happening);
    const key = `${channelId} ${repo.url} ${happening.key}`;
    const shared = underWay.get(key) ?? take(repo, happening).finally(() => underWay.delete(key));
    underWay.set(key, shared);
    return shared;
  };
}
