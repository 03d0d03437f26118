// From an agent in shadow, only model calls and reads go on to the later stages. Any other request that its grants
// allow is recorded, and answered here with a success.
// In a rehearsal the candidate's grants judge first. They never send anything: a read goes on under the running
// file's grants, which alone choose its address and its credential.
import { refuseOperation } from "../../../core/github/operations.ts";
import { grantsUnder } from "../../../core/policy/authority.ts";
import { clipped, MAX_CAUGHT_WRITES } from "../../../core/protocol/caught.ts";
import type { Journal } from "../../journal.ts";
import type { Policy } from "../../policy.ts";
import { sandboxMask } from "../audit.ts";
import { type Exchange, inShadow, type Reply, type Stage } from "../exchange.ts";
import { ruleFor } from "../github/graphql.ts";
import { decideLink } from "../github/links.ts";
import type { MadeBranches } from "../made-branches.ts";
import { Refusal } from "../refusal.ts";
import { type Pretence, pretend, pretendAdvertisement } from "../shadow/pretend.ts";
import { createReadRequest, type Reading } from "../shadow/reads.ts";
import type { TurnCounts } from "../turn-counts.ts";
import type { ReadWhole } from "../whole-body.ts";
import { nobodyIsAsked } from "./ask.ts";
import { gitStage } from "./git.ts";
import { grantStage } from "./grant.ts";
import { createReadUse } from "./lease.ts";
import { mcpToolsStage } from "./mcp-tools.ts";
import { perTurnCheckStage, perTurnCountStage } from "./per-turn.ts";
import { searchStage } from "./search.ts";

const MAX_SUMMARY_CHARS = 400;
/** Counted as a grant is, under a name that no grant has. */
const RECORDED = "";

interface ShadowOptions {
  policy: Policy;
  journal: Journal;
  counts: TurnCounts;
  made: MadeBranches;
  readWhole: ReadWhole;
}

function requireListed(trial: Exchange, reading: Reading): void {
  const { grant } = trial.verdict;
  const reason = refuseOperation(grant, trial.link?.from ?? trial);
  if (reason) throw new Refusal({ code: "not_granted", reason, fix: "Go on without it." });
  if (grant?.github && reading.kind === "graphql") reading.request.fields.forEach(ruleFor);
}

export function shadowStage(options: ShadowOptions): Stage {
  const { policy, journal, counts } = options;
  const rules = [grantStage, searchStage, gitStage, perTurnCheckStage, mcpToolsStage].map((create) => create(options));
  const countTowardGrant = perTurnCountStage(options);
  const read = createReadRequest(options.readWhole, createReadUse(policy));

  function record(trial: Exchange, { kind, about, body }: NonNullable<Pretence["write"]>): void {
    const { turnId, method, host } = trial.flight.record;
    if (turnId === undefined || counts.get({ turnId, grantId: RECORDED }) >= MAX_CAUGHT_WRITES) return;
    counts.add({ turnId, grantId: RECORDED });
    const mask = sandboxMask(policy, trial.agent.id);
    const short = (text: string): string => clipped(mask.text(text), MAX_SUMMARY_CHARS);
    const write = {
      kind,
      summary: short(`${method} ${host}${trial.path}${trial.query}${about ? ` (${about})` : ""}`),
      method,
      host,
      path: short(trial.path),
      body: body ? clipped(mask.text(body)) : undefined,
      needsApproval: asks(trial) || undefined,
    };
    journal.append({ kind: "caught", turnId, write });
  }

  const asks = ({ verdict, toolCall }: Exchange): boolean => verdict.effect === "ask" || toolCall?.asks === true;

  function answer(trial: Exchange, { write, answer: pretended }: Pretence): Reply {
    if (write) record(trial, write);
    trial.flight.record.caught = true;
    const reason = `${trial.flight.record.reason}, and it was caught in shadow and not sent`;
    return { ...pretended, verdict: "allowed", reason };
  }

  async function judge(exchange: Exchange): Promise<Reply | undefined> {
    const { agent, flight } = exchange;
    const grants = agent.candidateGrants ? grantsUnder(agent.candidateGrants, flight.authority) : exchange.grants;
    const trial = { ...exchange, grants, verdict: decideLink(grants, exchange) };
    for (const rule of rules) {
      const reply = await rule(trial);
      if (reply) return reply;
    }
    const advertised = pretendAdvertisement(trial);
    if (advertised) return answer(trial, advertised);

    // A candidate's grant could make a write look like a read, so it decides that only for what cannot leave anyway.
    const isBarred = exchange.verdict.effect === "deny";
    exchange.body = trial.body;
    const subject = isBarred ? trial : exchange;
    const reading = await read(subject);
    requireListed(trial, reading);
    if (reading.kind === "read") {
      if (isBarred) throw notInRunningConfig(exchange);
      if (asks(trial)) throw nobodyIsAsked();
      exchange.toolFilters = [...(exchange.toolFilters ?? []), ...(trial.toolFilters ?? [])];
      // A candidate that drops a credential is tried without it.
      if (!trial.verdict.grant?.derivedFrom && trial.verdict.grant?.injection.kind === "none")
        exchange.keyGrant = trial.verdict.grant;
      if (exchange.verdict.grant?.perTurn === undefined) await countTowardGrant(trial);
      return undefined;
    }
    await countTowardGrant(trial);
    if (!exchange.websocket) return answer(trial, await pretend({ ...trial, body: subject.body }, reading));
    record(trial, { kind: "request", about: "WebSocket" });
    throw new Refusal({ code: "shadow", reason: "an agent in shadow opens no WebSocket", fix: "Go on without it." });
  }

  return (exchange) => (inShadow(exchange) ? judge(exchange) : undefined);
}

function notInRunningConfig({ verdict }: Exchange): Refusal {
  const reason = `a rehearsal reads only what the running config allows too, and there ${verdict.reason}`;
  return new Refusal({ code: "not_granted", reason, fix: "Go on without it." });
}
