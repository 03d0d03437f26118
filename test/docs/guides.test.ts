// test/e2e/guides.test.ts runs every code block of the guides that it opens. These checks leave no command outside that.
import { basename } from "node:path";
import { describe, expect, test } from "vitest";
import { find, read, tokensOf } from "./pages.ts";

describe.each(find("docs/guides/*.md"))("%s", (page) => {
  const blocks = tokensOf(page, "code");

  test("is followed end to end", () => {
    expect(read("test/e2e/guides.test.ts")).toContain(`open("${basename(page)}"`);
  });

  test("has only blocks that can be followed", () => {
    expect(blocks.map(({ lang }) => lang).filter((lang) => !["sh", "dotenv", "yaml"].includes(lang))).toEqual([]);
  });

  test("names in its prose only commands that its blocks run", () => {
    const run = blocks.flatMap(({ lang, text }) => (lang === "sh" ? text.split("\n") : []));
    const named = tokensOf(page, "codespan").flatMap(({ text }) => (text.startsWith("roost ") ? [text] : []));
    expect(named.filter((command) => !run.some((line) => line.startsWith(command)))).toEqual([]);
  });
});
