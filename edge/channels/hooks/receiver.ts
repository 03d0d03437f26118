// A hook's signature is checked over the raw bytes here, so unsigned traffic never reaches a home.
import { bytesOf } from "../../../core/bytes.ts";
import type { HookConfig } from "../../../core/config/types.ts";
import type { BundleResponse } from "../../../core/hooks/bundle.ts";
import { createReader, type HookReading } from "../../../core/hooks/reader.ts";
import type { Claim, HeaderSource } from "../../../core/hooks/scheme.ts";
import { schemeOf } from "../../../core/hooks/signatures/index.ts";
import { SUMMARY_NOTE, summarise } from "../../../core/hooks/summary.ts";
import { createVerifier, isFresh, isPlausible, type Verifier } from "../../../core/hooks/verify.ts";
import { EXCERPT_NOTE } from "../../../core/prompt/excerpt.ts";
import { callsOf, type Env } from "../../env.ts";
import { secretOf } from "../../kernel/bindings.ts";
import type { Delivery, DeliveryFile, DeliveryOutcome } from "./accept.ts";
import { REFUSALS, tooFast } from "./answers.ts";

const SMALL_FILE_BYTES = 64 * 1024;
const PIECE_BYTES = 256 * 1024;

export interface Claimed {
  headers: HeaderSource;
  claim: Claim;
  /** The claim's prefix, and then the body. */
  signed: Uint8Array<ArrayBuffer>;
}

interface Verified {
  delivery: Delivery;
  file?: () => DeliveryFile;
  probe: HookReading["probe"];
}

export interface Receiver {
  /** Undefined when the headers alone show that the request is not the sender's. */
  claimOf(headers: HeaderSource): Claim | undefined;
  /** Undefined when the signature does not hold. */
  verify(request: Claimed, env: Env): Promise<Verified | undefined>;
  /** Those without a large file share one call to the home, and so one write to disk. */
  deliver(requests: (Verified | undefined)[], env: Env): Promise<BundleResponse[]>;
}

/** In pieces, since an argument of a call to a home is copied whole, twice. */
function streamOf(bytes: Uint8Array): ReadableStream<Uint8Array> {
  let at = 0;
  return new ReadableStream({
    type: "bytes",
    pull(controller) {
      controller.enqueue(bytes.slice(at, at + PIECE_BYTES));
      at += PIECE_BYTES;
      if (at >= bytes.length) controller.close();
    },
  });
}

export function createReceiver(hook: HookConfig, eventPaths: string[]): Receiver {
  const scheme = schemeOf(hook.signature);
  const read = createReader(hook, scheme, eventPaths);
  const acceptedStatus = hook.acceptedStatus ?? (scheme.wants200 ? 200 : 202);
  let cached: { secrets: string; verify: Verifier } | undefined;

  function verifierOf(env: Env): Verifier {
    const secrets = hook.secretEnv.flatMap((name) => secretOf(env, name) ?? []);
    const key = secrets.join("\0");
    if (cached?.secrets !== key) cached = { secrets: key, verify: createVerifier(scheme, secrets) };
    return cached.verify;
  }

  function answerTo({ probe }: Verified, outcome: DeliveryOutcome | undefined): BundleResponse {
    if (!outcome) throw new Error(`home ${hook.home} did not answer for each delivery`);
    if (outcome.status === "refused") return tooFast(outcome.reason, outcome.retryAfterS);
    const json = JSON.stringify({ ...outcome, challenge: probe?.challenge });
    return { status: outcome.status === "accepted" ? acceptedStatus : 200, json };
  }

  return {
    claimOf(headers) {
      const claim = scheme.claim(headers);
      return isPlausible(claim, Date.now()) ? claim : undefined;
    },
    async verify({ headers, claim, signed }, env) {
      if (!(await verifierOf(env)(claim, signed))) return undefined;
      const body = claim.prefix ? signed.subarray(bytesOf(claim.prefix).length) : signed;
      const { type, id, receipts, thread, values, ignored, payload, probe, sentAtMs } = await read({
        headers,
        signed,
        body,
      });
      if (sentAtMs !== undefined && !isFresh(sentAtMs, Date.now())) return undefined;
      const facts = { hookId: hook.id, type, id, bytes: body.length, receipts, thread, values };
      if (ignored) return { delivery: { ...facts, ignored, text: "" }, probe };
      const { text, file, excerpt, summary } = summarise(payload, hook);
      const delivery = { ...facts, text, note: summary ? SUMMARY_NOTE : excerpt ? EXCERPT_NOTE : undefined };
      if (!file?.bytes.length) return { delivery, probe };
      const { name, bytes } = file;
      // A copy, since a view would be sent with the whole buffer under it.
      if (bytes.length <= SMALL_FILE_BYTES)
        return { delivery: { ...delivery, file: { name, bytes: bytes.slice() } }, probe };
      return { delivery, probe, file: () => ({ name, content: streamOf(bytes) }) };
    },
    async deliver(requests, env) {
      const home = callsOf(env, hook.home, "hook");
      const plain = requests.flatMap((request) => (request && !request.file ? request.delivery : []));
      const outcomes = plain.length > 0 ? await home.deliverAll(plain) : [];
      const answers: BundleResponse[] = [];
      for (const request of requests) {
        if (!request) answers.push(REFUSALS.unauthorized);
        else if (request.file) answers.push(answerTo(request, await home.deliver(request.delivery, request.file)));
        else answers.push(answerTo(request, outcomes.shift()));
      }
      return answers;
    },
  };
}
