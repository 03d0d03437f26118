import { expect, test } from "vitest";
import { sessionHider } from "../../../console/cli/hide-session.ts";

test("the console's cookie never reaches a forwarded server, wherever the stream is cut", () => {
  const sent =
    "GET /rroost-session HTTP/1.1\r\nCookie: a=1; roost-session-8787=eyJ.a-b; b=2; roost-session=abc\r\n\r\n";
  const wanted = sent.replace("eyJ.a-b", "xxxxxxx").replace("abc", "xxx");
  for (let at = 0; at <= sent.length; at++) {
    const hide = sessionHider();
    expect(`${hide(Buffer.from(sent.slice(0, at)))}${hide(Buffer.from(sent.slice(at)))}`).toBe(wanted);
  }
});
