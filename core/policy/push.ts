// Which refs a grant's `push` patterns cover.
import type { Trust } from "./trust.ts";

/** What git itself would refuse in a ref's name, and a server might tidy into another. */
const MALFORMED = /\.\.|\/\/|\/\.|@\{|[\p{Cc} ~^:?*[\\]|[/.]$/u;

/** As the GitHub channel names the work on an issue or a pull request. */
const TOPIC_NAME = /^(?:issue|pr)-\d+(?:-guests)?/;

/** `*` stands for any run of characters, slashes included. */
function matches(pattern: string, name: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return name === first;
  if (!name.startsWith(first)) return false;
  let at = first.length;
  for (const part of middle) {
    const found = name.indexOf(part, at);
    if (found === -1) return false;
    at = found + part.length;
  }
  return name.length - last.length >= at && name.endsWith(last);
}

/** A pattern names branches, unless it starts with `refs/`. */
export function mayPush(patterns: readonly string[], ref: string): boolean {
  if (MALFORMED.test(ref)) return false;
  return patterns.some((pattern) => matches(pattern.startsWith("refs/") ? pattern : `refs/heads/${pattern}`, ref));
}

/** The patterns to which public work on an issue is confined, in a repository where it may push its `branch`. */
export function ownBranches(
  patterns: readonly string[],
  { trust, branch }: { trust: Trust; branch?: string },
): string[] | undefined {
  const isConfined = trust === "public" && branch !== undefined && mayPush(patterns, `refs/heads/${branch}`);
  return isConfined ? [branch, `${branch}-*`] : undefined;
}

/** A branch that the patterns cover, with `name` in it if one of them leaves room. */
export function branchFor(patterns: readonly string[], name: string): string | undefined {
  return patterns
    .filter((pattern) => !pattern.startsWith("refs/"))
    .toSorted((a, b) => Number(b.includes("*")) - Number(a.includes("*")))
    .map((pattern) => pattern.replace(/\*+/g, name))
    .find((branch) => mayPush(patterns, `refs/heads/${branch}`));
}

/** Whether `branchFor` may give this ref to the work on some issue or pull request, which then checks it out. */
export function isKeptForTopic(patterns: readonly string[], ref: string): boolean {
  return patterns.some((pattern) => {
    const name = TOPIC_NAME.exec(ref.slice(`refs/heads/${pattern}`.indexOf("*")))?.[0];
    return name !== undefined && ref === `refs/heads/${branchFor(patterns, name)}`;
  });
}
