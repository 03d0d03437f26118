// A tool call as a person is shown it: every argument, whole and as the tool will get it.
import * as z from "zod";
import { type CliQuestion, MAX_TITLE_CHARS } from "../../../core/protocol/ask.ts";
import { clip } from "../clip.ts";

/** The arguments that say most in one line, in any CLI's spelling. */
const HEADLINES = ["command", "path", "file_path", "filePath", "filepath", "url"];

export function questionOf(tool: string, input: unknown): CliQuestion {
  const fields = z.record(z.string(), z.unknown()).catch({ input }).parse(input);
  const headline = HEADLINES.map((name) => fields[name]).find((value) => typeof value === "string");
  const details = Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([label, value]) => ({ label, value: typeof value === "string" ? value : JSON.stringify(value, null, 2) }));
  return { title: clip(headline === undefined ? tool : `${tool}: ${headline}`, MAX_TITLE_CHARS), details };
}
