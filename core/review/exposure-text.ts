// An agent's exposure in plain sentences. A grant counts as a way to write unless all of its methods only read.
import type { RepoConfig } from "../config/types.ts";
import { type Grant, refsOf } from "../policy/grant.ts";
import { isTrusted } from "../policy/trust.ts";
import { eventLimitOf } from "../spend/event-limit.ts";
import { formatUsd } from "../spend/money.ts";
import { count, listOf } from "../words.ts";
import { readableSecretsOf } from "./entrances.ts";
import type { Exposure } from "./exposure.ts";
import { describePlace, describeTools } from "./words.ts";

const READING = ["GET", "HEAD", "OPTIONS"];
const IN_SHADOW =
  "It is in shadow. Its reads and its spending are real, but its answers, writes and messages are caught until that ends.";

const all = (items: string[]): string => listOf(items, Infinity);
const reads = ({ methods }: Grant): boolean => methods?.some((method) => READING.includes(method)) ?? true;
const writingMethods = ({ methods }: Grant): string[] | undefined =>
  methods?.filter((method) => !READING.includes(method));

function termsOf({ injection, effect, perTurn, tunnel }: Grant): string {
  return [
    injection.kind === "none" ? "" : `, with ${all(refsOf(injection))}`,
    perTurn === undefined ? "" : `, up to ${count(perTurn, "request")} a turn`,
    effect === "ask" ? ", if a person approves each request" : "",
    tunnel ? ", unseen by the proxy" : "",
  ].join("");
}

function writesOf(grant: Grant): string[] {
  const [place, methods] = [describePlace(grant), writingMethods(grant)];
  if (grant.git)
    return grant.git.push.length > 0 ? [`the branches ${all(grant.git.push)} at ${place}${termsOf(grant)}`] : [];
  return methods?.length === 0 ? [] : [`to ${place}${methods ? ` by ${all(methods)}` : ""}${termsOf(grant)}`];
}

function repoWrites({ repo, push, issues }: RepoConfig): string[] {
  const acts = [
    ...(push.length > 0 ? [`the branches ${all(push)}`, "pull requests"] : []),
    ...(issues === "write" ? ["issues"] : []),
  ];
  return acts.length > 0 ? [`${all(acts)} in the repository ${repo}`] : [];
}

function repoReads({ repo, graphql, tokenEnv }: RepoConfig): string {
  return `the repository ${repo}${graphql && tokenEnv ? `, and by GraphQL all else that ${tokenEnv} can read` : ""}`;
}

function list(heading: string, lines: string[]): string[] {
  return lines.length > 0 ? [`${heading}:`, ...lines.map((line) => `  - ${line}`)] : [];
}

function powersOf({ home, agent, entrances, grants, reaches }: Exposure): string[] {
  const from = (origin: string): Grant[] => grants.filter(({ derivedFrom }) => derivedFrom?.startsWith(origin));
  const written = grants.filter(({ derivedFrom }) => derivedFrom === undefined);
  const repos = agent.repos.filter(({ repo }) => grants.some(({ derivedFrom }) => derivedFrom === `repo:${repo}`));
  const local = home.mcp.filter(
    ({ id, kind, trust }) => kind === "stdio" && agent.mcp.includes(id) && isTrusted("public", trust),
  );
  const read = [
    ...written.filter(reads).map((grant) => describePlace(grant) + termsOf(grant)),
    ...repos.map(repoReads),
    ...(home.search && (agent.tools?.includes("web_search") ?? true)
      ? [`the results of web searches at ${home.search.provider}`]
      : []),
    ...readableSecretsOf(agent, entrances).map(
      (name) => `THE REAL VALUE of ${name}, which envFrom puts in its sandbox`,
    ),
    "its own instructions, soul.md, skills, knowledge and public notes",
  ];
  const write = [...written.flatMap(writesOf), ...repos.flatMap(repoWrites)];
  const use = [
    ...from("mcp:").map(
      (grant) =>
        `${grant.tools ? describeTools(grant.tools) : "every tool"} of the MCP server at ${describePlace(grant)}${termsOf(grant)}`,
    ),
    ...local.map(({ id }) => `the MCP server ${id}, inside its sandbox`),
    ...(agent.providerTools ?? []).map((tool) => `${tool} at its model's provider, which no grant limits`),
  ];
  const perEvent = eventLimitOf(agent, "public");
  const { limitUsd } = agent;
  const spend =
    limitUsd === undefined
      ? "without any cap"
      : `up to ${Number.isInteger(limitUsd) ? `$${limitUsd}` : formatUsd(limitUsd)} a day`;
  return [
    ...list("A stranger can make it read", read),
    ...(write.length > 0
      ? list("A stranger can make it write", write)
      : [
          `A stranger can make it write nothing but its answer${use.length > 0 ? ", except through the tools below" : ""}.`,
        ]),
    ...list("A stranger can make it use", use),
    `A stranger can make it spend ${spend}${perEvent === undefined ? "" : `, and ${formatUsd(perEvent)} on one event`}.`,
    ...(reaches.length > 0
      ? [
          `A stranger can make it pass work to ${all(reaches)}, and so do what ${reaches.length > 1 ? "those agents allow" : "that agent allows"} too.`,
        ]
      : []),
  ];
}

export function sentencesOf(exposure: Exposure): string[] {
  const { entrances, throughInsiders } = exposure;
  const indirect = throughInsiders.map(
    ({ words }) => `A trusted person can hand it a stranger's text through ${words}. That work has the person's trust.`,
  );
  if (entrances.length === 0) return ["No stranger can start its work.", ...indirect];
  return [
    `A stranger reaches it through ${all(entrances.map(({ words }) => words))}.`,
    ...entrances.flatMap(({ shares }) => shares ?? []),
    ...(exposure.agent.shadow ? [IN_SHADOW] : []),
    ...powersOf(exposure),
    ...indirect,
  ];
}

export function exposuresAsText(exposures: Exposure[]): string {
  const blocks = exposures.map((exposure) => [exposure.agent.id, ...sentencesOf(exposure)].join("\n  "));
  return blocks.join("\n\n") || "The config has no agents.";
}
