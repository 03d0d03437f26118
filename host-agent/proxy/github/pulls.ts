// Which pull requests an agent opened. Their author does not tell, since a personal token also opens its owner's.
// So the proxy notes each as GitHub confirms it, and the home keeps the list, which then survives a move.
import { sameName } from "../../../core/github/site.ts";
import { type Json, objectOf, parseJson, textOf } from "../../../core/json.ts";
import type { Grant } from "../../../core/policy/grant.ts";
import { mayPush, ownBranches } from "../../../core/policy/push.ts";
import type { Journal } from "../../journal.ts";
import type { Exchange } from "../exchange.ts";
import { type HomeLink, withHome } from "../home.ts";
import type { MadeBranches } from "../made-branches.ts";
import { Refusal } from "../refusal.ts";

const MAX_ANSWER_BYTES = 1024 * 1024;
/** These need no word from the home, which may not have had their report yet. */
const RECENT_PULLS = 1000;

export interface Pulls {
  /** Notes the pull requests that `numbersIn` finds in GitHub's answer to this request. */
  watch(exchange: Exchange, url: string, numbersIn: (answer: Json) => unknown[]): void;
  /** Throws a Refusal unless the agent opened it. Public work must have opened it itself. */
  requireOwn(exchange: Exchange, url: string, number: number): Promise<void>;
}

/** Work that was given no branch is known by its event, under a name that no branch can have. */
const publicBranchOf = ({ flight: { authority } }: Exchange): string | undefined =>
  authority.trust === "public" ? (authority.branch ?? `~${authority.eventId}`) : undefined;

export function createPulls({ link, journal }: { link: HomeLink; journal: Journal }): Pulls {
  const recent = new Map<string, string | undefined>();
  const keyOf = ({ sandbox }: Exchange, url: string, number: number): string => `${sandbox.agentId} ${url} ${number}`;

  function note(exchange: Exchange, url: string, number: number): void {
    const branch = publicBranchOf(exchange);
    recent.set(keyOf(exchange, url, number), branch);
    const [oldest = ""] = recent.keys();
    if (recent.size > RECENT_PULLS) recent.delete(oldest);
    const { agentId, turnId } = exchange.flight.record;
    journal.append({ kind: "github.pull", agentId, turnId, url, number, branch });
  }

  return {
    watch(exchange, url, numbersIn) {
      const chunks: Buffer[] = [];
      let bytes = 0;
      let succeeded = false;
      exchange.observers.push({
        head(status) {
          succeeded = status === 200 || status === 201;
        },
        data(chunk) {
          bytes += chunk.length;
          if (succeeded && bytes <= MAX_ANSWER_BYTES) chunks.push(chunk);
        },
        end() {
          for (const number of numbersIn(objectOf(parseJson(Buffer.concat(chunks).toString()))))
            if (typeof number === "number") note(exchange, url, number);
        },
      });
    },
    async requireOwn(exchange, url, number) {
      const [key, branch] = [keyOf(exchange, url, number), publicBranchOf(exchange)];
      if (recent.has(key) && (branch === undefined || recent.get(key) === branch)) return;
      const { agentId } = exchange.sandbox;
      const { signal } = exchange.flight;
      const pull = { agentId, url, number, branch };
      if (await withHome(link, signal, (home) => home.call("github.opened", pull, { signal }))) return;
      const who = branch === undefined ? agentId : "this public conversation";
      throw new Refusal({
        code: "not_own_pull_request",
        reason: `${who} may change only the pull requests that it opened, and it did not open #${number}`,
        fix: "Comment on it instead, or open one of your own.",
      });
    },
  };
}

/** `head` may begin with an owner's name, and `headRepo` is a repository's name with or without one. */
export function requireSameRepo(repo: string, head: unknown, headRepo?: unknown): void {
  const [owner = "", name = ""] = repo.split("/");
  const branch = head ?? "";
  const before = textOf(branch).split(":").slice(0, -1);
  const isOwners = typeof branch === "string" && (before.length === 0 || sameName(before.join(":"), owner));
  if (!isOwners || ![repo, name].some((each) => sameName(each, textOf(headRepo ?? repo)))) throw foreignHead(repo);
}

export function foreignHead(repo: string): Refusal {
  return new Refusal({
    code: "not_own_pull_request",
    reason: `a pull request must come from a branch of ${repo} itself`,
    fix: "Push your work to a branch there, and name only that branch as the head.",
  });
}

/** A pull request joins the conversation of the branch that it comes from, so public work may name only its own. */
export async function requireOwnHead(
  exchange: Exchange,
  { grant, url, head }: { grant: Grant; url: string; head: unknown },
  made: MadeBranches,
): Promise<void> {
  const { grants, flight, agent } = exchange;
  const patterns = grants.find(({ git, derivedFrom }) => git && derivedFrom === grant.derivedFrom)?.git?.push ?? [];
  const given = ownBranches(patterns, flight.authority);
  if (!given && (flight.authority.trust !== "public" || !agent.isGivenBranches)) return;
  // An owner's name may stand before the branch.
  const ref = `refs/heads/${textOf(head).replace(/^[\w-]+:/, "")}`;
  if (given ? mayPush(given, ref) : (await made.among(exchange, url, [ref])).has(ref)) return;
  throw new Refusal({
    code: "not_own_pull_request",
    reason: `this public conversation may open a pull request only from ${given?.join(", ") ?? "a branch that it made"}`,
    fix: "Push your work to such a branch, and open the pull request from there.",
  });
}

export function notAPullRequest(): Refusal {
  return new Refusal({
    code: "not_a_pull_request",
    reason: "this agent may comment only on pull requests, and the request names none",
    fix: "To comment on issues, ask the operator to set `issues: write` on the repo.",
  });
}

export function reviewRefused(reason: string): Refusal {
  return new Refusal({
    code: "review_refused",
    reason,
    fix: "Say what you found in a comment, and let a person approve.",
  });
}
