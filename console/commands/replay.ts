import type { Command } from "commander";
import { api } from "../../core/api/index.ts";
import { plainError } from "../../core/gist.ts";
import { fromHomes, inAnyHome } from "../cli/any-home.ts";
import { agrees } from "../cli/ask.ts";
import { printAnswer } from "../cli/await-answer.ts";
import { connect } from "../cli/connection.ts";
import { type HomeOption, homeOption, type JsonOption, jsonOption, wholeNumber } from "../cli/options.ts";
import { clock, oneLine, print, table } from "../cli/output.ts";
import { replayWarning } from "../shared/events.ts";

type Options = HomeOption & JsonOption;

export function replay(program: Command): void {
  program
    .command("replay")
    .description("retry a failed event. For one that has ended otherwise, run a copy, which sends a second reply")
    .argument("<event>")
    .option("--wait", "wait, and print the answer")
    .option("-y, --yes", "at a terminal, do not ask first")
    .addOption(homeOption())
    .addOption(jsonOption())
    .action(async (event: string, options: Options & { wait?: boolean; yes?: boolean }) => {
      const client = connect();
      const queued = await inAnyHome(client, options, async (home) => {
        if (process.stdin.isTTY && !options.yes && !options.json) {
          const warning = replayWarning(await client.call(api.getEvent, { home, event }));
          if (!(await agrees(`${warning} Go on?`))) throw new Error("nothing was replayed.");
        }
        return { home, ...(await client.call(api.replayEvent, { home, event })) };
      });
      if (options.wait) await printAnswer(client, queued, options);
      else print(options, queued, ({ eventId }) => eventId);
    });
}

async function list(agent: string | undefined, options: Options & { limit: number }): Promise<void> {
  const client = connect();
  const dead = await fromHomes(client, { ...options, agent }, (where) =>
    client.all(api.listDeadLetters, where, options.limit),
  );
  print(options, dead, (rows) =>
    table(
      rows,
      {
        EVENT: (event) => event.id,
        TIME: (event) => clock(event.createdAt),
        AGENT: (event) => event.agentId,
        SOURCE: (event) => event.source,
        ABOUT: (event) => oneLine(event.about, 50),
        WHY: (event) => oneLine(plainError(event.error ?? ""), 120),
      },
      "There are no dead letters.",
    ),
  );
}

async function retry(agent: string | undefined, options: Options): Promise<void> {
  const client = connect();
  const batches = await fromHomes(client, { ...options, agent }, async (where) => {
    const done = [await client.call(api.retryDeadLetters, where)];
    while (done.at(-1)?.more) done.push(await client.call(api.retryDeadLetters, where));
    return done;
  });
  const retried = batches.reduce((sum, batch) => sum + batch.retried, 0);
  print(options, { retried }, () => (retried > 0 ? `Queued again: ${retried}.` : "There are no dead letters."));
}

async function dismiss(event: string, options: Options): Promise<void> {
  const client = connect();
  const ended = await inAnyHome(client, options, (home) => client.call(api.dismissEvent, { home, event }));
  print(options, ended, ({ id, state }) => `${id} is ${state}.`);
}

export function deadLetters(program: Command): void {
  const group = program
    .command("dead")
    .description("list, retry or dismiss dead letters, which are events that failed for good");
  const commands = [
    group
      .command("ls", { isDefault: true })
      .description("list dead letters, which are events that failed for good, newest first")
      .argument("[agent]")
      .option("--limit <n>", "how many from each home", wholeNumber(1), 50)
      .action(list),
    group
      .command("retry")
      .description("run every dead letter again, or those of one agent")
      .argument("[agent]")
      .action(retry),
    group
      .command("dismiss")
      .description("give up a dead letter, or an event that is waiting")
      .argument("<event>")
      .action(dismiss),
  ];
  for (const command of commands) command.addOption(homeOption()).addOption(jsonOption());
}
