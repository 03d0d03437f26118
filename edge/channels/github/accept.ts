// Turns what happened on GitHub into an event of the right conversation, or into that conversation's end.
// It throws when GitHub cannot answer a question, and has then stored nothing.
import { messageOf } from "../../../core/errors.ts";
import { type FailedCheck, type Happening, type HappeningOf, isPull } from "../../../core/github/happenings.ts";
import { sameName, siteOf } from "../../../core/github/site.ts";
import { answerNote, clipped, describeCheck, describeItem, workspaceNote } from "../../../core/github/wording.ts";
import { MINUTE_MS } from "../../../core/time.ts";
import { withDeadline } from "../../kernel/deadline.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import type { EventDetails } from "../../work/inbox/event.ts";
import type { Acceptance, Arrival, ArrivedEvent } from "../../work/intake.ts";
import type { ChannelUses } from "../channel.ts";
import type { EndTopic } from "./ending.ts";
import { type PersonalHappening, readMessage } from "./messages.ts";
import { ownHeadOf, topicFor, vouchesForHead } from "./people.ts";
import type { GithubAddress, Say } from "./replies.ts";
import type { Repo, RepoApi, Repos } from "./repos.ts";
import type { Topic, Topics } from "./topics.ts";

/** A check that can never pass would otherwise spend the agent's whole day. */
export const MAX_FAILED_COMMITS = 5;
/** An issue that is opened with its label on brings two webhooks. */
const SAME_START_MS = MINUTE_MS;
const REACTION_TIMEOUT_MS = 10_000;

export type HappeningOutcome = Acceptance | { status: "ignored"; reason: string };

export type Accept = (repo: Repo, happening: Happening, signal: AbortSignal) => Promise<HappeningOutcome>;

type Uses = Pick<ChannelUses, "agents" | "intake" | "conversations"> & {
  repos: Repos;
  topics: Topics;
  say: Say;
  endTopic: EndTopic;
};

const ignored = (reason: string): HappeningOutcome => ({ status: "ignored", reason });

const addressOf = ({ channel, entry }: Repo, number: number, thread?: number): GithubAddress => ({
  kind: "github",
  channelId: channel.id,
  repo: entry.repo,
  number,
  thread,
});

