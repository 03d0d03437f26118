// A message's bytes, before any parser sees them.
import { bytesOf, bytesOfBinary, concatBytes } from "../bytes.ts";

const MAX_HEAD_BYTES = 256 * 1024;
const FIELD = /^[!-9;-~]+[ \t]*:/;
const FOLD = /^[ \t]/;

/** One character for each byte. */
export function binaryOf(bytes: Uint8Array): string {
  let text = "";
  for (let at = 0; at < bytes.length; at += 8192) text += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return text;
}

/** Undoes what saving adds: UTF-16, a byte order mark, CR line ends, and an mbox's or Apple Mail's first line. */
export function fromSavedFile(file: Uint8Array): Uint8Array {
  const [first, second] = file;
  const littleEndian = (first === 0xff && second === 0xfe) || (first !== 0 && second === 0);
  const bigEndian = (first === 0xfe && second === 0xff) || (first === 0 && second !== 0);
  let bytes = file;
  if (littleEndian || bigEndian) bytes = bytesOf(new TextDecoder(bigEndian ? "utf-16be" : "utf-16le").decode(file));
  if (!bytes.subarray(0, 2048).includes(0x0a)) bytes = bytes.map((byte) => (byte === 0x0d ? 0x0a : byte));
  const [lead = "", length] =
    /^(?:\xef\xbb\xbf)*\s*(?:>?From (?! *:).*\r*\n|(\d+) *\r?\n)?/.exec(binaryOf(bytes.subarray(0, 2048))) ?? [];
  return bytes.subarray(lead.length, length ? lead.length + Number(length) : undefined);
}

export interface Head {
  /** Up to the first empty line, one character for each byte. */
  text: string;
  /** Every line is a field or a fold, so that all parsers agree on where the body starts. */
  wellFormed: boolean;
}

export function headOf(raw: Uint8Array): Head {
  const start = binaryOf(raw.subarray(0, MAX_HEAD_BYTES));
  const end = start.search(/\n\r?\n/);
  const text = end < 0 ? start.replace(/\n$/, "") : start.slice(0, end);
  const whole = end >= 0 || raw.length <= MAX_HEAD_BYTES;
  return { text, wellFormed: whole && text.split("\n").every((line) => FIELD.test(line) || FOLD.test(line)) };
}

/** Folds the lines that a careless server wrapped without an indent, which would hide the fields after them. */
export function mendHead(raw: Uint8Array, head: Head): Uint8Array {
  if (head.wellFormed) return raw;
  const lines = head.text.split("\n");
  const lastField = lines.findLastIndex((line) =>
    /^(?:from|to|subject|date|content-[a-z-]+|[a-z]+-[a-z-]+):/i.test(line),
  );
  const firstField = lines.findIndex((line) => FIELD.test(line));
  if (lastField < 0) return raw;
  const mended = lines.map((line, at) => (at < lastField && !FIELD.test(line) && !FOLD.test(line) ? ` ${line}` : line));
  return concatBytes(bytesOfBinary(mended.slice(firstField).join("\n")), raw.subarray(head.text.length));
}
