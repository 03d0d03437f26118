// Under a grant with `git`, nothing is written but by a push whose every ref the grant covers.

import { carrierOf } from "../../../core/github/carrier.ts";
import { objectOf, parseJson } from "../../../core/json.ts";
import { isKeptForTopic, mayPush, ownBranches } from "../../../core/policy/push.ts";
import { peekBody } from "../body.ts";
import type { Exchange, Reply, Stage } from "../exchange.ts";
import { readPush, rejectPush } from "../git.ts";
import { type MadeBranches, pushedTo } from "../made-branches.ts";
import { Refusal } from "../refusal.ts";
import { type ReadWhole, setBody } from "../whole-body.ts";

const MAX_COMMAND_BYTES = 1024 * 1024;
/** With no escape or parameter in the path, every server takes it for the same service. */
const SERVICE = /^[\w\-~.@+/]*\/(git-upload-pack|git-receive-pack|info\/lfs\/(?:objects\/batch|locks\/verify))$/;

export function gitStage({ readWhole, made }: { readWhole: ReadWhole; made: MadeBranches }): Stage {
  return (exchange) => {
    const { method, path, query, verdict } = exchange;
    const patterns = carrierOf(exchange.grants, verdict.grant, exchange)?.git?.push;
    if (!patterns || ((method === "GET" || method === "HEAD") && !exchange.body)) return undefined;
    const service = method === "POST" && query === "" ? SERVICE.exec(path)?.[1] : undefined;
    if (service === "git-receive-pack") return checkPush(exchange, patterns, made);
    if (service === "info/lfs/objects/batch" && patterns.length === 0) return checkDownload(exchange, readWhole);
    if (service) return undefined;
    throw refused(`grant ${verdict.grant?.id} is for git, and this request is neither a fetch nor a push`);
  };
}

function refused(reason: string): Refusal {
  return new Refusal({ code: "push_refused", reason, fix: "Use plain, unsigned `git fetch` and `git push`." });
}

async function checkDownload(exchange: Exchange, readWhole: ReadWhole): Promise<undefined> {
  const batch = objectOf(parseJson((await readWhole(exchange, "check it")).toString()));
  if (batch.operation !== "download") throw refused("this repo is read-only, so Git LFS may only download");
  setBody(exchange, Buffer.from(JSON.stringify(batch)));
  return undefined;
}

async function checkPush(exchange: Exchange, patterns: string[], made: MadeBranches): Promise<Reply | undefined> {
  const push = readPush((await peekBody(exchange, { maxBytes: MAX_COMMAND_BYTES })).bytes);
  if (typeof push === "string" || exchange.headers["content-encoding"]) {
    throw refused("the proxy cannot read which refs this push would change");
  }
  // What a stranger's work pushed to another conversation's branch would end up in that one's workspace.
  const given = ownBranches(patterns, exchange.flight.authority);
  const { trust } = exchange.flight.authority;
  const toMove =
    trust === "public" && !given ? push.refs.filter((ref) => push.existing.has(ref) && mayPush(patterns, ref)) : [];
  const madeBefore = await made.among(exchange, pushedTo(exchange), toMove);
  const isKept = (ref: string): boolean => exchange.agent.isGivenBranches === true && isKeptForTopic(patterns, ref);
  const isOwn = (ref: string): boolean => {
    if (trust !== "public") return true;
    if (given) return mayPush(given, ref);
    return !isKept(ref) && (!push.existing.has(ref) || madeBefore.has(ref));
  };
  const allows = (ref: string): boolean => mayPush(patterns, ref) && isOwn(ref);
  const outside = push.refs.filter((ref) => !allows(ref));
  if (outside.length === 0) {
    made.watch(
      exchange,
      push.refs.filter((ref) => !push.existing.has(ref)),
    );
    return undefined;
  }

  // git reads no answer until it has sent its whole pack.
  for await (const _chunk of exchange.body ?? []);
  const { agentId } = exchange.sandbox;
  const isConfined = outside.some((ref) => !isOwn(ref)) && (given || outside.every((ref) => mayPush(patterns, ref)));
  const ofAgent =
    patterns.length > 0 ? `${agentId} may push only ${patterns.join(", ")}` : `${agentId} may only read this repo`;
  const ofConversation =
    !given && outside.some(isKept)
      ? "a branch named after an issue or a pull request is kept for the work on that, so choose another name"
      : `this public conversation may push only ${given?.join(", ") ?? "new branches, and those that it made"}`;
  const rule = isConfined ? ofConversation : ofAgent;
  const body = rejectPush(push, {
    reasonFor: (ref) => (allows(ref) ? "Roost refused another ref of this push" : `Roost: ${rule}`),
    advice: `Roost refused this push: ${rule}.${isConfined ? "" : " If the work needs more, ask the operator to add it to `push`."}`,
  });
  const headers = { "content-type": "application/x-git-receive-pack-result", "x-roost-refusal": "push_refused" };
  return { status: 200, headers, body, verdict: "refused", reason: `push of ${outside.join(", ")}: ${rule}` };
}
