// Each `roost …` that a user is shown goes through the real parser, with the actions taken out.
import { expect, test } from "vitest";
import { createProgram, withDefaultCommand } from "../../console/program.ts";
import { find, PAGES, read, tokensOf } from "./pages.ts";

const PLACEHOLDER = /^[A-Z][A-Z_]*$|…/;
/** Prose may name a command and leave out what it needs. */
const UNFINISHED = /\.(missingArgument|missingMandatoryOptionValue|optionMissingArgument|help)$/;

function disarmed(write: (text: string) => void = () => {}) {
  const disarm = (command) => {
    command.configureOutput({ writeOut: write, writeErr: write });
    if (command._actionHandler) command.action(() => {});
    for (const slot of [...command.options, ...command.registeredArguments]) {
      const check = slot.parseArg;
      if (check) slot.parseArg = (text, before) => (PLACEHOLDER.test(text) ? before : check.call(slot, text, before));
    }
    command.commands.forEach(disarm);
    return command;
  };
  return disarm(createProgram());
}

const PROGRAM = disarmed();

/** Up to a comment, a pipe or a redirection, without quotes and without the brackets of what is optional. */
function wordsOf(line: string): string[] {
  const words = line.match(/(?:'[^']*'|"[^"]*"|[^\s'"])+/g) ?? [];
  const end = words.findIndex((word) => /^[#|<>&]/.test(word));
  return words
    .slice(0, end < 0 ? undefined : end)
    .filter((word) => word !== "…")
    .map((word) => word.replace(/^['"[]|['"\]]$/g, ""));
}

function problemOf(line: string, { whole }: { whole: boolean }): string[] {
  try {
    PROGRAM.parse(withDefaultCommand(wordsOf(line)), { from: "user" });
    return [];
  } catch ({ code, exitCode, message }) {
    return exitCode === 0 || (!whole && UNFINISHED.test(code)) ? [] : [`roost ${line}: ${message}`];
  }
}

const commandsIn = (text: string): string[] =>
  Array.from(text.matchAll(/(?:^|[\s(])roost (?:-- )?(.*?)(?:\)"(?:\s.*)?)?$/gm), ([, line]) => line);
const runnable = (lines: string[]) => lines.flatMap(commandsIn).flatMap((line) => problemOf(line, { whole: true }));
const mentioned = (spans: string[]) =>
  spans
    .filter((span) => !/roost (-- )?(COMMAND|ARGS)/.test(span))
    .flatMap(commandsIn)
    .flatMap((line) => problemOf(line, { whole: false }));

test.each(PAGES)("the commands in %s parse", (page) => {
  const lines = tokensOf(page, "code").flatMap(({ lang, text }) => {
    if (lang === "console") return text.match(/^\$ .*/gm) ?? [];
    return ["sh", "yaml"].includes(lang) ? text.replaceAll("\\\n", " ").replace(/^alias .*/m, "") : [];
  });
  expect([...runnable(lines), ...mentioned(tokensOf(page, "codespan").map(({ text }) => text))]).toEqual([]);
});

test.each(find("deploy/examples/*"))("the commands in the comments of %s parse", (path) => {
  const text = read(path);
  const spans = Array.from(text.matchAll(/`(.*?)`/g), ([, span]) => span);
  expect([...runnable(text.match(/^# +roost .*/gm) ?? []), ...mentioned(spans)]).toEqual([]);
});

test("the examples in --help parse", () => {
  let help = "";
  const show = (command) => {
    command.outputHelp();
    command.commands.forEach(show);
  };
  show(disarmed((text) => (help += text)));
  const lines = help.match(/^ {2}roost .*/gm);
  expect(lines.length).toBeGreaterThan(20);
  expect(runnable(lines)).toEqual([]);
});

test("a wrong command, flag, value or count of arguments is found out", () => {
  const wrong = ["roost wkae scout hi", "roost logs --folow", "roost limit scout lots", "$ roost wake scout"];
  expect(runnable(wrong)).toHaveLength(4);
  expect(mentioned(wrong)).toHaveLength(3);
});
