// An agent as it is written, and `defaults`, which takes the same keys but `id`.

import * as z from "zod";
import { isRecord } from "../../json.ts";
import { PROVIDER_TOOLS } from "../../models/request-tools.ts";
import { TOOL_NAMES } from "../../policy/tools.ts";
import { trustSchema } from "../../policy/trust.ts";
import { SCHEDULE_CONVERSATIONS } from "../conversation.ts";
import { AGENT_ID } from "../merge.ts";
import { githubUrl, repoName } from "./addresses.ts";
import { branchPatterns, grant, lowestTrust } from "./grant.ts";
import { replyTo } from "./reply-to.ts";
import {
  filled,
  flag,
  Invalid,
  integer,
  matching,
  memoryBytes,
  ref,
  scalar,
  text,
  usd,
  usdOrNone,
  VARIABLE_NAME,
  word,
} from "./scalars.ts";
import { choice, oneOrMany, section, splitWords, words } from "./shapes.ts";
import { cronExpression, timeZone, writtenTime } from "./times.ts";
import { workspaceKeys } from "./workspace.ts";

export const slug = matching(AGENT_ID, "An id is 1 to 63 lowercase letters, digits and dashes, such as code-reviewer.");
export const providerName = word.transform((name) => name.toLowerCase());
export const ignored = z
  .unknown()
  .optional()
  .describe("Loads with a warning and does nothing, so that a Squad config works.");

const variableName = z.string().regex(VARIABLE_NAME, "A variable's name is letters, digits and underscores.");
export const variables = z.record(
  variableName,
  z.preprocess((value) => value ?? "", text),
);

/** A list passes each secret under its own name. A map renames it. */
const envFrom = z
  .preprocess(
    (value, context) => {
      if (isRecord(value)) {
        const nameIn = (source: unknown): unknown =>
          isRecord(source) && Object.keys(source).length === 1 ? source.ref : source;
        return Object.fromEntries(Object.entries(value).map(([name, source]) => [name, nameIn(source ?? name)]));
      }
      const names = z.array(ref).safeParse(typeof value === "string" ? splitWords(value) : value);
      for (const issue of names.error?.issues ?? []) context.addIssue({ ...issue });
      return Object.fromEntries((names.data ?? []).map((name) => [name, name]));
    },
    z.record(variableName, ref),
  )
  .meta({ alsoAccepts: ["string", "array"] });

/** `{region: eu}` is the label `region=eu`, and `{gpu: true}` is `gpu`. */
function flattenLabels(value: unknown): unknown {
  if (!isRecord(value)) return value;
  return Object.entries(value).flatMap(([key, held]): unknown => {
    if (key === "labels" || key === "id") return flattenLabels(held);
    if (typeof held !== "string") return held ?? key;
    return held === "true" ? key : `${key}=${held}`;
  });
}
export const labels = z.preprocess(flattenLabels, words(word)).meta({ alsoAccepts: ["string", "object"] });

const schedule = section({
  id: word
    .optional()
    .describe(
      "Its name. Set one, so that it stays the same schedule when you edit it. Default: made from its content.",
    ),
  kind: choice(["cron", "once"])
    .optional()
    .describe("Whether it repeats. Default: follows from `expression` or `runAt`."),
  expression: cronExpression.optional().describe("When it runs, as a cron line. A schedule needs this or `runAt`."),
  runAt: writtenTime.optional().describe("When it runs once, as an ISO date and time."),
  timeZone: timeZone
    .optional()
    .describe("The IANA zone of `expression`, or of a `runAt` with no offset. Default: `UTC`."),
  channel: filled
    .optional()
    .describe("Free text that is kept with the schedule. To send its answer somewhere, use `replyTo`."),
  body: scalar((body) => body || new Invalid("This is blank. Say what the agent should do.")).describe(
    "What the agent is told at each run.",
  ),
  trust: choice(trustSchema.options).optional().describe("The trust of its runs. Default: `operator`."),
  createdBy: filled
    .optional()
    .describe("Free text. The value `agent` lowers its trust to `participant`. Default: `operator`."),
  conversation: choice(SCHEDULE_CONVERSATIONS)
    .optional()
    .describe(
      "`event` starts each run with no history, `schedule` keeps one history for all runs, and `shared` uses the operator's. Default: `event`.",
    ),
  isolate: flag
    .optional()
    .describe(
      "Whether each conversation has a sandbox of its own. It cannot go with `shared`. Default: `true` for public trust.",
    ),
  replyTo: replyTo.optional(),
});
export type WrittenSchedule = z.output<typeof schedule>;

