// The steps of MCP's OAuth flow, on the official SDK. Imported only when one is taken, since the SDK is large.
import {
  discoverOAuthServerInfo,
  exchangeAuthorization,
  extractWWWAuthenticateParams,
  refreshAuthorization,
  registerClient,
  startAuthorization,
} from "@modelcontextprotocol/sdk/client/auth.js";
import {
  InvalidClientError,
  InvalidGrantError,
  UnauthorizedClientError,
} from "@modelcontextprotocol/sdk/server/auth/errors.js";
import type {
  AuthorizationServerMetadata,
  OAuthClientInformationMixed,
  OAuthTokens,
} from "@modelcontextprotocol/sdk/shared/auth.js";
import { checkResourceAllowed } from "@modelcontextprotocol/sdk/shared/auth-utils.js";
import type { Fetch } from "../host-fetch.ts";

const NO_OAUTH = "it wants a credential, but offers no OAuth login. Declare it in the config, with an `injection`.";

export type LoginTokens = OAuthTokens;

/** Fixed when a login begins, so that a server cannot later send its code or refresh token elsewhere. */
export interface Registration {
  issuer: string;
  metadata?: AuthorizationServerMetadata;
  clientInformation: OAuthClientInformationMixed;
  resource: string;
}

export interface LoginAttempt extends Registration {
  codeVerifier: string;
  redirectUri: string;
}

export interface Wishes {
  clientId?: string;
  clientSecret?: string;
  scope?: string;
}

export async function begin(
  options: Wishes & { url: string; redirectUri: string; state: string; fetchFn: Fetch },
): Promise<{ attempt: LoginAttempt; url: URL }> {
  const { url, redirectUri, state, fetchFn, clientId, clientSecret } = options;
  const refusal = await fetchFn(url, {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }),
  });
  await refusal.body?.cancel();
  const challenge = extractWWWAuthenticateParams(refusal);
  const found = await discoverOAuthServerInfo(url, { resourceMetadataUrl: challenge.resourceMetadataUrl, fetchFn });
  const { authorizationServerUrl: issuer, authorizationServerMetadata: metadata, resourceMetadata } = found;
  if (!metadata && refusal.status !== 401) {
    const answer = refusal.status === 404 || refusal.status >= 500 ? `answers ${refusal.status}` : "asks for no login";
    throw new Error(`it ${answer}, and names no authorization server.`);
  }
  const resource = resourceMetadata?.resource ?? url;
  if (!checkResourceAllowed({ requestedResource: url, configuredResource: resource }))
    throw new Error(`it asks for a token for another resource, ${resource}.`);
  if (!clientId && metadata && !metadata.registration_endpoint) {
    throw new Error(
      `${issuer} does not register clients. Register one there with the redirect URI ${redirectUri}, and give its id.`,
    );
  }
  const scope = options.scope ?? challenge.scope ?? resourceMetadata?.scopes_supported?.join(" ");
  const clientMetadata = {
    client_name: "Roost",
    redirect_uris: [redirectUri],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: "none",
  };
  const clientInformation = clientId
    ? { client_id: clientId, client_secret: clientSecret }
    : await registerClient(issuer, { metadata, clientMetadata, scope, fetchFn }).catch((error: unknown) =>
        // With no metadata, the address to register at was only the specification's default.
        Promise.reject(metadata ? error : new Error(NO_OAUTH)),
      );
  const registration = { issuer, metadata, clientInformation, resource };
  const started = await startAuthorization(issuer, { ...registration, redirectUrl: redirectUri, scope, state });
  const { authorizationUrl, codeVerifier } = started;
  if (!/^https?:$/.test(authorizationUrl.protocol)) throw new Error("its login page is not a web address.");
  return { url: authorizationUrl, attempt: { ...registration, codeVerifier, redirectUri } };
}

export function exchange(attempt: LoginAttempt, authorizationCode: string, fetchFn: Fetch): Promise<LoginTokens> {
  return exchangeAuthorization(attempt.issuer, { ...attempt, authorizationCode, fetchFn });
}

/** Undefined when the authorization server has ended the login for good. Any other failure throws. */
export async function refresh(
  registration: Registration,
  refreshToken: string,
  fetchFn: Fetch,
): Promise<LoginTokens | undefined> {
  try {
    return await refreshAuthorization(registration.issuer, { ...registration, refreshToken, fetchFn });
  } catch (error) {
    if ([InvalidGrantError, InvalidClientError, UnauthorizedClientError].some((kind) => error instanceof kind))
      return undefined;
    throw error;
  }
}
