// Where an event's files lie in a sandbox. A sender's name for a file never decides more than its last segment.
import { SANDBOX_PATHS } from "../protocol/sandbox.ts";
import { createUniqueNames } from "../unique-names.ts";

const STEM_BYTES = 150;
const EXTENSION = /\.[a-z0-9]{1,12}$/i;

/** Names that are safe in a path and in a shell, and differ from each other. */
export function safeNames(names: string[]): string[] {
  const unique = createUniqueNames({ maxStemBytes: STEM_BYTES });
  return names.map((name) => {
    const last = name.normalize("NFC").split(/[/\\]/).at(-1) ?? "";
    const clean = last.replace(/[^\p{L}\p{N}._-]+/gu, "_").replace(/^[._-]+/, "");
    const extension = EXTENSION.exec(clean)?.[0] ?? "";
    return unique(clean.slice(0, clean.length - extension.length) || "file", extension);
  });
}

export function eventFilePath(eventId: string, safeName: string): string {
  return `${SANDBOX_PATHS.events}/${eventId}/${safeName}`;
}
