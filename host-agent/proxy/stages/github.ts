// Under a grant that `repos` derives, only the listed operations of GitHub's API pass. An agent changes no pull request
// but its own, and approves none.
import { carrierOf } from "../../../core/github/carrier.ts";
import { findCall, refuseOperation } from "../../../core/github/operations.ts";
import { matchesTarget } from "../../../core/policy/match.ts";
import type { Journal } from "../../journal.ts";
import type { CredentialFor } from "../credentials/index.ts";
import type { Exchange, Stage } from "../exchange.ts";
import { maskCloneTokens } from "../github/clone-token.ts";
import { checkGraphql } from "../github/graphql.ts";
import { createProbe } from "../github/probe.ts";
import { createPulls } from "../github/pulls.ts";
import { checkWrite } from "../github/rest.ts";
import type { HomeLink } from "../home.ts";
import type { MadeBranches } from "../made-branches.ts";
import type { Pools } from "../pools.ts";
import { badRequest, Refusal } from "../refusal.ts";
import type { ReadWhole } from "../whole-body.ts";
import { METHOD_OVERRIDES } from "./grant.ts";

export function githubStage(options: {
  link: HomeLink;
  journal: Journal;
  pools: Pools;
  credentialFor: CredentialFor;
  made: MadeBranches;
  readWhole: ReadWhole;
}): Stage {
  const { made, readWhole } = options;
  const parts = { probe: createProbe(options), pulls: createPulls(options), made, readWhole };

  /** Whichever grant carries the request, since one that asks a person may outrank the repo's. */
  function noteOpening(exchange: Exchange): void {
    for (const grant of exchange.grants) {
      const { github } = grant;
      if (!github || !matchesTarget(grant, exchange) || findCall(github.root, exchange)?.operation.does !== "open")
        continue;
      parts.pulls.watch(exchange, github.url, ({ number }) => [number]);
      return;
    }
  }

  return (exchange) => {
    const { method, headers, query } = exchange;
    const grant = carrierOf(exchange.grants, exchange.verdict.grant, exchange);
    if (method === "POST" && !exchange.isModelRequest) noteOpening(exchange);
    if (!grant || exchange.link?.signed) return undefined;

    const request = { method, path: (exchange.link?.from ?? exchange).path };
    const reason = refuseOperation(grant, request);
    if (reason) {
      const fix = "If the work needs it, ask the operator for a grant that names this path.";
      throw new Refusal({ code: "not_granted", reason, fix });
    }
    const terms = grant.github;
    if (!terms) return undefined;
    const reads = method === "GET" || method === "HEAD";
    // GitHub may take either in place of what was judged.
    if ((reads ? exchange.body : query) || METHOD_OVERRIDES.some((name) => headers[name] !== undefined))
      throw badRequest(
        "a write to GitHub has no query, a read has no body, and neither overrides its method",
        "Remove it.",
      );
    maskCloneTokens(exchange);
    if (reads) return undefined;
    const call = findCall(terms.root, request);
    return (call ? checkWrite(exchange, { grant, terms, call }, parts) : checkGraphql(exchange, parts)).then(
      () => undefined,
    );
  };
}
