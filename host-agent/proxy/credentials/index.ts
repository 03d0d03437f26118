// Joins a grant's secrets, from their sources, to their place in a request. A credential is renewed before it expires.
import { type Grant, refsOf } from "../../../core/policy/grant.ts";
import { originOf, type Target } from "../../../core/policy/target.ts";
import type { Exchange } from "../exchange.ts";
import { createMask, type Mask } from "../mask.ts";
import { Refusal } from "../refusal.ts";
import type { Masks } from "./masks.ts";
import { type Placement, place, placementOf } from "./placement.ts";
import type { CredentialSource, Secret, SecretScope } from "./source.ts";

/** Leaves a request the time to arrive while its credential is good. */
const RENEW_EARLY_MS = 60_000;

export interface Credential {
  /** The secrets' names, for the audit. */
  refs: string;
  /** For its own secrets. What a sandbox reads is masked by `Masks`. */
  mask: Mask;
  /** Throws a Refusal if one of its secrets may not go to this request's origin. */
  attach(request: Target & Pick<Exchange, "headers" | "query">): void;
}

/** Resolves to undefined for a grant that attaches nothing. Rejects with a Refusal if a secret cannot be had. */
export type CredentialFor = (scope: SecretScope) => Promise<Credential | undefined>;

type Prepared = { credential: Credential; expiresAt: number };

export function createCredentials(sources: CredentialSource[], masks?: Pick<Masks, "note">): CredentialFor {
  // An agent's spec is replaced whole when its grants or secrets change.
  const prepared = new WeakMap<SecretScope["agent"], WeakMap<Grant, Prepared>>();

  async function find(name: string, scope: SecretScope): Promise<Secret> {
    for (const source of sources) {
      const secret = await source.get(name, scope);
      if (secret) return checked(secret, name, scope.grant);
    }
    throw unusable(scope.grant, name, "is not set");
  }

  return async (scope) => {
    const { agent, grant } = scope;
    const { injection } = grant;
    if (injection.kind === "none") return undefined;
    const known = prepared.get(agent)?.get(grant);
    if (known && Date.now() < known.expiresAt - RENEW_EARLY_MS) return known.credential;

    const names = refsOf(injection);
    const secrets = new Map<string, Secret>();
    for (const name of names) secrets.set(name, await find(name, scope));
    const placement = placementOf(injection, (name) => secrets.get(name)?.value ?? "");
    const values = Array.from(secrets.values(), ({ value }) => value).concat(placement.encoded ?? []);
    const expiresAt = Math.min(...Array.from(secrets.values(), (secret) => secret.expiresAt ?? Infinity));

    const credential: Credential = {
      refs: names.join(", "),
      mask: createMask(values),
      attach(request) {
        attach(request, secrets, placement);
        if (expiresAt < Infinity) masks?.note(request, values, expiresAt);
      },
    };
    prepared.set(agent, (prepared.get(agent) ?? new WeakMap<Grant, Prepared>()).set(grant, { credential, expiresAt }));
    return credential;
  };
}

function attach(
  request: Parameters<Credential["attach"]>[0],
  secrets: Map<string, Secret>,
  placement: Placement,
): void {
  for (const [name, { onlyTo }] of secrets) {
    if (!onlyTo || onlyTo.origin === originOf(request)) continue;
    throw new Refusal({
      code: "secret_unresolved",
      reason: `${name} ${onlyTo.because}, so it goes only to ${onlyTo.origin}`,
      fix: `Ask the operator to set ${name} in the environment of the plane or of this host.`,
      fields: { variable: name },
    });
  }
  place(placement, request);
}

function checked(secret: Secret, name: string, grant: Grant): Secret {
  const value = secret.value.trim();
  if (!value) throw unusable(grant, name, "is not set");
  const inHeader = grant.injection.kind === "bearer" || grant.injection.kind === "header";
  if (inHeader && /[^\t -~]/.test(value)) throw unusable(grant, name, "has a character that no header can carry");
  return { ...secret, value };
}

function unusable(grant: Grant, variable: string, problem: string): Refusal {
  return new Refusal({
    code: "secret_unresolved",
    reason: `grant ${grant.id} attaches the secret ${variable}, which ${problem}`,
    fix: `Ask the operator to set ${variable} in the environment of the plane or of this host.`,
    fields: { grant: grant.id, variable },
  });
}
