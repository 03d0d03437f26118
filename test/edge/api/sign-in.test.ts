// A browser's link and cookie, on the real Worker.
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { api } from "../../../core/api/index.ts";
import { DAY_MS, MINUTE_MS } from "../../../core/time.ts";
import { ORIGIN, startEdge, TOKEN, until } from "../support.ts";

const OWN = { origin: ORIGIN };
const FEED = "/api/v1/homes/default/feed";
const WAKE = { method: "POST", body: '{"text":"hi"}' };

const ask = (path: string, headers: Record<string, string>, init: RequestInit = {}) =>
  fetch(ORIGIN + path, { ...init, headers });
const bearer = (value: string) => ({ authorization: `Bearer ${value}` });
const newCode = async (token = TOKEN) =>
  (await (await ask("/api/v1/sign-in-links", bearer(token), { method: "POST" })).json()).code;
const redeem = (code: string, from = OWN) => ask("/session", { ...bearer(code), ...from }, { method: "POST" });
const signIn = async (token?: string) => (await redeem(await newCode(token))).headers.get("set-cookie").split(";")[0];
const statusOf = async (cookie: string) => (await ask("/api/v1/whoami", { cookie })).status;

function skip(ms: number) {
  const then = Date.now() + ms;
  Date.now = () => then;
}

test("a link works once, from the console's origin, and is neither a token nor a cookie", async () => {
  await startEdge();
  const code = await newCode();
  expect((await ask("/api/v1/whoami", bearer(code))).status).toBe(401);
  expect(await statusOf(`roost-session=${code}`)).toBe(401);
  expect((await redeem(code, { origin: "https://other.test" })).status).toBe(403);
  const answers = await Promise.all([redeem(code), redeem(code)]);
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 401]);
  expect(answers.find(({ ok }) => ok).headers.get("set-cookie")).toMatch(/HttpOnly; Secure; SameSite=Strict/);
});

test("a link lasts 15 minutes and a cookie 30 days, and a cookie makes no link", async () => {
  await startEdge();
  const [code, cookie] = [await newCode(), await signIn()];
  expect((await ask("/api/v1/sign-in-links", { cookie, ...OWN }, { method: "POST" })).status).toBe(403);
  expect((await redeem(cookie.split("=")[1])).status).toBe(401);
  skip(15 * MINUTE_MS);
  expect([(await redeem(code)).status, await statusOf(cookie)]).toEqual([401, 200]);
  skip(30 * DAY_MS);
  expect(await statusOf(cookie)).toBe(401);
});

test("writes and WebSockets with the cookie check their origin", async () => {
  await startEdge();
  const cookie = await signIn();
  const events = "/api/v1/homes/default/agents/scout/events";
  for (const from of [
    {},
    { origin: "null" },
    { origin: "https://plane.test:8443" },
    { origin: "https://a.plane.test" },
  ]) {
    expect((await ask(events, { cookie, ...from }, WAKE)).status).toBe(403);
    expect((await ask(FEED, { cookie, upgrade: "websocket", ...from })).status).toBe(403);
  }
  expect((await ask(events, { cookie, "sec-fetch-site": "same-site" })).status).toBe(403);
  expect((await ask(events, { cookie, ...OWN }, WAKE)).status).toBe(200);
});

test("a cookie has its token's role, and ends with that token", async () => {
  const edge = await startEdge();
  const cookie = await signIn((await edge.call(api.issueToken, { name: "ann", role: "viewer" })).token);
  expect(await (await ask("/api/v1/whoami", { cookie })).json()).toMatchObject({ name: "ann", role: "viewer" });
  await edge.call(api.revokeToken, { name: "ann" });
  expect(await statusOf(cookie)).toBe(401);

  const owners = await signIn();
  expect(await statusOf(owners)).toBe(200);
  Object.assign(env, { ROOST_TOKEN: "another-owner-token" });
  expect(await statusOf(owners)).toBe(401);
});

test("signing out ends that cookie and its feed, and leaves another browser signed in", async () => {
  await startEdge();
  const [cookie, other] = [await signIn(), await signIn()];
  const { webSocket } = await ask(FEED, { cookie, upgrade: "websocket", ...OWN });
  let closed = false;
  webSocket.accept();
  webSocket.addEventListener("close", () => (closed = true));
  await ask("/session", { cookie, ...OWN }, { method: "DELETE" });
  await until(() => closed);
  expect([await statusOf(cookie), await statusOf(other)]).toEqual([401, 200]);
});
