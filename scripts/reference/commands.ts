// The command reference, made from the same commands that print `--help`.
import { type Argument, type Command, Help, type Option } from "commander";
import { createProgram } from "../../console/program.ts";
import { SLASH_COMMANDS } from "../../console/shared/slash-commands.ts";
import { code, table } from "./markdown.ts";

/** So many commands take these that the page explains them once. */
const SHARED = /^--(json|home|config|limit <n>)/;

const INTRO = `# Commands

<!-- \`npm run docs\` writes this page from the help text in console/commands. Edit that. -->

This page lists every command. \`roost COMMAND --help\` prints the same, with examples. A command talks to the plane at
\`ROOST_URL\` with \`ROOST_TOKEN\`, or else to the one that \`roost up\`, \`roost deploy\` or \`roost login\` saved last.

Four options are left out below, because most commands that could use them take them:

- \`--json\` prints one JSON value, which is \`{error}\` on failure.
- \`--home ID\` chooses a [home](../concepts/homes-and-hosts.md), if the plane has several.
- \`--config FILE\` names the config, in place of \`deploy/config.yaml\`.
- \`--limit N\` says how many rows a list has. Its default is in the command's help.`;

const help = new Help();
const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
const subcommandsOf = (command: Command): Command[] =>
  help.visibleCommands(command).filter((each) => each.name() !== "help");

function termOf(argument: Argument): string {
  const name = argument.name().toUpperCase() + (argument.variadic ? "…" : "");
  return argument.required ? name : `[${name}]`;
}

/** Each command's options so far, by its name. */
type Listed = Map<string, Option[]>;

const lineOf = (option: Option): string => `- ${code(option.flags)}: ${help.optionDescription(option)}`;

/** Options that an earlier command has too are only named, if there are several. */
function optionLines(options: Option[], listed: Listed): string[] {
  for (const [other, theirs] of listed) {
    const same = options.filter((option) => theirs.map(lineOf).includes(lineOf(option)));
    if (same.length < 3) continue;
    const names = same.map(({ long = "" }) => code(long)).join(", ");
    return [`- ${names}: as for ${code(other)}`, ...options.filter((option) => !same.includes(option)).map(lineOf)];
  }
  return options.map(lineOf);
}

function entries(command: Command, above: string[], listed: Listed): string[] {
  const path = [...above, command.name()];
  const options = command.options.filter(({ hidden, flags }) => !hidden && !SHARED.test(flags));
  const details = [
    ...command.registeredArguments.flatMap((argument) => {
      const meaning = help.argumentDescription(argument);
      return meaning ? `- ${code(termOf(argument))}: ${meaning}` : [];
    }),
    ...optionLines(options, listed),
  ];
  listed.set(path.join(" "), options);
  const below = subcommandsOf(command).flatMap((each) => entries(each, path, listed));
  // A word that only groups other commands takes no option, not even --json.
  if (below.length > 0 && command.options.length === 0) return below;
  return [
    `### ${[...path, ...command.registeredArguments.map(termOf)].join(" ")}`,
    `${capital(command.description())}.`,
    ...(details.length > 0 ? [details.join("\n")] : []),
    ...below,
  ];
}

function slashCommands(): string[] {
  const rows = SLASH_COMMANDS.map(({ name, args, summary, role, subcommand }) => [
    code(args ? `/${name} ${args}` : `/${name}`),
    capital(summary),
    role,
    subcommand ? code(`roost ${subcommand}`) : "",
  ]);
  return [
    "## Slash commands",
    'Type these in the terminal console, the web console or `roost chat`. "It" is the agent on screen.',
    table(["Command", "Effect", "Least role", "From a script"], rows),
  ];
}

export function commandsPage(): string {
  const commands = subcommandsOf(createProgram());
  const listed: Listed = new Map();
  const groups = [...new Set(commands.map((command) => command.helpGroup()))].flatMap((group) => [
    `## ${group.replace(/:$/, "")}`,
    ...commands
      .filter((command) => command.helpGroup() === group)
      .flatMap((command) => entries(command, ["roost"], listed)),
  ]);
  return `${[INTRO, ...groups, ...slashCommands()].join("\n\n")}\n`;
}
