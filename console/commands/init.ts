import { type Command, Option } from "commander";
import { examples } from "../cli/help.ts";
import { configOption, jsonOption } from "../cli/options.ts";
import { TEMPLATES } from "../plane/templates/index.ts";

export function init(program: Command): void {
  program
    .command("init")
    .description("write a first config, asking a few questions if there is a terminal")
    .addOption(configOption())
    .addOption(
      new Option("--template <name>", "the job that it is for").choices(Object.keys(TEMPLATES)).default("hello"),
    )
    .option("--provider <name>", "the model's provider (default: one whose key is set, else a script that is no AI)")
    .option("--model <name>", "the provider's own name for the model")
    .option("--agent <id>", "the first agent's name (default: the template's)")
    .option("--limit <usd>", "its daily cap in US dollars (default: the template's)")
    .option("--hosts <list>", "hostnames of the sites that it may read, with commas between them")
    .option("-y, --yes", "ask nothing")
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples(Object.entries(TEMPLATES).map(([name, { summary }]) => [`roost init --template ${name}`, summary])),
    )
    .action(async (options) => (await import("../review/init.ts")).runInit(options));
}
