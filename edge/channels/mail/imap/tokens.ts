// Access tokens for a mailbox that signs in with OAuth. Microsoft replaces the refresh token as it is used, so the
// latest is kept in the vault, for as long as the edge's own stays the same.
import * as z from "zod";
import { sha256Hex } from "../../../../core/bytes.ts";
import type { OAuthConfig } from "../../../../core/config/types.ts";
import { MINUTE_MS, SECOND_MS } from "../../../../core/time.ts";
import type { Kernel } from "../../../kernel/kernel.ts";
import { Blocked } from "../../../outgoing/outbox.ts";
import type { Vault } from "../../../roster/vault.ts";

const VAULT_PREFIX = "mailbox:";
const TIMEOUT_MS = 10 * SECOND_MS;
const RENEW_EARLY_MS = 5 * MINUTE_MS;

const grantSchema = z.object({
  access_token: z.string().regex(/^[!-~]+$/),
  refresh_token: z.string().optional(),
  expires_in: z.coerce.number().default(3600),
});
const refusalSchema = z.object({ error: z.string().max(100) });

export interface AccessTokens {
  /** Throws Blocked when the provider refuses. */
  get(oauth: OAuthConfig): Promise<string>;
  /** After a server has refused the token. */
  forget(): void;
}

export function createAccessTokens(kernel: Kernel, { vault }: { vault: Vault }): AccessTokens {
  let current: { token: string; until: number } | undefined;
  let renewing: Promise<string> | undefined;

  function secret(name: string): string {
    const value = kernel.secret(name)?.trim();
    if (!value) throw new Blocked(`${name} is not set. Put it in .env, then reload or deploy`);
    return value;
  }

  async function renew({ tokenUrl, clientId, clientSecretEnv, refreshTokenEnv, scope }: OAuthConfig): Promise<string> {
    const first = secret(refreshTokenEnv);
    const name = VAULT_PREFIX + (await sha256Hex(`${tokenUrl} ${first}`));
    const refreshToken = vault.get(name) ?? first;
    const body = new URLSearchParams({ grant_type: "refresh_token", refresh_token: refreshToken, client_id: clientId });
    if (clientSecretEnv) body.set("client_secret", secret(clientSecretEnv));
    if (scope) body.set("scope", scope);
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(tokenUrl, { method: "POST", body, redirect: "manual", signal });
    const answer = await response.json().catch(() => undefined);
    const grant = grantSchema.safeParse(answer).data;
    if (!grant) {
      const { host } = new URL(tokenUrl);
      const refusal = response.status < 429 && refusalSchema.safeParse(answer).data?.error;
      if (!refusal) throw new Error(`${host} answered ${response.status}, and gave no access token`);
      throw new Blocked(
        `${host} refused the refresh token (${refusal}). Check email.imap.oauth, and put a new one in ${refreshTokenEnv}`,
      );
    }
    if (grant.refresh_token && grant.refresh_token !== refreshToken) {
      const keep = await vault.seal(name, grant.refresh_token);
      for (const old of vault.names(VAULT_PREFIX)) vault.remove(old);
      keep();
    }
    current = { token: grant.access_token, until: kernel.now() + grant.expires_in * SECOND_MS - RENEW_EARLY_MS };
    return current.token;
  }

  return {
    async get(oauth) {
      if (current && current.until > kernel.now()) return current.token;
      renewing ??= renew(oauth).finally(() => {
        renewing = undefined;
      });
      return renewing;
    },
    forget() {
      current = undefined;
    },
  };
}
