// A sender chooses an attachment's name. What reaches a sandbox is one harmless path segment, unique in its mail.
import { createUniqueNames } from "../unique-names.ts";

/** The mail's whole text, beside its attachments. */
export const FULL_TEXT_FILE = "message.txt";

const MAX_STEM_BYTES = 100;
const EXTENSIONS: Record<string, string> = {
  "message/rfc822": "eml",
  "message/delivery-status": "txt",
  "message/feedback-report": "txt",
  "text/rfc822-headers": "txt",
  "text/plain": "txt",
  "text/calendar": "ics",
  "image/jpeg": "jpg",
};

function extensionOf(type: string): string {
  return (Object.hasOwn(EXTENSIONS, type) ? EXTENSIONS[type] : /\/([a-z\d]{2,4})$/.exec(type)?.[1]) ?? "bin";
}

/** Returns a function that names each attachment of one mail. */
export function createNamer(): (filename: string | null, type: string) => string {
  const unique = createUniqueNames({ maxStemBytes: MAX_STEM_BYTES, reserved: [FULL_TEXT_FILE] });
  return (filename, type) => {
    const cleaned = (filename?.split(/[/\\]/).at(-1) ?? "")
      .slice(-255)
      .normalize("NFC")
      .replace(/[^\p{L}\p{M}\p{N} ._+,=@()-]+/gu, "_")
      .replace(/^[ ._-]+|[ .]+$/g, "");
    const [, base = "", extension = ""] =
      /^(.*?)(\.[A-Za-z\d]{1,10})?$/.exec(cleaned || `attachment.${extensionOf(type)}`) ?? [];
    return unique(base, extension);
  };
}