const repo = z
  .preprocess(
    (value) => (typeof value === "string" ? { repo: value } : value),
    section({
      repo: repoName.describe("owner/name on GitHub."),
      push: branchPatterns
        .optional()
        .describe(
          "The branches that the agent may push. With `[]` it pushes none, and opens no pull request. Default: `<agent>/*`.",
        ),
      trust: lowestTrust,
      issues: choice(["read", "write"])
        .optional()
        .describe("With `write`, the agent may also comment on issues and set labels. Default: `read`."),
      tokenEnv: ref
        .optional()
        .describe("The variable that holds a personal token, unless `app` is set. Default: `GITHUB_TOKEN`."),
      app: flag
        .optional()
        .describe(
          "Whether to use short-lived tokens of the GitHub App in `GITHUB_APP_ID` and `GITHUB_APP_KEY`. Default: `false`.",
        ),
      graphql: flag
        .optional()
        .describe(
          "Whether to allow GraphQL, which `gh` needs. With a personal token, the agent can then read all that the token can. Default: the same as `app`.",
        ),
      baseUrl: githubUrl
        .optional()
        .describe("The web address of a GitHub Enterprise Server, whose API is at `/api/v3`. Default: github.com."),
    }),
  )
  .meta({ alsoAccepts: ["string"] })
  .describe("The repository, as `owner/name`.");

const settings = {
  description: text
    .optional()
    .describe("What other agents are told about it. It is also the first text of its `soul.md`."),
  instructions: oneOrMany(text)
    .optional()
    .describe("Your standing orders, which go in its system prompt. The agent cannot edit them."),
  provider: providerName.optional().describe("In a config with no `models`, the provider of `model`."),
  model: word
    .optional()
    .describe(
      "The id of its model. If the agent itself names one, the console cannot change it. Default: the first in `models`.",
    ),
  fallback: words(word).optional().describe("The ids of the models to try, in order, when its own fails."),
  limitUsd: usdOrNone
    .optional()
    .describe("The most that it may spend in a UTC day, in US dollars, or `none` for no cap. Default: 10."),
  eventLimitUsd: usd({ allowZero: false })
    .optional()
    .describe(
      "The most that one event may spend, with its retries and children. Default: `limitUsd`, or a quarter of it for a public event.",
    ),
  grants: z
    .array(grant)
    .optional()
    .describe("The hosts to which it may send requests, and the credentials that go with them."),
  schedules: z.array(schedule).optional().describe("Times at which it is woken."),
  env: variables.optional().describe("A map of variables for its sandbox. It may hold no secret."),
  envFrom: envFrom
    .optional()
    .describe(
      "Secrets whose real values enter the sandbox, as a list of names or as `{ INSIDE: OUTSIDE }`. An isolated public conversation gets none. Prefer a grant's `injection`.",
    ),
  repos: oneOrMany(repo)
    .optional()
    .describe("The GitHub repositories that it works on. An entry may be just `owner/name`."),
  talksTo: words(word)
    .optional()
    .describe("The agents that it may message, apart from its own family. Setting it closes all the others to it."),
  memoryBytes: memoryBytes
    .optional()
    .describe("The memory of each of its sandboxes, such as `512m` or `4g`, in binary units. Default: `2g`."),
  nanoCpus: integer({ min: 10_000_000, hint: "One CPU is 1000000000." })
    .optional()
    .describe("The CPU time of each of its sandboxes. One CPU is 1000000000. Default: two CPUs."),
  cli: word
    .optional()
    .describe("The agent CLI that it runs: `pi`, `claude`, `codex`, `opencode`, or a name in `clis`. Default: `pi`."),
  home: word.optional().describe("Its home. Default: the only home, or the one called `default`."),
  host: labels
    .optional()
    .describe("The id of its host, or labels that its host must all have. Default: any host of its home."),
  pinned: flag.optional().describe("Whether its sandbox keeps running while it is idle. Default: `false`."),
  shadow: flag
    .optional()
    .describe("Whether its replies and writes are caught and listed instead of being sent. Default: `false`."),
  yolo: flag
    .optional()
    .describe(
      "`false` turns `yolo` off for this agent. `true` cannot overrule a top-level `false`. Default: the top-level value.",
    ),
  mcp: words(word).optional().describe("The ids of the MCP servers that it may use."),
  image: word.optional().describe("The Docker image of its sandboxes. Default: the top-level `image`."),
  tools: words(choice(TOOL_NAMES)).optional().describe("The tools that Roost gives it. Default: all."),
  providerTools: words(choice(PROVIDER_TOOLS))
    .optional()
    .describe("The tools that its model's provider may run for it, which no grant limits. Default: none."),
  concurrency: integer({ min: 1 })
    .optional()
    .describe("How many of its isolated conversations may work at once. Default: 4."),
  ...workspaceKeys,
  screen: ignored,
};

export const defaults = section(settings);
export type WrittenSettings = z.output<typeof defaults>;

export const agent = section({
  id: slug.describe("Its name, unique in this file: 1 to 63 lowercase letters, digits and dashes."),
  renamedFrom: slug
    .optional()
    .describe("Its earlier `id`. It takes over the events, schedules and files of that name."),
  ...settings,
});
export type WrittenAgent = z.output<typeof agent>;
