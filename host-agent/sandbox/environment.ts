// The variables of everything that runs as the agent. They travel to the runner with each turn or command,
// so that no `envFrom` value is in a container's settings or on the host's disk. A stranger's sandbox gets none.

import { posix } from "node:path";
import { type AgentSpec, agentIn, type SandboxRef } from "../../core/protocol/agent.ts";
import { RELAY_PORT } from "../../core/protocol/runner.ts";
import { SANDBOX_PATHS } from "../../core/protocol/sandbox.ts";
import type { Policy } from "../policy.ts";
import { LOOPBACK_NAMES } from "../workspace/host-ports.ts";
import { gitEnvironmentOf } from "./git-environment.ts";
import { BUNDLE_FILE, JAVA_STORE_FILE } from "./mounts.ts";

const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
const BUNDLE_VARIABLES = [
  "SSL_CERT_FILE",
  "CURL_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "REQUESTS_CA_BUNDLE",
  "PIP_CERT",
  "CARGO_HTTP_CAINFO",
];

/** Java reads no proxy variable. The last is for Maven 3.9, which otherwise ignores the others. */
const JAVA_OPTIONS = [
  ...["http", "https"].flatMap((scheme) => [`-D${scheme}.proxyHost=127.0.0.1`, `-D${scheme}.proxyPort=${RELAY_PORT}`]),
  `-Djavax.net.ssl.trustStore=${posix.join(SANDBOX_PATHS.certificates, JAVA_STORE_FILE)}`,
  "-Daether.connector.http.useSystemProperties=true",
];

function each(names: string[], value: string): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, value]));
}

export const WAY_TO_PROXY: Record<string, string> = {
  ...each(PROXY_VARIABLES, `http://127.0.0.1:${RELAY_PORT}`),
  // The runner leads each loopback port that a grant names to the proxy.
  ...each(["NO_PROXY", "no_proxy"], LOOPBACK_NAMES.join(",")),
  ...each(BUNDLE_VARIABLES, posix.join(SANDBOX_PATHS.certificates, BUNDLE_FILE)),
  NODE_EXTRA_CA_CERTS: SANDBOX_PATHS.authority,
  NODE_USE_ENV_PROXY: "1",
};

/** `extra` stands above the agent's own variables. Nothing stands above the way to the proxy. */
export function environmentOf(
  spec: AgentSpec,
  { sandbox, policy, extra }: { sandbox: SandboxRef; policy: Policy; extra?: Record<string, string> },
): Record<string, string> {
  const agent = agentIn(sandbox, spec);
  // A secret that nobody holds is left unset. The home has already been told its name.
  const secrets = Object.entries(agent.envFrom).flatMap(([name, ref]): [string, string][] => {
    const value = policy.secret(agent, ref);
    return value === undefined ? [] : [[name, value]];
  });
  const own: Record<string, string> = { ...agent.env, ...Object.fromEntries(secrets), ...extra };
  return {
    ...gitEnvironmentOf(agent),
    ...own,
    ...WAY_TO_PROXY,
    JAVA_TOOL_OPTIONS: [own.JAVA_TOOL_OPTIONS ?? "", ...JAVA_OPTIONS].join(" ").trim(),
  };
}
