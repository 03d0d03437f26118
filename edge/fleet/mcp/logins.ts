// OAuth logins to MCP servers. A login belongs to one URL and is dropped when that changes. Its token is
// refreshed only when it is needed, so an idle home keeps no timer, and only the access token ever reaches a host.
import { MAX_LOGIN_SECONDS, OAUTH_CALLBACK_PATH } from "../../../core/api/services.ts";
import { equalInConstantTime } from "../../../core/bytes.ts";
import { messageOf } from "../../../core/errors.ts";
import { randomSecret } from "../../../core/keys.ts";
import { MINUTE_MS, SECOND_MS } from "../../../core/time.ts";
import { apiError } from "../../kernel/errors.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import type { Notices } from "../../outgoing/notices.ts";
import type { Agents } from "../../roster/agents.ts";
import type { Store } from "../../roster/store.ts";
import type { Vault } from "../../roster/vault.ts";
import type { Links } from "../link/links.ts";
import type { Placement } from "../placement.ts";
import type { McpFetch, UrlServer } from "./fetch.ts";
import type { LoginAttempt, LoginTokens, Registration, Wishes } from "./oauth.ts";

export const LOGIN_KIND = "login";
const REFRESH_EARLY_MS = MINUTE_MS;
const MAX_PROBLEM_CHARS = 300;

type Login = { url: string; since: number; registration: Registration; tokens: LoginTokens; renewAt?: number };
/** One with a `problem` has failed, and one with no `state` has been called back. */
type Pending = {
  url: string;
  by: string;
  link: string;
  expiresAt: number;
  attempt: LoginAttempt;
  state?: string;
  problem?: string;
};
type Token = { token: string; origin: string; validMs?: number } | { problem: string };

export type Callback = { state: string; code?: string; error?: string; iss?: string };
export type Finished = { server: string; problem?: string };

export interface Logins {
  /** When the server was logged in to, if it is. */
  since(server: string): number | undefined;
  pending(server: string): Pick<Pending, "link" | "expiresAt" | "problem"> | undefined;
  begin(
    server: string,
    options: Wishes & { planeUrl: string; by: string; timeoutSeconds?: number },
  ): Promise<{ url: string; expiresAt: number }>;
  /** Undefined when no login waits for this state. */
  finish(callback: Callback): Promise<Finished | undefined>;
  token(server: string, rejected?: string): Promise<Token>;
  end(server: string, by: string): void;
}

interface Uses {
  notices: Notices;
  store: Store;
  agents: Agents;
  vault: Vault;
  links: Links;
  placement: Placement;
  mcpFetch: McpFetch;
}

