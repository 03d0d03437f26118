// What is masked in a server's answers: every secret of the agent's that goes to that server, whichever grant carried
// the request. No other server's answers are searched, since a mask there would confirm that server's guesses.
import { type Grant, refsOf } from "../../../core/policy/grant.ts";
import { matchesTarget } from "../../../core/policy/match.ts";
import { originOf, type Target } from "../../../core/policy/target.ts";
import type { AgentSpec } from "../../../core/protocol/agent.ts";
import type { Policy } from "../../policy.ts";
import { createMask, type Mask } from "../mask.ts";
import { placementOf } from "./placement.ts";

/** A grant for `*` lets a sandbox name any number of servers. */
const MAX_ORIGINS_PER_AGENT = 256;
/** A login's token may state no end, and each new login brings another. */
const MAX_ISSUED_PER_ORIGIN = 1000;

export interface Masks {
  /** Undefined for a server to which no secret goes. */
  of(agent: AgentSpec, target: Target): Mask | undefined;
  /** Notes secrets that are about to be sent and that are in no spec, such as tokens that the home has made. */
  note(target: Target, secrets: string[], expiresAt: number): void;
}

/** When each expires, by value. It is replaced whole when it gains one. */
type Issued = ReadonlyMap<string, number>;
type Prepared = { mask: Mask | undefined; issued: Issued | undefined };

export function createMasks(policy: Pick<Policy, "secret">): Masks {
  /** By origin. They outlive a spec, since they work until they expire. */
  const issuedTo = new Map<string, Issued>();
  // An agent's spec is replaced whole when its grants or secrets change.
  const prepared = new WeakMap<AgentSpec, Map<string, Prepared>>();

  function secretsOf(agent: AgentSpec, { injection }: Grant, origin: string): string[] {
    const bound = (name: string): string | undefined =>
      agent.boundSecrets?.find((secret) => secret.name === name && secret.origin === origin)?.value;
    const secretOf = (name: string): string => (policy.secret(agent, name) || bound(name) || "").trim();
    const values = refsOf(injection).map(secretOf);
    if (injection.kind === "none" || values.includes("")) return values.filter(Boolean);
    return values.concat(placementOf(injection, secretOf).encoded ?? []);
  }

  return {
    of(agent, target) {
      const origin = originOf(target);
      const issued = issuedTo.get(origin);
      const byOrigin = prepared.get(agent) ?? new Map<string, Prepared>();
      const known = byOrigin.get(origin);
      if (known && known.issued === issued) return known.mask;

      const secrets = agent.grants
        .filter((grant) => grant.injection.kind !== "none" && matchesTarget(grant, target))
        .flatMap((grant) => secretsOf(agent, grant, origin))
        .concat(Array.from(issued?.keys() ?? []));
      const mask = secrets.length > 0 ? createMask(secrets) : undefined;
      if (byOrigin.size >= MAX_ORIGINS_PER_AGENT) byOrigin.clear();
      prepared.set(agent, byOrigin.set(origin, { mask, issued }));
      return mask;
    },
    note(target, secrets, expiresAt) {
      const origin = originOf(target);
      const before = issuedTo.get(origin);
      if (secrets.every((secret) => before?.has(secret))) return;
      const issued = new Map(
        Array.from(before ?? [])
          .filter(([, until]) => until > Date.now())
          .slice(-MAX_ISSUED_PER_ORIGIN),
      );
      for (const secret of secrets) issued.set(secret, expiresAt);
      issuedTo.set(origin, issued);
    },
  };
}
