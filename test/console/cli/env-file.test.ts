import { describe, expect, it } from "vitest";
import { parseEnvFile } from "../../../console/cli/env-file.ts";

describe(".env", () => {
  const lines = [
    "\uFEFF# note",
    "export A=1",
    'B = "x #y\\n" # note',
    "C='$a\\n'",
    "D='a#b=c' # note",
    "E=",
    'F="one',
    'two"',
    "  G= # note",
    "H=it's=é # note",
    "E=filled",
  ];
  const text = lines.join("\r\n");

  it.each([
    ["UTF-8", Buffer.from(text)],
    ["UTF-16LE", Buffer.from(text, "utf16le")],
    ["UTF-16BE", Buffer.from(text, "utf16le").swap16()],
  ])("reads what shells and editors write, in %s", (_name, source) => {
    const values = { A: "1", B: "x #y\n", C: "$a\\n", D: "a#b=c", E: "filled", F: "one\ntwo", G: "", H: "it's=é" };
    expect(parseEnvFile(source)).toEqual({ values, errors: [] });
  });

  it("refuses bytes that are not UTF-8 in a value, and not in a comment", () => {
    const { errors } = parseEnvFile(Buffer.from("# café\nA=1 # café\nB=café\n", "latin1"));
    expect(errors).toMatchObject([{ path: "B", line: 3, message: expect.stringContaining("not UTF-8") }]);
  });

  it.each([
    ["sesame", "not NAME=value"],
    ['A="sesame', "never closed"],
    ["A=“sesame”", "curly"],
    ["A=sesame\nA=other", "also set on line 1"],
    ["A='open' sesame", "follows the closing quote"],
    ["A=sesame#2", "would start a comment"],
    ["A=#sesame", "would start a comment"],
    ['A="open\\"sesame"', "only \\n"],
    ['A="open\\$sesame"', "only \\n"],
  ])("refuses %j without showing it", (source, message) => {
    const { errors } = parseEnvFile(source);
    expect(errors).toMatchObject([{ message: expect.stringContaining(message) }]);
    expect(JSON.stringify(errors)).not.toContain("sesame");
  });
});
