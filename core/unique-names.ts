import { bytesOf } from "./bytes.ts";

/** Names the files of one folder. A long stem is cut between letters, and a name that is taken, in any case, is numbered. */
export function createUniqueNames(options: {
  maxStemBytes: number;
  reserved?: string[];
}): (stem: string, extension: string) => string {
  const taken = new Set(options.reserved);
  return (whole, extension) => {
    const stem = new TextDecoder().decode(bytesOf(whole).subarray(0, options.maxStemBytes), { stream: true });
    let name = stem + extension;
    for (let copy = 2; taken.has(name.toLowerCase()); copy++) name = `${stem}-${copy}${extension}`;
    taken.add(name.toLowerCase());
    return name;
  };
}
