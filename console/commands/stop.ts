import type { Command } from "commander";
import { api } from "../../core/api/index.ts";
import { count } from "../../core/words.ts";
import { connect, homesOf, locate } from "../cli/connection.ts";
import { UsageError } from "../cli/errors.ts";
import { type HomeOption, homeOption, type JsonOption, jsonOption } from "../cli/options.ts";
import { print } from "../cli/output.ts";

type PauseOptions = HomeOption & JsonOption & { all?: boolean };

export function stop(program: Command): void {
  program
    .command("stop")
    .description("end what an agent is doing, and do not try it again")
    .argument("<agent>")
    .option("--queued", "also drop every event that is waiting for it")
    .addOption(homeOption())
    .addOption(jsonOption())
    .action(async (agent: string, options: HomeOption & JsonOption & { queued?: boolean }) => {
      const client = connect();
      const where = await locate(client, agent, options);
      print(options, await client.call(api.stopAgent, { ...where, queued: options.queued }), ({ turns, events }) =>
        turns + events === 0
          ? `${agent} was not working.`
          : `Stopped ${count(turns, "turn")} and ${count(events, "waiting event")}. \`roost replay EVENT\` runs one again.`,
      );
    });
}

async function setPaused(verb: "pause" | "resume", agent: string | undefined, options: PauseOptions): Promise<void> {
  if (agent === undefined ? !options.all && !options.home : options.all)
    throw new UsageError("name one agent, a home with --home, or every home with --all.");
  const client = connect();
  const targets =
    agent === undefined
      ? (await homesOf(client, options)).map((home) => ({ home }))
      : [await locate(client, agent, options)];
  const results = await Promise.all(targets.map((target) => client.call(api[verb], target)));
  const homes = targets.map(({ home }) => home);
  const name = agent ?? `Home ${homes.join(", ")}`;
  const result = { agent, homes, paused: verb === "pause", changed: results.some(({ changed }) => changed) };
  print(options, result, ({ paused }) =>
    paused
      ? `${name} is paused, and its events keep queueing. A turn under way runs on: \`roost stop\` ends it.`
      : `${name} is taking turns.`,
  );
}

function pauseCommand(verb: "pause" | "resume", description: string): (program: Command) => void {
  return (program) => {
    program
      .command(verb)
      .description(description)
      .argument("[agent]")
      .option("--all", "every home, or the one that --home names")
      .addOption(homeOption())
      .addOption(jsonOption())
      .action((agent: string | undefined, options: PauseOptions) => setPaused(verb, agent, options));
  };
}

export const pause = pauseCommand("pause", "hold back an agent's or a home's new turns. Events still queue");
export const resume = pauseCommand(
  "resume",
  "let an agent work again after a pause, or after it has reached its limit of turns an hour",
);
