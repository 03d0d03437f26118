// The manual, as Markdown tokens.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { marked, type Token } from "marked";
import { ROOT } from "../../scripts/checkout.ts";

export const read = (path: string): string => readFileSync(join(ROOT, path), "utf8");
export const find = (...patterns: string[]): string[] => globSync(patterns, { cwd: ROOT }).sort();

export const PAGES = find("*.md", "docs/**/*.md");

const lexed = new Map<string, Token[]>();

export function tokensOf(page: string, type: string) {
  if (!lexed.has(page)) lexed.set(page, marked.lexer(read(page)));
  const found: Token[] = [];
  marked.walkTokens(lexed.get(page), (token) => {
    if (token.type === type) found.push(token);
  });
  return found;
}
