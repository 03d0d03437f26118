import type { Command } from "commander";
import { api } from "../../core/api/index.ts";
import type { OutboxView } from "../../core/api/outbox.ts";
import { fromHomes, inAnyHome } from "../cli/any-home.ts";
import { connect } from "../cli/connection.ts";
import { type HomeOption, homeOption, type JsonOption, jsonOption, wholeNumber } from "../cli/options.ts";
import { clock, oneLine, print, table } from "../cli/output.ts";

export function outboxTable(messages: OutboxView[], empty: string): string {
  return table(
    messages,
    {
      MESSAGE: (message) => message.id,
      TIME: (message) => clock(message.createdAt),
      KIND: (message) => message.kind,
      AGENT: (message) => message.agentId ?? "",
      TO: (message) => oneLine(message.to ?? "", 40),
      SUBJECT: (message) => oneLine(message.subject ?? "", 40),
      STATE: (message) => message.state,
      TRIES: (message) => String(message.attempts),
      "": (message) => oneLine(message.error ?? "", 120),
    },
    empty,
  );
}

export function outbox(program: Command): void {
  const group = program.command("outbox").description("see the replies and notices that went out, or failed to");
  group
    .command("ls", { isDefault: true })
    .description("list replies and notices, newest first")
    .option("--failed", "only those that were given up")
    .option("--limit <n>", "how many from each home", wholeNumber(1), 20)
    .addOption(homeOption())
    .addOption(jsonOption())
    .action(async (options: HomeOption & JsonOption & { failed?: boolean; limit: number }) => {
      const client = connect();
      const messages = await fromHomes(client, options, ({ home }) =>
        client.all(api.listOutbox, { home, state: options.failed ? "failed" : undefined }, options.limit),
      );
      print(options, messages, (rows) =>
        outboxTable(rows, options.failed ? "None has failed." : "Nothing has gone out."),
      );
    });
  group
    .command("retry")
    .description("send a reply or a notice now, even if Roost has given up on it")
    .argument("<message>")
    .addOption(homeOption())
    .addOption(jsonOption())
    .action(async (message: string, options: HomeOption & JsonOption) => {
      const client = connect();
      const retried = await inAnyHome(client, options, (home) => client.call(api.retryOutbox, { home, message }));
      print(options, retried, ({ id }) => `${id} is being sent again. \`roost outbox\` shows how it goes.`);
    });
  group
    .command("dismiss")
    .description("stop trying to send a reply or a notice")
    .argument("<message>")
    .addOption(homeOption())
    .addOption(jsonOption())
    .action(async (message: string, options: HomeOption & JsonOption) => {
      const client = connect();
      const ended = await inAnyHome(client, options, (home) => client.call(api.dismissOutbox, { home, message }));
      print(options, ended, ({ id }) => `${id} will not be sent, unless you run \`roost outbox retry ${id}\`.`);
    });
}
