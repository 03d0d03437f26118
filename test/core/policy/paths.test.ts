import { posix } from "node:path";
import { unescape as decode } from "node:querystring";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { decide } from "../../../core/policy/decide.ts";
import { coverage, readPath } from "../../../core/policy/path.ts";
import { authorityOf } from "../../../core/policy/target.ts";
import { eventFilePath, safeNames } from "../../../core/prompt/file-names.ts";
import { Refusal } from "../../../host-agent/proxy/refusal.ts";
import { parseAuthority, readUrl } from "../../../host-agent/proxy/target.ts";
import { quota, seeded } from "../../support/seeded.ts";

const joined = (pieces: string[], maxLength = 6) =>
  fc.array(fc.constantFrom(...pieces), { maxLength }).map((parts) => parts.join(""));

const withoutParameters = (path) => path.replace(/;[^/]*/g, "");
const forward = (path) => path.replaceAll("\\", "/");
/** Ways in which servers come to the resource that a path names. */
const SERVERS = {
  verbatim: (path) => path,
  "a URL parser": (path) => URL.parse(path, "http://server.test")?.pathname ?? "",
  "decodes, then tidies": (path) => posix.normalize(decode(path)),
  "tidies, then decodes": (path) => decode(posix.normalize(path)),
  "decodes twice": (path) => posix.normalize(decode(decode(path))),
  "drops parameters first": (path) => posix.normalize(decode(withoutParameters(path))),
  "drops parameters last": (path) => posix.normalize(withoutParameters(decode(path))),
  "takes backslashes": (path) => posix.normalize(forward(decode(path))),
  "drops a name's last dots and spaces": (path) => posix.normalize(decode(path)).replace(/[. ]+(?=\/|$)/g, ""),
  "folds wide characters": (path) => posix.normalize(decode(path).normalize("NFKC")),
  "stops at a NUL": (path) => posix.normalize(decode(path).split("\0")[0]),
  "passes the decoded path on": (path) => URL.parse(decode(path), "http://server.test")?.pathname ?? "",
};
const PIECES = [
  "/",
  "/",
  "/",
  "api",
  "admin",
  "x",
  "%61dmin",
  "%2561dmin",
  "%EF%BD%81dmin",
  ".",
  "..",
  "%2e",
  "%2E%2e",
  "%252e",
  "%2f",
  "%252F",
  "\\",
  "%5c",
  ";",
  ";v=1",
  "%3b",
  "%00",
  "%20",
  "%09",
  "%3f",
  "%23",
  "%",
  "%EF%BC%8E",
  "%EF%BC%8F",
];
const path = fc
  .tuple(fc.constantFrom("/", "/api", "/api/", "/api/admin", "/api/admin/", "/api/x/"), joined(PIECES))
  .map((parts) => parts.join(""));
const under = (prefix, read) => read === prefix || read.startsWith(`${prefix}/`);

test("a path that is surely under a prefix, or surely not, is so to every kind of server", async () => {
  const seen = new Set();
  await fc.assert(
    fc.property(path, fc.constantFrom("/api", "/api/admin"), (sent, prefix) => {
      const covered = coverage(prefix, readPath(sent), "no");
      seen.add(covered);
      // A server that decodes nothing has no resource at `/%61pi`, which is no way in.
      if (covered === "maybe" || (covered === "yes" && !under(prefix, sent))) return;
      for (const [server, read] of Object.entries(SERVERS)) {
        expect(under(prefix, read(sent)), server).toBe(covered === "yes");
      }
    }),
    seeded(10_000),
  );
  expect(seen).toEqual(new Set(["yes", "no", "maybe"]));
});

test("promise 1: no spelling of a path gets past a deny, or takes a credential outside its prefix", async () => {
  const common = { host: "server.test", layer: "file" };
  const grants = [
    { ...common, id: "api", pathPrefix: "/api", effect: "allow", injection: { kind: "bearer", token: { ref: "KEY" } } },
    { ...common, id: "admin", pathPrefix: "/api/admin", effect: "deny", injection: { kind: "none" } },
  ];
  let allowed = 0;
  await fc.assert(
    fc.property(path, (sent) => {
      const request = { scheme: "https", host: "server.test", port: 443, method: "GET", path: sent };
      if (decide(grants, request).effect !== "allow") return;
      allowed++;
      for (const [server, read] of Object.entries(SERVERS)) {
        expect([under("/api", read(sent)), under("/api/admin", read(sent))], server).toEqual([true, false]);
      }
    }),
    seeded(10_000),
  );
  expect(allowed).toBeGreaterThan(quota(500));
});

function unlessRefused(read) {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
}

const HOST_PIECES = [
  "a",
  "B",
  ".",
  "-",
  "test",
  "0x7f",
  "1",
  "010",
  ":",
  ":443",
  "[",
  "::1",
  "]",
  "@",
  "%2e",
  "é",
  " ",
];

test("a host has one spelling, which reads back as itself", async () => {
  await fc.assert(
    fc.property(joined(HOST_PIECES), (authority) => {
      const target = unlessRefused(() => parseAuthority("https", authority));
      fc.pre(target !== undefined);
      expect(parseAuthority("https", authorityOf(target))).toEqual(target);
      expect(new URL(`https://${authorityOf(target)}`).host).toBe(authorityOf(target));
    }),
    seeded(1000),
  );
});

test("a request line is refused, or goes to the connection's host with its path kept byte for byte", async () => {
  const target = { scheme: "https", host: "a.test", port: 443 };
  const origin = fc.oneof(
    fc.constantFrom("", "https://a.test", "HTTPS://A.test.:443", "http://a.test", "https://b.test"),
    joined(HOST_PIECES).map((host) => `https://${host}`),
  );
  await fc.assert(
    fc.property(origin, path, joined(["?", "a=b", "#", " ", "\r\n", "/", "€"], 2), (start, sent, tail) => {
      const read = unlessRefused(() => readUrl(start + sent + tail, { target }));
      fc.pre(read !== undefined);
      expect(read).toMatchObject(target);
      expect(read.path + read.query).toBe(sent + tail);
      expect(read.path).not.toMatch(/[?#\s]/);
      if (start) expect(new URL(start).origin.replace(/\.$/, "")).toBe("https://a.test");
    }),
    seeded(1000),
  );
});

test("whatever a sender calls its files, each gets a name of its own in the event's folder", async () => {
  const name = fc.oneof(
    fc.string({ unit: "binary", size: "large" }),
    joined(["..", ".", "/", "\\", "a", "-2", ".txt", "\0", "-", "e\u0301", "é", "字".repeat(60)]),
  );
  await fc.assert(
    fc.property(fc.array(name), (names) => {
      const safe = safeNames(names);
      expect(new Set(safe).size).toBe(names.length);
      for (const each of safe) {
        expect(each).toMatch(/^[\p{L}\p{N}][\p{L}\p{N}._-]*$/u);
        expect(Buffer.byteLength(each)).toBeLessThanOrEqual(255);
        expect(posix.dirname(posix.normalize(eventFilePath("e", each)))).toBe(posix.dirname(eventFilePath("e", "x")));
      }
    }),
    seeded(500),
  );
});
