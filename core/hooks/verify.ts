// Signs and checks for every scheme: over the raw bytes, and in constant time.
import { bytesOf, concatBytes, equalInConstantTime, sha256Hex, toHex } from "../bytes.ts";
import type { Claim, Scheme } from "./scheme.ts";

const TOLERANCE_S = 300;

type Bytes = Uint8Array<ArrayBuffer>;
type Mac = (signed: Bytes) => Promise<string>;

type MacTerms = Pick<Scheme, "keys" | "hash" | "encoding">;

function macsOf({ keys, hash = "SHA-256", encoding }: MacTerms, secret: string): Mac[] {
  return (keys?.(secret) ?? [bytesOf(secret)]).map((raw) => {
    // The key is kept and not its promise, which in a Worker belongs to one request.
    let key: Awaited<ReturnType<typeof crypto.subtle.importKey>> | undefined;
    return async (signed) => {
      key ??= await crypto.subtle.importKey("raw", concatBytes(raw), { name: "HMAC", hash }, false, ["sign"]);
      const digest = new Uint8Array(await crypto.subtle.sign("HMAC", key, signed));
      return encoding === "hex" ? toHex(digest) : btoa(String.fromCharCode(...digest));
    };
  });
}

export function isFresh(sentAtMs: number, now: number): boolean {
  return Math.abs(Math.floor(now / 1000) - Math.floor(sentAtMs / 1000)) <= TOLERANCE_S;
}

/** Whether the claim could hold at all, which is known before a body is read. */
export function isPlausible({ timestamp, digests, token }: Claim, now: number): boolean {
  if (!token && !digests.some(Boolean)) return false;
  return timestamp === undefined || (/^\d{1,12}$/.test(timestamp ?? "") && isFresh(Number(timestamp) * 1000, now));
}

/** `signed` is the claim's prefix and then the body. */
export type Verifier = (claim: Claim, signed: Bytes) => Promise<boolean>;

export function createVerifier(scheme: MacTerms, secrets: string[]): Verifier {
  const macs = secrets.flatMap((secret) => macsOf(scheme, secret));
  return async ({ digests, token }, signed) => {
    const given = digests.flatMap((digest) => (scheme.encoding === "hex" ? digest?.toLowerCase() : digest) || []);
    for (const mac of given.length > 0 ? macs : []) {
      const expected = await mac(signed);
      if (given.some((digest) => equalInConstantTime(expected, digest))) return true;
    }
    for (const secret of token ? secrets : []) {
      // Hashed first, so that not even the secret's length shows.
      if (equalInConstantTime(await sha256Hex(secret), await sha256Hex(token ?? ""))) return true;
    }
    return false;
  };
}

export interface SignedBody {
  secret: string;
  body: string | Uint8Array;
  now: number;
  /** For a sender that has these in its headers. */
  id?: string;
  type?: string;
}

/** The headers that the scheme's sender would put on this body. */
export function sign(scheme: Scheme, given: SignedBody): Promise<Record<string, string>> {
  const { secret, body, now, id = crypto.randomUUID(), type = "test" } = given;
  const [mac] = macsOf(scheme, secret);
  if (!mac) throw new Error("the secret cannot be decoded into a key");
  const timestamp = String(Math.floor(now / 1000));
  return scheme.sign({ secret, id, type, timestamp, mac: (prefix = "") => mac(concatBytes(prefix, body)) });
}
