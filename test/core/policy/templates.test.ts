// A prefix as people write it, with and without `{event.…}`, and the value that a sender puts in it.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { bytesOf } from "../../../core/bytes.ts";
import { pathPrefix } from "../../../core/config/schema/addresses.ts";
import { bindPrefix, eventPathsIn, eventValues } from "../../../core/policy/event-values.ts";
import { coverage, readPath } from "../../../core/policy/path.ts";
import { quota, seeded } from "../../support/seeded.ts";

const of = fc.constantFrom;
const joined = (piece: fc.Arbitrary<string>, maxLength: number) =>
  fc.array(piece, { minLength: 1, maxLength }).map((all) => all.join(""));
const ODD = [
  ".",
  "%2e",
  "%2F",
  "%",
  "{",
  "}",
  "{number}",
  "%7Bevent.id%7D",
  ";",
  "*",
  " ",
  "\t",
  "\n",
  "\\",
  "é",
  "．",
];
const written = joined(
  fc.oneof({ arbitrary: of("/", "/", "a", "/{event.id}", "/{event.a.0}/"), weight: 3 }, of(...ODD)),
  7,
);

test("a written prefix is refused, or reads back as itself and keeps each segment and each binding in its place", async () => {
  let taken = 0;
  await fc.assert(
    fc.property(written, (text) => {
      const { data: prefix } = pathPrefix.safeParse(text);
      if (prefix === undefined) return;
      taken++;
      expect(pathPrefix.parse(prefix)).toBe(prefix);
      const segments = text
        .trim()
        .replace(/\/\*{1,2}$/, "")
        .split("/")
        .filter(Boolean);
      const shapeOf = (all: string[]) => all.map((segment) => eventPathsIn(segment).join() || segment !== "");
      expect(shapeOf(prefix.split("/").slice(1))).toEqual(shapeOf(segments));
      // Only a grant that Roost derives may have this wildcard.
      expect(prefix).not.toContain("{number}");
      for (const bound of bindPrefix(prefix, { id: "7", "a.0": "x" }))
        expect(coverage(bound, readPath(`${bound}/more`), "no")).toBe("yes");
    }),
    seeded(1000),
  );
  expect(taken).toBeGreaterThan(quota(200));
});

test("whatever a sender's value is, its prefix covers no other value's path, to a strict or a lenient server", async () => {
  const value = joined(
    fc.oneof(
      of("7", "a", "+", ":", "'", "@", "~", "$&", "e\u0301", "ﬁ", "７", ...ODD),
      fc.string({ unit: "binary", maxLength: 1 }),
    ),
    3,
  );
  let bound = 0;
  await fc.assert(
    fc.property(value, value, (own, other) => {
      const values = eventValues(["id"], bytesOf(JSON.stringify({ id: own })));
      for (const prefix of bindPrefix("/orders/{event.id}/items", values)) {
        bound++;
        const { pathname } = new URL(prefix, "https://shop.test");
        expect(pathname.split("/").map((segment) => decodeURIComponent(segment).normalize("NFKC"))).toEqual([
          "",
          "orders",
          own,
          "items",
        ]);
        const covers = (id: string) =>
          coverage(prefix, readPath(`/orders/${encodeURIComponent(id)}/items`), "no") === "yes";
        expect([other, own + other, `${own}/${other}`].filter((id) => id !== own && covers(id))).toEqual([]);
      }
    }),
    seeded(1000),
  );
  expect(bound).toBeGreaterThan(quota(50));
});
