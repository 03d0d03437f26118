// The path of a request, in order. A new stage is one file and one row.

import type { Leases } from "../../leases.ts";
import type { Policy } from "../../policy.ts";
import type { ToolRelay } from "../../tools.ts";
import type { CheckedAddresses } from "../addresses.ts";
import type { CredentialFor } from "../credentials/index.ts";
import type { Masks } from "../credentials/masks.ts";
import type { Stage } from "../exchange.ts";
import { linksStage } from "../github/links.ts";
import type { Limits } from "../limits.ts";
import type { MadeBranches } from "../made-branches.ts";
import type { ModelCallOptions } from "../model-calls/index.ts";
import type { Pools } from "../pools.ts";
import type { ReserveOptions } from "../reservations.ts";
import type { TurnCounts } from "../turn-counts.ts";
import type { ReadWhole } from "../whole-body.ts";
import { addressStage } from "./address.ts";
import { askStage } from "./ask.ts";
import { credentialStage } from "./credential.ts";
import { gitStage } from "./git.ts";
import { githubStage } from "./github.ts";
import { grantStage } from "./grant.ts";
import { leaseStage } from "./lease.ts";
import { mcpStage } from "./mcp.ts";
import { mcpToolsStage } from "./mcp-tools.ts";
import { meterStage } from "./meter.ts";
import { perTurnCheckStage, perTurnCountStage } from "./per-turn.ts";
import { providerToolsStage } from "./provider-tools.ts";
import { scriptedStage } from "./scripted.ts";
import { searchStage } from "./search.ts";
import { shadowStage } from "./shadow.ts";
import { toolsStage } from "./tools.ts";

export interface StageOptions extends ReserveOptions, ModelCallOptions {
  policy: Policy;
  leases: Leases;
  addresses: CheckedAddresses;
  credentialFor: CredentialFor;
  masks: Masks;
  made: MadeBranches;
  counts: TurnCounts;
  limits: Limits;
  pools: Pools;
  readWhole: ReadWhole;
  tools?: ToolRelay;
}

const STAGES: ((options: StageOptions) => Stage)[] = [
  // It needs no grant, since nothing leaves the plane.
  toolsStage,
  linksStage,
  // Before the grants, since in a rehearsal it catches writes that only the candidate allows.
  shadowStage,
  grantStage,
  searchStage,
  // Before anyone is asked about a request that would be refused anyway.
  gitStage,
  perTurnCheckStage,
  mcpToolsStage,
  askStage,
  scriptedStage,
  addressStage,
  // After whatever may wait long, so that the lease is still good when the request leaves.
  leaseStage,
  providerToolsStage,
  // It may wait too, but the home admits a request only while its turn is open.
  meterStage,
  // It asks GitHub about the request, and chooses among the tokens of several repositories.
  githubStage,
  // Late, so that no stage above ever finds a secret in the request.
  credentialStage,
  perTurnCountStage,
  mcpStage,
];

export function createStages(options: StageOptions): Stage[] {
  return STAGES.map((create) => create(options));
}
