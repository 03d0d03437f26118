// The rules on a write to GitHub's REST API. A body that is judged goes on as the JSON that was read, and as nothing else.
import { marked } from "../../../core/github/mark.ts";
import { type Call, refuseReview } from "../../../core/github/operations.ts";
import { isRecord, type Json, parseJson, textOf } from "../../../core/json.ts";
import type { GithubTerms, Grant } from "../../../core/policy/grant.ts";
import type { Exchange } from "../exchange.ts";
import { upstreamFailed } from "../forward.ts";
import type { MadeBranches } from "../made-branches.ts";
import { badRequest, Refusal } from "../refusal.ts";
import { type ReadWhole, setBody } from "../whole-body.ts";
import { barredLabels, requireNoTrigger } from "./labels.ts";
import type { Probe } from "./probe.ts";
import { notAPullRequest, type Pulls, requireOwnHead, requireSameRepo, reviewRefused } from "./pulls.ts";

export interface GithubParts {
  probe: Probe;
  pulls: Pulls;
  made: MadeBranches;
  readWhole: ReadWhole;
}

export function setJson(exchange: Exchange, text: string): void {
  exchange.headers["content-type"] = "application/json";
  delete exchange.headers["content-encoding"];
  setBody(exchange, Buffer.from(text));
}

async function readObject(exchange: Exchange, readWhole: ReadWhole): Promise<Json> {
  const body = parseJson((await readWhole(exchange, "check it")).toString() || "{}");
  if (isRecord(body)) return body;
  throw badRequest("the proxy must read this request's body, which is not a JSON object", "Send plain JSON.");
}

async function checkLabels(exchange: Exchange, barred: string[], readWhole: ReadWhole): Promise<void> {
  if (barred.length === 0) return;
  const labels = parseJson((await readWhole(exchange, "check it")).toString() || "{}");
  if (labels === undefined)
    throw badRequest("the proxy must read these labels, which are not JSON", "Send plain JSON.");
  requireNoTrigger(barred, labels);
  setJson(exchange, JSON.stringify(labels));
}

export async function checkWrite(
  exchange: Exchange,
  { grant, terms, call }: { grant: Grant; terms: GithubTerms; call: Call },
  { probe, pulls, made, readWhole }: GithubParts,
): Promise<void> {
  const { does } = call.operation;
  if (does === undefined) return;
  if (does === "change") return pulls.requireOwn(exchange, terms.url, call.number);
  if (does === "label") return checkLabels(exchange, barredLabels(exchange, grant), readWhole);

  const body = await readObject(exchange, readWhole);
  const approval = does === "review" && refuseReview(body.event);
  if (approval) throw reviewRefused(approval);
  if (does === "open" && body.issue !== undefined) {
    const reason = "`issue` would turn someone's issue into a pull request";
    throw new Refusal({ code: "not_own_pull_request", reason, fix: "Give a title and a body instead." });
  }
  if (does === "open") {
    requireSameRepo(terms.repo, body.head, body.head_repo);
    await requireOwnHead(exchange, { grant, url: terms.url, head: body.head }, made);
  }
  // GitHub files a pull request's plain comments under the issue of the same number.
  if (grant.pullsOnly) {
    const { status } = await probe(exchange, { grant, path: `${terms.root}/pulls/${call.number}` });
    if (status === 404) throw notAPullRequest();
    if (status !== 200)
      throw upstreamFailed(exchange, `it answered ${status} when asked for pull request ${call.number}`);
  }
  if (does !== "open" && exchange.agent.marksComments) body.body = marked(textOf(body.body));
  setJson(exchange, JSON.stringify(body));
}