export function createAccept(kernel: Kernel, uses: Uses): Accept {
  const { agents, intake, conversations, repos, topics, say, endTopic } = uses;
  const arrivalOf = ({ channel, url }: Repo, { key }: Happening): Omit<Arrival, "toEvent"> => ({
    agentId: channel.agentId,
    source: `channel:${channel.id}`,
    receipt: intake.receiptFor([`github:${channel.id}:${url}:${key}`]),
  });

  function eventOf(
    repo: Repo,
    happening: Happening,
    said: { topic: Topic; to: GithubAddress; body: string } & EventDetails,
  ): ArrivedEvent {
    const { topic, to, body, notes = [], ...details } = said;
    const { conversation, trust, branch, number } = topic;
    // A conversation that was idle for long has been forgotten, and is told again where it is.
    const isNew = conversations.find(repo.channel.agentId, conversation) === undefined;
    const onPull = topic.start_ref !== null || to.number !== number;
    const where = isNew ? [workspaceNote(repo.entry, { number, onPull, trust })] : [];
    const checkout = {
      url: `${siteOf(repo.entry).web}/${repo.entry.repo}`,
      branch,
      base: happening.defaultBranch,
      from: topic.start_ref ?? undefined,
    };
    return {
      trust,
      conversation,
      isolated: true,
      replyTo: to,
      body: clipped(body),
      details: {
        ...details,
        notes: [...notes, ...where, answerNote(to.thread !== undefined)],
        checkout,
        values: happening.values,
      },
    };
  }

  function react(repo: Repo, subject: string): void {
    if (agents.inShadow(repo.channel.agentId)) return;
    kernel.background("a reaction on GitHub", () =>
      withDeadline(REACTION_TIMEOUT_MS, (signal) =>
        repos.api(repo, signal).post(`${subject}/reactions`, { content: "eyes" }),
      ).catch((error: unknown) => {
        const message = `work was accepted, but its reaction was not added: ${messageOf(error)}`;
        kernel.log.write({ kind: "github.no_reaction", level: "warn", agentId: repo.channel.agentId, message });
      }),
    );
  }

  async function acceptMessage(repo: Repo, happening: PersonalHappening, api: RepoApi): Promise<HappeningOutcome> {
    const { item, sender, kind } = happening;
    const { agentId, on } = repo.channel;
    if (sender.type === "Bot" || sameName(`@${sender.login}`, on.mention ?? "")) return ignored("a bot did it");
    const known = topics.at(repo, item.number);
    const message =
      known.length > 0 || kind !== "review" || on.mention ? await readMessage(repo, happening, api) : undefined;
    if (!message || (!message.starts && known.length === 0)) return ignored("it is not for the agent");
    const arrival = arrivalOf(repo, happening);
    const turnedAway = intake.check(arrival);
    if (turnedAway) return turnedAway;

    const topic = await topicFor(kernel, { repo, happening, message, known, api });
    if (typeof topic === "string") {
      const entry = {
        kind: "github.ignored",
        agentId,
        message: `ignored on ${repo.entry.repo}#${item.number}: ${topic}`,
      };
      if (message.starts) kernel.log.write(entry);
      return ignored(topic);
    }
    const isItself = kind === "opened" || kind === "labeled";
    const name = `${isPull(item) ? "pull request" : "issue"} #${item.number} of ${repo.entry.repo}`;
    const outcome = intake.accept({
      ...arrival,
      toEvent() {
        // Another webhook may have begun it while GitHub was being asked.
        const current = topics.at(repo, item.number).find(({ conversation }) => conversation === topic.conversation);
        if (isItself && current?.number === item.number && kernel.now() - current.began_at < SAME_START_MS)
          return undefined;
        topics.save(repo, { ...(current ?? topic), failed_commits: 0, failed_sha: null });
        const needsItem = !isItself && conversations.find(agentId, topic.conversation) === undefined;
        return eventOf(repo, happening, {
          topic: current ?? topic,
          to: addressOf(repo, item.number, message.thread),
          body: message.text,
          notes: [`${message.what} ${name} on GitHub.`, ...(message.notes ?? [])],
          fields: { from: sender.login, author: item.user?.login ?? "unknown" },
          quoted: needsItem ? [{ label: name, text: clipped(describeItem(item)) }] : undefined,
        });
      },
    });
    if (outcome.status === "accepted" && outcome.eventId) react(repo, message.subject);
    return outcome;
  }

  /** On someone else's pull request, a failed check is the agent's business only if it works on that very branch. */
  async function placeOf(
    repo: Repo,
    check: FailedCheck,
    api: RepoApi,
  ): Promise<{ conversation: string; number: number } | undefined> {
    for (const number of check.pulls) {
      const joined = topics.at(repo, number).find((topic) => topic.number !== number);
      if (joined) return { conversation: joined.conversation, number };
    }
    const [topic] = check.branches.flatMap((branch) => topics.onBranch(repo, branch) ?? []);
    // Anyone can give a fork's branch the same name, and choose what its log says.
    if (!topic || (await api.headOf(topic.branch)) !== check.sha) return undefined;
    return { conversation: topic.conversation, number: topics.pullOf(topic) ?? topic.number };
  }

  async function acceptCheck(repo: Repo, happening: HappeningOf<"check">, api: RepoApi): Promise<HappeningOutcome> {
    const { check } = happening;
    const place = await placeOf(repo, check, api);
    if (!place) return ignored("it is not on the agent's latest work");
    const log = check.jobId === undefined ? undefined : await api.log(check.jobId);
    return intake.accept({
      ...arrivalOf(repo, happening),
      toEvent() {
        const topic = topics.at(repo, place.number).find(({ conversation }) => conversation === place.conversation);
        if (!topic) return undefined;
        const isNewCommit = topic.failed_sha !== check.sha;
        const count = topic.failed_commits + Number(isNewCommit);
        topics.save(repo, { ...topic, failed_commits: count, failed_sha: check.sha });
        const to = addressOf(repo, place.number);
        if (isNewCommit && count === MAX_FAILED_COMMITS + 1) {
          const text = `Checks have failed on ${count} commits in a row, so I have stopped. Comment here to have me go on.`;
          say(to, text, { agentId: repo.channel.agentId });
        }
        if (count > MAX_FAILED_COMMITS) return undefined;
        return eventOf(repo, happening, {
          topic,
          to,
          body: describeCheck(check, log),
          notes: [`A check has failed on your work for #${to.number} of ${repo.entry.repo} on GitHub.`],
          automatic: true,
          fields: { check: check.name, commit: check.sha, url: check.url },
        });
      },
    });
  }

  /** A pull request that is closed unmerged leaves its issue's conversation open. */
  function acceptClosing(repo: Repo, happening: HappeningOf<"closed">): HappeningOutcome {
    const { item } = happening;
    const ended = topics.at(repo, item.number).filter(({ number }) => number === item.number || item.merged);
    if (ended.length === 0) return ignored("no conversation ends with it");
    return intake.accept({
      ...arrivalOf(repo, happening),
      unrefusable: true,
      toEvent() {
        // A bot that closes it may be the agent itself, which has yet to say why.
        for (const topic of ended)
          endTopic(repo.channel.agentId, topic, { letFinish: happening.sender.type === "Bot" });
        return undefined;
      },
    });
  }

  return async (repo, happening, signal) => {
    const api = repos.api(repo, signal);
    if (happening.kind === "check") return acceptCheck(repo, happening, api);
    // A person may open the pull request for a branch that the agent has pushed.
    const head = ownHeadOf(repo, happening.item);
    const topic = head === undefined ? undefined : topics.onBranch(repo, head);
    const { number } = happening.item;
    if (topic && topic.number !== number && (topic.trust === "public" || (await vouchesForHead(happening.item, api))))
      topics.join({ url: repo.url, number, conversation: topic.conversation });
    return happening.kind === "closed" ? acceptClosing(repo, happening) : acceptMessage(repo, happening, api);
  };
}
