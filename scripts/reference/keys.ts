// The config reference, made from the descriptions in the loader's own schema. A key with none is an error.
import * as z from "zod";
import { configJsonSchema } from "../../core/config/json-schema.ts";
import { PROVIDERS } from "../../core/config/providers.ts";
import { code, table } from "./markdown.ts";

const nodeSchema = z.object({
  description: z.string().optional(),
  const: z.unknown().optional(),
  enum: z.array(z.string()).optional(),
  required: z.array(z.string()).optional(),
  get properties() {
    return z.record(z.string(), nodeSchema).optional();
  },
  get items() {
    return nodeSchema.optional();
  },
  get additionalProperties() {
    return z.union([z.boolean(), nodeSchema]).optional();
  },
  get oneOf() {
    return z.array(nodeSchema).optional();
  },
});
type Node = z.output<typeof nodeSchema>;

/** Their descriptions show their form, so they get no table of their own. */
const DESCRIBED_WHOLE = new Set(["defaults", "injection", "price", "git", "where"]);

const PROVIDER_TABLE = table(
  ["Provider", "`baseUrl`", "`keyEnv`", "`api`"],
  Object.entries(PROVIDERS).map(([name, { baseUrl, keyEnv, api }]) => [name, baseUrl, keyEnv, api].map(code)),
);

/** What follows a section's table. */
const NOTES: Record<string, string> = {
  models: `${PROVIDER_TABLE}\n\n[Models](models.md) says how limits are looked up, and [Metering](metering.md#prices) how prices are.`,
  search: "See [web search](models.md#search).",
  mcp: "See [MCP servers](models.md#mcp).",
  email: "See [Email](email.md).",
  notify: "See [notices](../operations/monitoring.md#notices).",
  agents:
    "See [Agents](agents.md), [Workspaces](workspaces.md), and [how an agent's keys combine with `defaults`](files.md#defaults).",
  "agents.grants": "See [Grants](../concepts/grants.md), and [which grant decides](proxy.md#which-grant-decides).",
  "agents.schedules": "See [Schedules](schedules.md).",
  "agents.repos": "See [what an agent may do on GitHub](github.md#what-an-agent-may-do).",
  hooks: "See [Hooks](hooks.md).",
  homes: "See [Homes and hosts](../concepts/homes-and-hosts.md).",
  hosts: "See [Adding and running hosts](../operations/hosts.md).",
  clis: "See [Agent CLIs](clis.md#your-own-entries).",
};

const INTRO = `# Config keys

<!-- \`npm run docs\` writes this page from the descriptions in core/config/schema. Edit those. -->

This page lists every key of \`config.yaml\`. [config.yaml and .env](files.md) has a first example and the rules of the format.`;

/** The maps that a key holds: itself, the entries of its list or its map, or each of their kinds. */
function mapsIn(node: Node): Node[] {
  if (node.properties) return [node];
  const entry = typeof node.additionalProperties === "object" ? node.additionalProperties : node.items;
  return (node.oneOf ?? (entry ? [entry] : [])).flatMap(mapsIn);
}

function describe(path: string, node: Node, required: boolean): [byDefault: string, meaning: string] {
  if (typeof node.const === "string") return ["required", `Always ${code(node.const)}.`];
  if (!node.description) throw new Error(`${path} has no description. Add .describe() to it in core/config/schema.`);
  const [meaning = "", byDefault = required ? "required" : ""] = node.description.split(/ ?Default: /);
  const choices = node.enum ?? node.items?.enum ?? [];
  const listed = choices.every((choice) => node.description?.includes(code(choice)));
  const values = listed ? "" : ` ${node.enum ? "One" : "Any"} of ${choices.map(code).join(", ")}.`;
  return [byDefault.replace(/\.$/, ""), meaning + values];
}

export function keysPage(): string {
  const top = nodeSchema.parse(configJsonSchema());
  /** By a map's keys, so that one which stands in several places is shown once. */
  const titles = new Map<string, string>();
  const identity = (map: Node): string => JSON.stringify(map.properties);
  const link = (text: string, title: string): string =>
    `[${text}](#${title.toLowerCase().replace(/[.()]/g, "").replaceAll(" ", "-")})`;

  function sections(map: Node, path: string[], title: string): string[] {
    const below: (() => string[])[] = [];
    const keys = Object.entries(map.properties ?? {});
    const repeated = keys.filter(
      ([key, node]) => path.length > 0 && JSON.stringify(node) === JSON.stringify(top.properties?.[key]),
    );
    const own = keys.filter((entry) => !repeated.includes(entry));
    const rows = own.map(([key, node]) => {
      const inner = [...path, key];
      const maps = DESCRIBED_WHOLE.has(key) ? [] : mapsIn(node);
      const linked = maps.map((each) => {
        const known = titles.get(identity(each));
        if (known) return known;
        const made = inner.join(".") + (maps.length > 1 ? ` (${each.properties?.kind?.const})` : "");
        titles.set(identity(each), made);
        below.push(() => sections(each, inner, made));
        return made;
      });
      const name = linked[0] ? link(code(key), linked[0]) : code(key);
      return [name, ...describe(inner.join("."), node, map.required?.includes(key) ?? false)];
    });
    if (repeated.length > 0) rows.push([repeated.map(([key]) => code(key)).join(", "), "", "As at the top level."]);
    const heading = `${path.length > 1 ? "###" : "##"} ${title}`;
    const note = NOTES[title];
    return [
      heading,
      table(["Key", "Default", "Meaning"], rows),
      ...(note ? [note] : []),
      ...below.flatMap((make) => make()),
    ];
  }

  return `${[INTRO, ...sections(top, [], "Top level")].join("\n\n")}\n`;
}
