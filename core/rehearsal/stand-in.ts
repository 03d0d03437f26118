// The temporary agent that runs a rehearsal, always in shadow. It has the candidate's orders and model. All that reaches
// out of its sandbox is the running agent's: the grants that carry requests, the secrets, the repositories and the host.
import { refuseModel } from "../config/clis.ts";
import type { Model, Price } from "../config/model.ts";
import type { AgentConfig, HomeConfig, PlaneConfig } from "../config/types.ts";
import { TOOL_NAMES } from "../policy/tools.ts";
import { differ } from "../review/change.ts";
import { listOf } from "../words.ts";
import { type Candidate, NOT_REHEARSED } from "./candidate.ts";
import { reachModel } from "./model.ts";

export interface Casting {
  id: string;
  plane: PlaneConfig;
  /** With the console's settings, as `running` is. */
  home: HomeConfig;
  running: AgentConfig;
  /** What the console has given the agent, which would outlast a reload. */
  fromConsole: { model: boolean; servers: string[] };
  candidate: Candidate;
  hasFiles: boolean;
  now: number;
  /** The price in the catalogue of its provider. */
  quoteFor?(model: Model): Price | undefined;
}

/** `notes` tell the operator what of the candidate is not tried. A string says why none of it can be. */
export function standInOf(casting: Casting): { standIn: AgentConfig; notes: string[] } | string {
  const { id, plane, home, running, fromConsole, candidate, hasFiles, now, quoteFor } = casting;
  const { cli, folders } = candidate;
  const current = home.models.find((model) => model.id === running.model);
  const wanted = (fromConsole.model && !candidate.ownModel ? current : candidate.model) ?? current;
  const reached = wanted && reachModel(wanted, { plane, models: home.models, grants: running.grants, now, quoteFor });
  if (typeof reached === "string") return reached;
  const unfit = reached && refuseModel(cli, reached.model);
  if (unfit) return unfit;

  const secrets = Object.values(running.envFrom);
  const envFrom = Object.entries(candidate.envFrom).filter(([, secret]) => secrets.includes(secret));
  const providerTools = candidate.providerTools?.filter((tool) => running.providerTools?.includes(tool));
  const maySearch = running.tools?.includes("web_search") ?? true;
  const tools = maySearch ? candidate.tools : (candidate.tools ?? TOOL_NAMES).filter((tool) => tool !== "web_search");
  const servers = [...candidate.servers, ...home.mcp.filter((server) => fromConsole.servers.includes(server.id))];
  const derived = running.grants.filter(({ derivedFrom }) => derivedFrom && derivedFrom !== reached?.grant.derivedFrom);

  const left = [
    ...NOT_REHEARSED.filter((key) => differ(running[key], candidate.notRehearsed[key])),
    ...(envFrom.length < Object.keys(candidate.envFrom).length ? ["envFrom"] : []),
    ...(differ(providerTools, candidate.providerTools) ? ["providerTools"] : []),
    ...(!maySearch && (candidate.tools?.includes("web_search") ?? true) ? ["web_search"] : []),
    ...(reached?.model.keyEnv === wanted?.keyEnv ? [] : ["the model's keyEnv"]),
    ...(wanted?.price && differ(reached?.model.price, wanted.price) ? ["the model's price"] : []),
  ];
  const standIn: AgentConfig = {
    id,
    shadow: true,
    description: candidate.description,
    instructions: candidate.instructions,
    model: reached?.model.id,
    ownModel: true,
    fallback: [],
    cli: cli.name,
    env: candidate.env,
    envFrom: Object.fromEntries(envFrom),
    mcp: servers.map((server) => server.id),
    tools,
    providerTools,
    talksTo: candidate.talksTo,
    setup: candidate.setup,
    skills: candidate.skills,
    knowledge: candidate.knowledge,
    // Nobody is asked about a command, since all that it can change is thrown away.
    yolo: true,
    pinned: false,
    schedules: [],
    grants: [
      ...running.grants.filter(({ derivedFrom }) => !derivedFrom),
      ...(reached ? [reached.grant] : []),
      ...derived,
    ],
    repos: running.repos,
    host: running.host,
    concurrency: running.concurrency,
    ...Object.fromEntries(NOT_REHEARSED.map((key) => [key, running[key]])),
    rehearsal: {
      of: running.id,
      hasFiles,
      cli,
      servers,
      folders,
      models: [...(reached ? [reached.model] : []), ...home.models.filter((model) => model.id !== reached?.model.id)],
      grants: [...candidate.grants, ...running.grants.filter(({ layer }) => layer === "console")],
      hooks: candidate.hooks.map((hook) => ({ ...hook, agentId: id })),
    },
  };
  const note = `The edited config's change to ${listOf(left, Infinity)} is not tried. Only a reload can apply it.`;
  return { standIn, notes: left.length > 0 ? [note] : [] };
}
