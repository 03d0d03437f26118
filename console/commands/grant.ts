import type { Command } from "commander";
import { api } from "../../core/api/index.ts";
import { connect, locate, oneHome } from "../cli/connection.ts";
import { UsageError } from "../cli/errors.ts";
import { type HomeOption, homeOption, type JsonOption, jsonOption } from "../cli/options.ts";
import { print } from "../cli/output.ts";
import { quote } from "../cli/quote.ts";

export function grant(program: Command): void {
  program
    .command("grant")
    .description("let an agent reach a site, with no credential")
    .argument("<agent>", "an agent, or '*' for every agent of the home")
    .argument("<url>", "a host, *.domain, or a URL, whose path becomes the prefix")
    .option("--methods <list>", "the methods to allow, such as GET,POST (default: all)")
    .option("--ask", "have a person approve each request")
    .addOption(homeOption())
    .addOption(jsonOption())
    .action(
      async (agent: string, host: string, options: HomeOption & JsonOption & { methods?: string; ask?: boolean }) => {
        if (agent.trim() === "") throw new UsageError("name an agent, or '*' for every agent.");
        const client = connect();
        const home = agent === "*" ? await oneHome(client, options) : (await locate(client, agent, options)).home;
        const values = {
          host,
          agents: agent === "*" ? "" : agent,
          methods: options.methods ?? "",
          effect: options.ask ? "ask" : "",
        };
        const added = await client.call(api.addConfigRow, { home, kind: "grant", values });
        print(
          options,
          added,
          ({ id, outcome = "Granted." }) => `${outcome} To undo it: roost config rm grant ${quote(id)}`,
        );
      },
    );
}
