// All of an agent's repositories share one GraphQL address, so the request says whose token it gets. A mutation names
// its subject by an opaque id: GitHub is asked what that is, and the mutation is then judged as its REST call would be.
import { MAX_GRAPHQL_BYTES, type RootField, readGraphql } from "../../../core/github/graphql.ts";
import { asksForCloneToken, hidesOpened, openedIn, printGraphql } from "../../../core/github/graphql-body.ts";
import { MUTATIONS, type Mutation, restCallsOf, strayMember } from "../../../core/github/mutations.ts";
import { findCall, type Operation, refuseReview } from "../../../core/github/operations.ts";
import { sameName } from "../../../core/github/site.ts";
import { countOf, type Json, objectOf, objectsOf, textOf } from "../../../core/json.ts";
import { decide } from "../../../core/policy/decide.ts";
import type { GithubTerms, Grant } from "../../../core/policy/grant.ts";
import { matchesTarget } from "../../../core/policy/match.ts";
import type { Exchange } from "../exchange.ts";
import { upstreamFailed } from "../forward.ts";
import { Refusal } from "../refusal.ts";
import { barredLabels, requireNoTrigger } from "./labels.ts";
import { foreignHead, notAPullRequest, requireOwnHead, requireSameRepo, reviewRefused } from "./pulls.ts";
import { type GithubParts, setJson } from "./rest.ts";

const WHAT_IS = `query RoostSubject($id: ID!) { node(id: $id) {
  __typename
  ... on Repository { nameWithOwner }
  ... on RepositoryNode { repository { nameWithOwner } }
  ... on Issue { number }
  ... on PullRequest { number }
  ... on PullRequestReviewThread { repository { nameWithOwner } pullRequest { number } }
} }`;

const LABEL_NAMES = "query RoostLabels($ids: [ID!]!) { nodes(ids: $ids) { ... on Label { name } } }";

interface Entry {
  grant: Grant;
  terms: GithubTerms;
}

interface Subject extends Entry {
  number: number;
  isIssue: boolean;
}

function refused(reason: string, fix = "If the work needs it, ask the operator."): Refusal {
  return new Refusal({ code: "graphql_refused", reason, fix });
}

const entryFor = (entries: Entry[], name: string): Entry | undefined =>
  entries.find(({ terms }) => sameName(terms.repo, name));

/** Undefined unless it is part of one of these repositories. */
async function findSubject(
  exchange: Exchange,
  entries: Entry[],
  id: unknown,
  { probe }: GithubParts,
): Promise<Subject | undefined> {
  const byCredential = new Map(entries.map(({ grant }) => [JSON.stringify(grant.injection), grant]));
  for (const grant of byCredential.values()) {
    const body = { query: WHAT_IS, variables: { id: textOf(id) } };
    const { status, json } = await probe(exchange, { grant, path: exchange.path, body });
    if (status !== 200) throw upstreamFailed(exchange, `it answered ${status} when asked what the request acts on`);
    const node = objectOf(objectOf(json.data).node);
    const name = textOf(node.nameWithOwner ?? objectOf(node.repository).nameWithOwner);
    if (name === "") continue;
    const entry = entryFor(entries, name);
    const number = countOf(node.number ?? objectOf(node.pullRequest).number);
    return entry && { ...entry, number, isIssue: node.__typename === "Issue" };
  }
  return undefined;
}

async function entryForQuery(
  exchange: Exchange,
  entries: Entry[],
  fields: RootField[],
  parts: GithubParts,
): Promise<Entry | undefined> {
  const named = fields
    .filter(({ name }) => name === "repository")
    .map(({ args }) => {
      const name = `${textOf(args.owner)}/${textOf(args.name)}`;
      const entry = entryFor(entries, name);
      if (!entry) throw refused(`${name} is not among the repositories that this agent may read by GraphQL`);
      return entry;
    });
  const node = fields.find(({ name }) => name === "node");
  if (named.length > 0 || entries.length === 1 || !node) return named[0];
  return findSubject(exchange, entries, node.args.id, parts);
}

export function ruleFor({ name, args }: RootField): { mutation: Mutation; input: Json } {
  const mutation = MUTATIONS.get(name);
  if (!mutation) throw refused(`${name} is not among the mutations that \`repos\` allows`);
  const input = objectOf(args.input);
  const stray = strayMember(mutation, input);
  if (stray) throw refused(`\`repos\` does not let ${name} set ${stray}`, "Leave it out.");
  const approval = refuseReview(input.event);
  if (approval) throw reviewRefused(approval);
  return { mutation, input };
}

