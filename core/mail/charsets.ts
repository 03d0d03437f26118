// What real mail does with charsets that a MIME parser does not undo.
import { bytesOfBinary, decodeStrictly, fromBase64 } from "../bytes.ts";
import { binaryOf } from "./source.ts";

const SNIFF_BYTES = 32 * 1024;
const ESCAPE = "\u001b";

export function firstCharset(raw: Uint8Array): string | undefined {
  return /\bcharset\s{0,4}=\s{0,4}["']?([\w.:-]+)/i.exec(binaryOf(raw.subarray(0, SNIFF_BYTES)))?.[1]?.toLowerCase();
}

/** A field that holds raw bytes, and not UTF-8, is most likely in the charset of the body. */
export function decodeRawField(head: string, name: string, charset: string | undefined): string | undefined {
  const value = new RegExp(`^${name}:(.*(?:\\r?\\n[ \\t].*)*)`, "im").exec(head)?.[1];
  if (!value || !charset || charset.startsWith("utf")) return undefined;
  const bytes = bytesOfBinary(value.replace(/\r?\n/g, ""));
  return decodeStrictly(bytes, "utf-8") === undefined ? decodeStrictly(bytes, charset)?.trim() : undefined;
}

/** UTF-8 under the label of ASCII or Latin-1 comes out as "cafÃ©". Real Latin-1 is next to never valid UTF-8. */
export function undoMislabelling(text: string): string {
  if (!/[\xc2-\xf4]/.test(text)) return text;
  const table = new TextDecoder("windows-1252").decode(Uint8Array.from({ length: 256 }, (_, byte) => byte));
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    const byte = code < 0x80 ? code : table.indexOf(text.charAt(at));
    if (byte < 0) return text;
    bytes[at] = byte;
  }
  return decodeStrictly(bytes, "utf-8") ?? text;
}

/** ISO-2022-JP often comes with no label, or a wrong one, and its escapes give it away. */
export function decodeEscapes(text: string): string {
  if (!text.includes(`${ESCAPE}$B`) && !text.includes(`${ESCAPE}$@`)) return text;
  const decoder = new TextDecoder("iso-2022-jp");
  return text.replace(/^.+$/gm, (line) => (line.includes(ESCAPE) ? decoder.decode(bytesOfBinary(line)) : line));
}

/** RFC 2152, which Exchange still uses for its reports, and which TextDecoder lacks. */
export function decodeUtf7(text: string): string {
  return text.replace(/\+([A-Za-z\d+/]*)-?/g, (run, digits: string) => {
    if (digits === "") return "+";
    if (digits.length % 4 === 1) return run;
    return decodeStrictly(fromBase64(digits), "utf-16be") ?? run;
  });
}
