// How an agent's CLI is started for one conversation. What the host has to install for that is installed first.
import { isTrusted, type Trust } from "../../core/policy/trust.ts";
import type { AgentSpec, SandboxRef } from "../../core/protocol/agent.ts";
import type { Launch } from "../../core/protocol/runner.ts";
import type { Clis } from "../clis/index.ts";
import type { LearnLimits } from "../model-limits.ts";
import type { Policy } from "../policy.ts";
import { browserServer } from "../workspace/browser.ts";
import { environmentOf } from "./environment.ts";

export interface LaunchFor {
  modelId: string | undefined;
  sessionId: string;
  trust: Trust;
}

export async function launchOf(
  agent: AgentSpec,
  { sandbox, modelId, sessionId, trust }: LaunchFor & { sandbox: SandboxRef },
  { clis, policy, learnLimits }: { clis: Clis; policy: Policy; learnLimits?: LearnLimits },
): Promise<Launch> {
  const { cli, models, mcp = [] } = agent;
  const model = modelId === undefined ? models[0] : models.find(({ id }) => id === modelId);
  if (modelId !== undefined && !model) throw new Error(`the model ${modelId} is not among this home's models`);
  const [installDir, learned, browserDir] = await Promise.all([
    clis.provide(cli),
    model && learnLimits?.(agent, model),
    agent.browser && clis.provideBrowser(),
  ]);
  const browser = browserDir ? [browserServer({ installDir: browserDir, sessionId, others: mcp })] : [];
  return {
    cli,
    model: learned ?? model,
    mcp: [...mcp, ...browser].filter((server) => isTrusted(trust, server.trust)),
    installDir,
    env: environmentOf(agent, { sandbox, policy, extra: cli.env }),
  };
}
