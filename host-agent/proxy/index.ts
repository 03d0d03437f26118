// The only way out of a sandbox. The socket that a connection arrived on is its whole identity.

import type { Socket } from "node:net";
import type { DatabaseSync } from "node:sqlite";
import type { Logger } from "pino";
import { messageOf } from "../../core/errors.ts";
import type { SandboxRef } from "../../core/protocol/agent.ts";
import type { AuditRecord } from "../../core/protocol/reports.ts";
import type { Leases } from "../leases.ts";
import type { Policy } from "../policy.ts";
import type { ToolRelay } from "../tools.ts";
import { createAddresses, type Resolve } from "./addresses.ts";
import { createAgents } from "./agents.ts";
import { createAudit } from "./audit.ts";
import { openAuthority } from "./authority.ts";
import { createConnect } from "./connect.ts";
import { createCredentials } from "./credentials/index.ts";
import { createMasks } from "./credentials/masks.ts";
import { createSources } from "./credentials/sources.ts";
import { createHomeFetch, type HomeFetch } from "./home-fetch.ts";
import { DEFAULT_LIMITS, type Limits } from "./limits.ts";
import { createMadeBranches } from "./made-branches.ts";
import type { ModelCallOptions } from "./model-calls/index.ts";
import { createPools } from "./pools.ts";
import { overLimit, rawRefusal } from "./refusal.ts";
import { createServe } from "./request.ts";
import type { ReserveOptions } from "./reservations.ts";
import { serveHttp1 } from "./servers.ts";
import { createStages } from "./stages/index.ts";
import { createTraffic } from "./traffic.ts";
import { createTurnCounts } from "./turn-counts.ts";
import { createReadWhole } from "./whole-body.ts";

export interface ProxyOptions extends ReserveOptions, ModelCallOptions {
  stateDir: string;
  db: DatabaseSync;
  policy: Policy;
  leases: Leases;
  log: Logger;
  resolve?: Resolve;
  tools?: ToolRelay;
  limits?: Partial<Limits>;
  onRefused?(record: AuditRecord): void;
}

export interface Proxy {
  /** PEM of this host's CA certificate. Its key never leaves the host-agent's own folder. */
  caCertificate: string;
  /** Takes a connection that arrived on this sandbox's own socket. */
  accept(socket: Socket, sandbox: SandboxRef): void;
  /** Makes a request for the home. */
  fetch: HomeFetch;
  /** Hangs up and flushes the audit. */
  close(): Promise<void>;
}

export async function createProxy(options: ProxyOptions): Promise<Proxy> {
  const { policy, leases, log } = options;
  const limits = { ...DEFAULT_LIMITS, ...options.limits };
  const authority = await openAuthority(options.stateDir);
  const audit = createAudit({ ...options, limits });
  const traffic = createTraffic({ limits, policy, leases, audit });
  const agents = createAgents({ policy, leases, waitMs: limits.policyWaitMs });
  const addresses = createAddresses(options.resolve);
  const pools = createPools(limits);
  const masks = createMasks(policy);
  const credentialFor = createCredentials(createSources(options), masks);
  const stages = createStages({
    ...options,
    addresses,
    credentialFor,
    masks,
    made: createMadeBranches(options),
    limits,
    pools,
    counts: createTurnCounts(options.db),
    readWhole: createReadWhole(limits),
  });
  const serve = createServe({ traffic, agents, pools, log, stages });
  const connect = createConnect({ authority, policy, traffic, agents, addresses, limits, serve, log });
  let closed = false;

  return {
    caCertificate: authority.certificate,
    fetch: createHomeFetch({ credentialFor, addresses, audit }),
    accept(socket, sandbox) {
      // A socket's error ends it, and what was in flight is audited when it closes.
      socket.on("error", () => socket.destroy());
      if (closed || socket.destroyed) {
        socket.destroy();
        return;
      }
      socket.allowHalfOpen = true;
      const connection = traffic.open(socket, sandbox);
      const open = connection.share.connections.size;
      // Even being told no takes a descriptor for a moment.
      if (open > 2 * limits.connections) {
        socket.destroy();
        return;
      }
      if (open > limits.connections) {
        socket.resume().end(rawRefusal(overLimit(limits.connections, "connections open")));
        return;
      }
      const onConnect = (target: string): void =>
        void connect(connection, target).catch((error: unknown) => {
          log.error(`the proxy failed on a CONNECT: ${messageOf(error)}`);
          socket.destroy();
        });
      serveHttp1({ socket, connection, route: undefined, limits, serve, onConnect });
    },
    async close() {
      closed = true;
      agents.close();
      await traffic.close();
      await pools.close();
      audit.close();
    },
  };
}
