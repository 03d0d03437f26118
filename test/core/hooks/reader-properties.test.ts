// Roost reads JSON and forms from bytes itself, to stay within a Worker's memory. It must agree with the platform.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { bytesOf } from "../../../core/bytes.ts";
import { packBundle, unpackBundle } from "../../../core/hooks/bundle.ts";
import { formAsJson, unwrapPayload } from "../../../core/hooks/form.ts";
import { jsonFields, jsonLeaves } from "../../../core/hooks/json-fields.ts";
import { readPayload } from "../../../core/hooks/payload.ts";
import { quota, seeded } from "../../support/seeded.ts";

const of = fc.constantFrom;
const KEYS = ["a", "b", "0", "é"];
const text = fc.oneof(fc.string({ unit: "binary", maxLength: 4 }), of('"', "\\", '\\"', '"a":1}', "]", "\uFEFF", " "));
const leaf = fc.oneof(text, fc.integer(), fc.double({ noNaN: true, noDefaultInfinity: true }), of(true, false, null));
const objectOf = (inner) => fc.dictionary(fc.oneof({ arbitrary: of(...KEYS), weight: 5 }, text), inner, { maxKeys: 4 });
const level = (inner) => fc.oneof(leaf, fc.array(inner, { maxLength: 3 }), objectOf(inner));
const payload = objectOf(level(level(level(leaf))));
const paths = fc.uniqueArray(
  fc.array(of(...KEYS), { minLength: 1, maxLength: 3 }).map((keys) => keys.join(".")),
  { minLength: 4 },
);
const spelling = fc.record({ start: of("", "\uFEFF", " \r\n"), indent: of("", "\t", " \r\n"), ascii: fc.boolean() });

function write(value: unknown, { start, indent, ascii }): Uint8Array {
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const json = JSON.stringify(value, null, indent);
  return bytesOf(start + (ascii ? json.replace(/[^\0-~]/g, escaped) : json));
}

/** What a path leads to in a parsed value. */
function valuesAt(value: unknown, keys: string[], exact: boolean): string[] {
  const [key = "", ...rest] = keys;
  if (Array.isArray(value) && !exact && !/^\d+$/.test(key)) return value.flatMap((item) => valuesAt(item, keys, exact));
  if (value === null || (exact && typeof value === "boolean")) return [];
  if (typeof value !== "object") return keys.length === 0 ? [String(value)] : [];
  return keys.length > 0 && Object.hasOwn(value, key) ? valuesAt(value[key], rest, exact) : [];
}

const leavesOf = (value: unknown, keys: string[]): string[][] =>
  typeof value === "object" && value !== null
    ? Object.entries(value).flatMap(([key, held]) => leavesOf(held, [...keys, key]))
    : [[keys.join("."), String(value ?? "")]];

test("the fields of any JSON are those that JSON.parse gives, however it is spelt", async () => {
  let found = 0;
  await fc.assert(
    fc.property(payload, paths, spelling, fc.boolean(), (value, wanted, how, exact) => {
      const fields = jsonFields(write(value, how), wanted, { exact });
      for (const path of wanted)
        expect(fields.get(path) ?? new Set()).toEqual(new Set(valuesAt(value, path.split("."), exact)));
      found += fields.size;

      const leaves = [];
      expect(jsonLeaves(write({ a: value }, how), ["a"], ({ place, read }) => leaves.push([place(), read()]))).toBe(
        true,
      );
      expect(leaves).toEqual(leavesOf(value, ["a"]));
    }),
    seeded(300),
  );
  expect(found).toBeGreaterThan(quota(50));
});

test("JSON that is cut short has no fields, and damaged JSON never throws", async () => {
  const damage = fc.array(fc.tuple(fc.nat(), fc.oneof(fc.nat(255), of(...bytesOf('{}[]",:\\')))), { maxLength: 3 });
  await fc.assert(
    fc.property(payload, paths, fc.nat(), damage, (value, wanted, cut, changes) => {
      const bytes = bytesOf(JSON.stringify(value));
      expect(jsonFields(bytes.subarray(0, cut % bytes.length), wanted).size).toBe(0);
      for (const [at, byte] of changes) bytes[at % bytes.length] = byte;
      expect(wanted).toEqual(expect.arrayContaining([...jsonFields(bytes, wanted).keys()]));
    }),
    seeded(300),
  );
});

const formPiece = of(
  "a",
  "b",
  "=",
  "&",
  "+",
  "%",
  "%4",
  "%41",
  "%2b",
  "%26",
  "%C3%A9",
  "%zz",
  "%\x10\x11",
  "__proto__",
);
const form = fc.array(formPiece, { maxLength: 12 }).map((pieces) => pieces.join(""));

test("a form has the fields that URLSearchParams finds", async () => {
  const decode = (bytes: Uint8Array) => new TextDecoder().decode(bytes);
  await fc.assert(
    fc.property(form, (written) => {
      const expected = new URLSearchParams(written);
      const { json, whole } = formAsJson(bytesOf(written), decode);
      const fields = Object.entries(JSON.parse(json)).map(([name, value]) => [name, [value].flat()] as const);
      expect(new Map(fields)).toEqual(new Map(Array.from(expected.keys(), (name) => [name, expected.getAll(name)])));
      expect(whole).toBe(true);
      const unwrapped = unwrapPayload(bytesOf(`payload=${written}`));
      const wrapped = written.includes("&") ? undefined : new URLSearchParams(`payload=${written}`).get("payload");
      expect(unwrapped && decode(unwrapped)).toBe(wrapped);
    }),
    seeded(500),
  );
});

test("any body under any content type becomes text that is safe to store, and what the text loses is kept as a file", async () => {
  const type = fc
    .tuple(of("application/json", "text/plain", ""), of("", "; charset=latin1", "; charset=utf-16le", "; charset=x"))
    .map((parts) => parts.join(""));
  await fc.assert(
    fc.property(fc.oneof(fc.uint8Array(), text.map(bytesOf)), type, (body, contentType) => {
      const { text: shown, file } = readPayload(body.slice(), contentType);
      expect(shown).toSatisfy((each) => each.isWellFormed() && !each.includes("\0"));
      if (file) expect(file.bytes).toEqual(body);
      else expect(shown).toBe(new TextDecoder(contentType.split("=")[1], { fatal: true }).decode(body));
    }),
    seeded(500),
  );
});

test("no header or body of one request in a bundle reaches into another", async () => {
  const request = fc.record({
    headers: fc.dictionary(of("a", "x-b"), fc.oneof(text, of("\n", '"},9],[{"'))),
    body: fc.uint8Array(),
  });
  await fc.assert(
    fc.property(fc.array(request), (requests) => {
      expect(unpackBundle(new Uint8Array(packBundle(requests, bytesOf)))).toEqual(requests);
    }),
    seeded(100),
  );
});
