// What the terminal draws, without a terminal: widths, wrapping, Markdown, editing and scrolling.
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { visible } from "../../../console/cli/output.ts";
import { createEditor } from "../../../console/terminal/editor.ts";
import { drawFrame, layoutOf } from "../../../console/terminal/frame.ts";
import { keysOf } from "../../../console/terminal/keys.ts";
import { approvalBox } from "../../../console/terminal/panes/approvals.ts";
import { createTurnDrawer } from "../../../console/terminal/panes/chat-blocks.ts";
import { createScroller, windowOn } from "../../../console/terminal/scroller.ts";
import { clip, type Line, paragraph, span, widthOf } from "../../../console/terminal/text/line.ts";
import { markdown } from "../../../console/terminal/text/markdown.ts";
import { seeded } from "../../support/seeded.ts";

const texts = (lines: Line[]) =>
  lines.map((line) =>
    line
      .map(({ text }) => text)
      .join("")
      .trimEnd(),
  );

const PIECES = [
  "\u001b[2J",
  "\u001b]0;title\u0007",
  "\u001b]8;;https://x.test\u001b\\",
  "\u009b31m",
  "\u001b",
  "\r",
  "\b",
  "\u202e",
  "\n",
  "\n\n",
  "\t",
  " ",
  "› me",
  "```",
  "> ",
  "- ",
  "| a | b |\n|-|-|\n",
  "**",
  "[x](y)",
  "&#27;",
  "\\u001b",
  "日本語",
  "👩‍👩‍👧",
  "e\u0301",
  "word",
  "x".repeat(70),
];
const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 25 }).map((pieces) => pieces.join(""));

test("no payload, answer or tool call drives the terminal, overflows it, or passes for the operator", async () => {
  const property = fc.property(hostile, fc.integer({ min: 30, max: 200 }), (text, width) => {
    const size = { width, height: 500 };
    const { pane } = layoutOf(size);
    const turn = {
      id: "t",
      agentId: "scout",
      state: "failed",
      error: text,
      openedAt: 0,
      answer: `${text}!`,
      messages: [{ id: "e", source: "hook:x", trust: "public", body: text, createdAt: 0 }],
      steps: [
        { type: "text", text },
        { type: "tool", name: text, input: JSON.stringify({ command: text }), result: { output: text, failed: false } },
        { type: "note", entry: { level: "warn", message: text } },
      ],
    };
    const body = [
      ...createTurnDrawer()(turn, { width: pane.width, unfolded: true, now: 0 }).flatMap(({ lines }) => lines),
      ...approvalBox({ agentId: "scout", title: text, details: [{ label: "Command", value: text }] }, pane.width),
    ];
    for (const line of texts(body)) expect(line).toMatch(/^($|from hook:x|scout {2}|\d\d:\d\d$|[┃│┊●!·╭╰])/);
    for (const line of drawFrame(size, { homes: [], column: [[span(text)]], title: [span(text)], body, hints: [] })) {
      expect(texts([line])[0]).not.toMatch(/[\p{Cc}\u202e]/u);
      expect(widthOf(line)).toBeLessThanOrEqual(width);
    }
  });
  await fc.assert(property, seeded(150, 9));
});

test("what an approval permits is shown with nothing dropped", () => {
  expect(visible("a\u{e0041}\u200d\u00ad\u2028b 👩🏽‍💻 ❤️\ufe01")).toBe(
    "a\\udb40\\udc41\\u200d\\u00ad\\u2028b 👩🏽‍💻 ❤️\\ufe01",
  );
  expect(visible("echo \u001b]0; rm -rf x \u0007\u202e")).toBe("echo \\u001b]0; rm -rf x \\u0007\\u202e");
});

test("text wraps and is cut by cells, never inside a character", () => {
  expect(texts(paragraph("one two three\n  indented", 10))).toEqual(["one two", "three", "  indented"]);
  expect(texts(paragraph("日本語のテキスト", 7))).toEqual(["日本語", "のテキ", "スト"]);
  expect(texts([clip([span("ab"), span("👩‍👩‍👧日本")], 6)])).toEqual(["ab👩‍👩‍👧…"]);
});

test.each([
  ["# Title\n\nSome **bold** & `a<b`", ["Title", "", "Some bold & a<b"]],
  ["1. one\n   - inner\n2. two", ["1. one", "   • inner", "2. two"]],
  ["- [x] done\n- [ ] not", ["[x] done", "[ ] not"]],
  ["[a](http://b) <b>hi</b>", ["a (http://b) <b>hi</b>"]],
  ["```js\nif (a)\n  b(", ["  if (a)", "    b("]],
  ["| a | bb |\n|-|-|\n| ccc | d |", ["a    bb", "───────", "ccc  d"]],
  [`| a | b |\n|-|-|\n| ${"c".repeat(20)} | ddddd |`, [`• a: ${"c".repeat(20)}`, "  b: ddddd"]],
])("Markdown %j", (source, lines) => {
  expect(texts(markdown(source, 25))).toEqual(lines);
});

test("Markdown that nests without end is still shown", () => {
  expect(texts(markdown(`${">".repeat(20_000)} deep`, 60)).join("")).toContain("deep");
});

describe("the editor", () => {
  const typed = (...keys: string[]) => {
    const editor = createEditor({ multiline: true });
    for (const key of keys) editor.press(key.startsWith("=") ? { name: "paste", text: key.slice(1) } : { name: key });
    return editor;
  };

  test.each([
    [["=a👩‍👩‍👧", "backspace"], "a"],
    [["=one two", "ctrl-w", "ctrl-a", "=>"], ">one "],
    [["=one two", "alt-b", "ctrl-k"], "one "],
    [["=a\r\nb\u001b[31m", "up", "=!"], "a!\nb"],
  ])("%j gives %j", (keys, text) => {
    expect(typed(...keys).text()).toBe(text);
  });

  test("keeps the cursor in sight, and hides a secret", () => {
    const lines = typed("=1\n2\n3\n日本語", "left").draw({ width: 10, height: 2 });
    expect(texts(lines)).toEqual(["3", "日本語"]);
    expect(lines[1]).toMatchObject([{ text: "日本" }, { cursor: true }]);
    const secret = createEditor({ secret: true });
    secret.press({ name: "paste", text: " sk-1\n" });
    expect([secret.text(), ...texts(secret.draw({ width: 10, height: 1 }))]).toEqual(["sk-1", "••••"]);
  });

  test("keys that arrive together each count", () => {
    expect(keysOf("hi\r\t\u0019", {}).map(({ name }) => name)).toEqual(["h", "i", "enter", "tab", "ctrl-y"]);
  });
});

test("while scrolled back, neither news nor older history moves the page", () => {
  const blocks = (from, to) =>
    Array.from({ length: to - from }, (_, at) => ({ key: `${from + at}`, lines: [[span(`${from + at}`)]] }));
  const scroller = createScroller({ from: "end" });
  const top = (from, to) => texts(scroller.draw(blocks(from, to), { width: 30, height: 5 }))[0];
  expect(top(100, 120)).toBe("115");
  scroller.press({ name: "pageup" });
  expect([top(100, 120), top(100, 150), top(0, 150)]).toEqual(["112", "112", "112"]);
  scroller.press({ name: "ctrl-end" });
  expect(top(0, 160)).toBe("155");
});

test("a long list shows the selected item and counts the rest", () => {
  const items = Array.from({ length: 1000 }, (_, at) => [[span(`${at}`)]]);
  expect(texts(windowOn(items, { selected: 500, height: 4 }))).toEqual(["499", "500", "501", "  ↑ 499  ↓ 498 more"]);
});
