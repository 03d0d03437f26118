// What this host does when its home asks about a workspace. Each call that wakes a sandbox keeps it awake while it lasts.
import type { HostCalls } from "../../core/protocol/link.ts";
import type { Handlers } from "../../core/protocol/peer.ts";
import type { Leases } from "../leases.ts";
import { withRunner } from "../sandbox/calls.ts";
import type { Sandboxes } from "../sandbox/sandboxes.ts";

export function workspaceHandlers(
  sandboxes: Sandboxes,
  leases: Leases,
): Pick<Handlers<HostCalls>, "workspace.check" | "memory" | "attach"> {
  return {
    "workspace.check": ({ agentId }) => sandboxes.check(agentId),
    memory({ agentId, request }, { signal }) {
      const sandbox = { agentId };
      const served = withRunner(sandboxes, { sandbox, signal, what: "the request" }, ({ peer }) =>
        peer.call("memory", request, { signal }),
      );
      if ("by" in request) sandboxes.startOthersAfter(agentId, served);
      return served;
    },
    attach({ sandbox, request }, { input, write, signal }) {
      const isShell = request.to === "shell";
      // As for `roost exec`, what an operator types may use the agent's credentials.
      const end = isShell ? leases.openCommand(sandbox) : undefined;
      return withRunner(sandboxes, { sandbox, signal, what: isShell ? "the shell" : "the forward" }, ({ peer }) => {
        const env = isShell ? sandboxes.environmentOf(sandbox) : {};
        return peer.call("attach", { request, env }, { input, output: write, signal });
      }).finally(end);
    },
  };
}