async function checkLabelIds(exchange: Exchange, grant: Grant, given: unknown, { probe }: GithubParts): Promise<void> {
  const barred = barredLabels(exchange, grant);
  const ids = [given ?? []].flat();
  if (barred.length === 0 || ids.length === 0) return;
  const body = { query: LABEL_NAMES, variables: { ids } };
  const { status, json } = await probe(exchange, { grant, path: exchange.path, body });
  if (status !== 200) throw upstreamFailed(exchange, `it answered ${status} when asked for the labels' names`);
  const names = objectsOf(objectOf(json.data).nodes).flatMap(({ name }) => textOf(name) || []);
  if (names.length !== ids.length) throw refused("GitHub did not name each of these labels", "Check their ids.");
  requireNoTrigger(barred, names);
}

/** Resolves to what the mutation does. A written grant that asks about its REST call, or denies it, stops it here. */
async function checkMutation(
  exchange: Exchange,
  field: RootField,
  subject: Subject,
  parts: GithubParts,
): Promise<Operation["does"]> {
  const { mutation, input } = ruleFor(field);
  const { terms, number } = subject;
  const deeds = restCallsOf(mutation, input, number).map(({ method, path }) => {
    const request = { ...exchange, method, path: terms.root + path };
    const { effect, grant, reason } = decide(exchange.grants, request);
    if (effect !== "allow" || !grant?.github) {
      const fix = grant && effect !== "deny" ? "Send that request instead, with `gh api`." : undefined;
      throw refused(`${field.name} does the same as ${method} ${request.path}, and ${reason}`, fix);
    }
    if (grant.pullsOnly && subject.isIssue) throw notAPullRequest();
    return findCall(terms.root, request)?.operation.does;
  });
  if (deeds.includes("open")) {
    if ((input.headRepositoryId ?? input.repositoryId) !== input.repositoryId) throw foreignHead(terms.repo);
    requireSameRepo(terms.repo, input.headRefName);
    await requireOwnHead(exchange, { grant: subject.grant, url: terms.url, head: input.headRefName }, parts.made);
  }
  if (deeds.includes("change")) await parts.pulls.requireOwn(exchange, terms.url, number);
  if (deeds.includes("label")) await checkLabelIds(exchange, subject.grant, input.labelIds, parts);
  return deeds[0];
}

export async function checkGraphql(exchange: Exchange, parts: GithubParts): Promise<void> {
  const text = await parts.readWhole(exchange, "check it");
  if (text.length > MAX_GRAPHQL_BYTES)
    throw new Refusal({
      status: 413,
      code: "too_large",
      reason: "a GraphQL request may have 1 MiB",
      fix: "Send less.",
    });
  const request = readGraphql(text.toString());
  if (typeof request === "string")
    throw refused(`the proxy cannot read this GraphQL request: ${request}`, "Correct it.");
  if (asksForCloneToken(request))
    throw refused("no token enters a sandbox, and tempCloneToken is one", "Leave it out.");

  const entries = exchange.grants.flatMap((grant) =>
    grant.github?.graphql && matchesTarget(grant, exchange) ? { grant, terms: grant.github } : [],
  );
  const mutations = request.fields.filter(({ operation, name }) => operation === "mutation" && name !== "__typename");
  const subjectIds = mutations.map(ruleFor).map(({ mutation, input }) => input[mutation.subject]);
  let entry = await entryForQuery(exchange, entries, request.fields, parts);
  const marks: RootField[] = [];
  const opens: RootField[] = [];
  for (const [index, field] of mutations.entries()) {
    const subject = await findSubject(exchange, entries, subjectIds[index], parts);
    if (!subject) throw refused(`${field.name} acts on something that is not in this agent's repositories`);
    if (entry && entry.grant !== subject.grant)
      throw refused("it changes two repositories", "Send a request for each.");
    entry = subject;
    const does = await checkMutation(exchange, field, subject, parts);
    if (does === "open") opens.push(field);
    if ((does === "comment" || does === "review") && exchange.agent.marksComments) marks.push(field);
  }
  if (opens.length > 0 && hidesOpened(request))
    throw refused("a request that opens a pull request has no alias `pullRequest` or `url`", "Choose another alias.");
  if (entry && opens.length > 0) parts.pulls.watch(exchange, entry.terms.url, (answer) => openedIn(answer, opens));
  if (entry) {
    exchange.keyGrant = entry.grant;
    exchange.flight.record.grant = entry.grant.id;
  }
  setJson(exchange, printGraphql(request, { marks, opens }));
}
