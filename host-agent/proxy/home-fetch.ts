// Requests that the home has this host make: a search, a catalogue, a login. They leave from here so that
// a host's own keys and private servers work for them, and so that the rules on addresses hold for them too.
import { Client } from "undici";
import { messageOf } from "../../core/errors.ts";
import { matchesTarget } from "../../core/policy/match.ts";
import { authorityOf, targetOfUrl } from "../../core/policy/target.ts";
import type { HostCalls } from "../../core/protocol/link.ts";
import type { Handler } from "../../core/protocol/peer.ts";
import type { AuditRecord } from "../../core/protocol/reports.ts";
import { NOT_SENT } from "../../core/protocol/services.ts";
import { type CheckedAddresses, pinnedTo } from "./addresses.ts";
import type { Audit } from "./audit.ts";
import type { Credential, CredentialFor } from "./credentials/index.ts";
import { upstreamFailed } from "./forward.ts";
import { Refusal } from "./refusal.ts";
import { maskedBody } from "./upstream.ts";

export type HomeFetch = Handler<HostCalls, "http.fetch">;

export function createHomeFetch(options: {
  credentialFor: CredentialFor;
  addresses: CheckedAddresses;
  audit?: Audit;
}): HomeFetch {
  const { credentialFor, addresses, audit } = options;

  return async ({ grant, method, url, headers, body, auditAs, secrets, boundSecrets }, { write, signal }) => {
    const target = targetOfUrl(url);
    const { pathname: path, search: query, origin } = new URL(url);
    if (!matchesTarget(grant, target)) throw new Error(`grant ${grant.id} does not cover ${origin}`);
    const record: Omit<AuditRecord, "agentId"> = {
      at: Date.now(),
      method,
      path,
      scheme: target.scheme,
      host: authorityOf(target),
      grant: grant.id,
      verdict: "allowed",
      reason: "sent by one of Roost's tools",
      bytesOut: body?.length ?? 0,
      bytesIn: 0,
    };
    let client: Client | undefined;
    let credential: Credential | undefined;
    let hasConnected = false;
    try {
      credential = await credentialFor({ agent: { secrets, boundSecrets }, grant, signal });
      const request = { ...target, query, headers: { "user-agent": "roost", ...headers } };
      credential?.attach(request);
      record.credential = credential?.refs;
      const checked = await addresses(target.host, grant, { queue: (task) => task() });
      client = new Client(origin, { connect: { ...pinnedTo(checked), rejectUnauthorized: true } });
      client.once("connect", () => {
        hasConnected = true;
      });
      const answer = await client.request({
        method,
        path: path + request.query,
        headers: request.headers,
        body,
        signal,
      });
      record.status = answer.statusCode;
      const head = { status: answer.statusCode, headers: {} };
      for (const [name, value] of Object.entries(answer.headers))
        Object.assign(head.headers, { [name]: String(value) });
      const line = JSON.stringify(head);
      await write(Buffer.from(`${credential?.mask.text(line) ?? line}\n`));
      for await (const chunk of maskedBody(answer, credential?.mask)) {
        record.bytesIn += chunk.length;
        await write(chunk);
      }
    } catch (error) {
      const refusal = error instanceof Refusal ? error : upstreamFailed(target, error, credential?.mask.text);
      Object.assign(record, { verdict: refusal.verdict, reason: refusal.message });
      throw new Error(`${messageOf(refusal)}. ${refusal.details.fix}${hasConnected ? "" : ` ${NOT_SENT}`}`);
    } finally {
      if (auditAs) audit?.add({ ...record, ...auditAs });
      await client?.destroy();
    }
  };
}