export function createLogins(kernel: Kernel, uses: Uses): Logins {
  const { db, signals } = kernel;
  const { notices, store, agents, vault, links, placement, mcpFetch } = uses;
  const refreshing = new Map<string, Promise<string | undefined>>();

  function serverOf(id: string): UrlServer | undefined {
    const server = store.servers().find((one) => one.id === id);
    return server?.kind === "url" ? server : undefined;
  }

  /** Only this module writes these, and the vault authenticates them. */
  function read<T extends { url: string }>(name: string, id: string): T | undefined {
    const kept: T | undefined = JSON.parse(vault.get(name) ?? "null") ?? undefined;
    const server = kept && serverOf(id);
    return server?.url === kept?.url && server?.injection.kind === "none" ? kept : undefined;
  }
  const loginOf = (id: string): Login | undefined => read(`login:${id}`, id);
  const pendingOf = (id: string): Pending | undefined => read(`attempt:${id}`, id);
  const sealPending = (id: string, pending: Pending) => vault.seal(`attempt:${id}`, JSON.stringify(pending));

  function sealLogin(id: string, login: Login): Promise<() => void> {
    const lifeMs = (login.tokens.expires_in ?? 0) * 1000;
    const renewAt = lifeMs > 0 ? kernel.now() + lifeMs - Math.min(REFRESH_EARLY_MS, lifeMs / 2) : undefined;
    return vault.seal(`login:${id}`, JSON.stringify({ ...login, renewAt }));
  }

  function end(id: string, by: string): void {
    db.transaction(() => {
      vault.remove(`attempt:${id}`);
      vault.remove(`login:${id}`);
      store.record({ by, action: "removed", kind: LOGIN_KIND, id });
    });
  }

  /** Returns what went wrong, if anything. */
  async function refresh(server: UrlServer, login: Login): Promise<string | undefined> {
    const { id } = server;
    const { refresh_token } = login.tokens;
    const oauth = await import("./oauth.ts");
    const tokens = refresh_token ? await oauth.refresh(login.registration, refresh_token, mcpFetch(server)) : undefined;
    const keep = tokens && (await sealLogin(id, { ...login, tokens }));
    if (loginOf(id)?.since !== login.since) return undefined;
    if (keep) {
      keep();
      return;
    }
    const title = `the login to ${id} has expired. Run \`roost mcp login ${id}\`.`;
    // After the answer has left, so that the request that met this is told why.
    setTimeout(() =>
      kernel.background("ending a login", () => loginOf(id)?.since === login.since && end(id, "its expiry")),
    );
    notices.send({ kind: "mcp.login_expired", key: `login:${id}`, title });
    return title;
  }

  async function token(id: string, rejected?: string): Promise<Token> {
    const [server, known] = [serverOf(id), loginOf(id)];
    if (server && known && (known.tokens.access_token === rejected || (known.renewAt ?? Infinity) <= kernel.now())) {
      // One at a time: a refresh token may be good for only one use.
      const running =
        refreshing.get(id) ??
        refresh(server, known)
          .catch((error: unknown) => `it could not be refreshed: ${problemOf(error, known.tokens.refresh_token)}`)
          .finally(() => refreshing.delete(id));
      refreshing.set(id, running);
      const problem = await running;
      if (problem) return { problem };
    }
    const login = loginOf(id);
    if (!login) return { problem: `nobody is logged in. Run \`roost mcp login ${id}\`.` };
    const validMs = login.renewAt && login.renewAt - kernel.now();
    return { token: login.tokens.access_token, origin: new URL(login.url).origin, validMs };
  }

  async function redeem(
    server: UrlServer,
    { attempt, by, url }: Pending,
    { code, error, iss }: Callback,
  ): Promise<void> {
    if (error === "access_denied") throw new Error("access was denied on its login page.");
    if (!code) throw new Error(`the authorization server said: ${error ?? "nothing"}`);
    if (iss && attempt.metadata && iss !== attempt.metadata.issuer)
      throw new Error("another authorization server answered.");
    const tokens = await (await import("./oauth.ts")).exchange(attempt, code, mcpFetch(server));
    const { codeVerifier: _used, ...registration } = attempt;
    const keep = await sealLogin(server.id, { url, since: kernel.now(), registration, tokens });
    if (!pendingOf(server.id)) throw new Error("the server was changed meanwhile.");
    db.transaction(() => {
      keep();
      vault.remove(`attempt:${server.id}`);
      store.record({ by, action: "added", kind: LOGIN_KIND, id: server.id });
    });
  }

  links.serve("mcp.token", ({ agentId, server, rejected }, { hostId }) =>
    placement.hostOf(agentId) === hostId && agents.get(agentId)?.mcp.includes(server)
      ? token(server, rejected)
      : { problem: `${agentId} does not hold it` },
  );

  function dropStale(): void {
    for (const name of kernel.config ? [...vault.names("login:"), ...vault.names("attempt:")] : []) {
      const id = name.slice(name.indexOf(":") + 1);
      if (vault.get(name) === undefined || read(name, id)) continue;
      vault.remove(name);
      if (name.startsWith("login:"))
        kernel.log.write({ kind: "mcp.logged_out", message: `the login to ${id} was dropped with its URL` });
    }
  }
  signals.on("store.changed", dropStale);
  signals.on("file.loaded", dropStale);

  const redeeming = new Set<string>();
  return {
    token,
    end,
    since: (id) => loginOf(id)?.since,
    pending: pendingOf,
    async begin(id, { planeUrl, by, timeoutSeconds = MAX_LOGIN_SECONDS, ...wishes }) {
      const server = serverOf(id);
      if (!server) throw apiError(404, `there is no server "${id}" with a URL. \`roost mcp\` lists the servers.`);
      if (server.injection.kind !== "none")
        throw apiError(409, `the config gives ${id} a credential, so it takes no login.`);
      const { url } = server;
      const state = [kernel.homeId, randomSecret(), id].join(".");
      const redirectUri = new URL(OAUTH_CALLBACK_PATH, planeUrl).href;
      const begun = await (await import("./oauth.ts"))
        .begin({ ...wishes, url, state, redirectUri, fetchFn: mcpFetch(server) })
        .catch((error: unknown) => Promise.reject(apiError(502, `cannot log in to ${id}: ${problemOf(error)}`)));
      const expiresAt = kernel.now() + timeoutSeconds * SECOND_MS;
      (await sealPending(id, { url, by, state, expiresAt, link: begun.url.href, attempt: begun.attempt }))();
      return { url: begun.url.href, expiresAt };
    },
    async finish(callback) {
      const id = callback.state.split(".").slice(2).join(".");
      const [server, pending] = [serverOf(id), pendingOf(id)];
      if (!server || !pending?.state || pending.expiresAt <= kernel.now() || redeeming.has(id)) return undefined;
      if (!equalInConstantTime(pending.state, callback.state)) return undefined;
      redeeming.add(id);
      try {
        await redeem(server, pending, callback);
        return { server: id };
      } catch (error) {
        const problem = problemOf(error, callback.code);
        (await sealPending(id, { ...pending, state: undefined, problem }))();
        return { server: id, problem };
      } finally {
        redeeming.delete(id);
        signals.emit("login.ended", id);
      }
    },
  };
}

/** A server's error may repeat what it was sent. */
export function problemOf(error: unknown, secret?: string): string {
  const text = messageOf(error) || (error instanceof Error ? error.name : "");
  return (secret ? text.replaceAll(secret, "***") : text).slice(0, MAX_PROBLEM_CHARS);
}
