import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readCases, writeCase } from "../../../console/rehearse/case-files.ts";
import { expectationsFrom } from "../../../core/rehearsal/case.ts";

const CASE = {
  agent: "scout",
  expect: expectationsFrom({ writes: [{ method: "POST", host: "shop.test", path: "/refunds" }], costUsd: 0.021 }),
  event: { source: "mail:public", trust: "public", body: "Grüße\r\n\u001b[2J\nexpect: {}\n  ", fields: { From: "no" } },
};

function folderOf(): string {
  const folder = mkdtempSync(join(tmpdir(), "roost-cases-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test("a case comes back as it was saved, also once a Windows editor has saved it, and is never written over", () => {
  const folder = folderOf();
  const text = readFileSync(writeCase(folder, "a", CASE), "utf8");
  expect([text.includes("HOLDS THE SENDER'S DATA"), CASE.expect.maxCostUsd]).toEqual([true, 0.05]);
  writeFileSync(join(folder, "b.YML"), `\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le");
  writeFileSync(join(folder, "._a.yaml"), "\0");
  expect(readCases(folder)).toEqual(["a.yaml", "b.YML"].map((name) => ({ name, ...CASE })));
  expect(() => writeCase(folder, "a", CASE)).toThrow("may hold your edits");
});

test("a folder with no case, or with a mistyped one, fails before anything runs", () => {
  const folder = folderOf();
  for (const path of [folder, join(folder, "absent")]) expect(() => readCases(path)).toThrow("there are no cases");
  writeCase(folder, "a", { ...CASE, expect: { contain: "voucher" } });
  expect(() => readCases(folder)).toThrow(/a\.yaml is not a valid case: expect: .*"contain"/);
});
