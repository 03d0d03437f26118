// The web console in Chromium, against a real plane. The tests share both, and go on from each other.
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { api } from "../../core/api/index.ts";
import { WEB_HEADERS } from "../../core/web.ts";
import { DESKTOP, launchChromium, openPage, PHONE, seriousViolations } from "../support/browser.ts";
import { letter } from "../support/mail.ts";
import { type Received, sendBySmtp, startDns, startSmtpServer } from "../support/mail-servers.ts";
import { type Model, obey, startModel, textOf } from "../support/model.ts";
import { freePort, type Plane, startPlane } from "../support/plane.ts";
import { type Replies, startReplies } from "../support/replies.ts";
import { startUpstream, type Upstream } from "../support/upstream.ts";

const home = "default";
const SCOUT = "/homes/default/agents/scout";
const WAIT = { timeout: 120_000, interval: 50 };
const MARKUP =
  '<script>window.ran=1</script><img src="http://leak.test/a" onerror="window.ran=1"><b>bold</b> ![x](http://leak.test/b) [y](javascript:window.ran=1)';

let model: Model;
let plane: Plane;
let replies: Replies;
let deployer: Upstream;
let pager: Upstream;
let browser: Browser;
let page: Page;
let phone: Page;
let dns: Awaited<ReturnType<typeof startDns>>;
let carrier: Awaited<ReturnType<typeof startSmtpServer>>;
const mailed: Received[] = [];
let smtpPort: number;
const notices: { kind: string; url: string }[] = [];
const faults: string[] = [];
/** The views that only have an address once a test has made what they show. */
const visited: string[] = [];

/** The stand-in model answers `say: X` with X. */
function respond(request) {
  const said = /^say: (.*)$/m.exec(textOf(request.messages.at(-1)))?.[1];
  return said ? { content: said } : obey(request);
}

const button = (name: string, on = page) => on.getByRole("button", { name, exact: true });
const link = (name: string | RegExp, on = page) => on.getByRole("link", { name }).last();
const shows = (words: string | RegExp, on = page) => on.getByText(words).locator("visible=true").first().waitFor();

async function send(message: string) {
  await page.getByLabel("Message scout").fill(message);
  await page.keyboard.press("Enter");
  await expect.poll(() => page.getByLabel("Message scout").inputValue()).toBe("");
}

beforeAll(async () => {
  [model, replies, browser, smtpPort] = await Promise.all([
    startModel(respond),
    startReplies(),
    launchChromium(),
    freePort(),
  ]);
  dns = await startDns(async () => []);
  carrier = await startSmtpServer((mail) => mailed.push(mail));
  deployer = await startUpstream({ handler: (_request, response) => response.end("deployed") });
  pager = await startUpstream({
    async handler(request, response) {
      notices.push(JSON.parse(await text(request)));
      response.end();
    },
  });
  const ask = { id: "deployer", host: "127.0.0.1", port: deployer.port, scheme: "http", effect: "ask" };
  plane = await startPlane({
    env: {
      PAGER_URL: pager.origin,
      ROOST_DNS_SERVERS: dns.address,
      SMTP_URL: carrier.url,
      ROOST_RESOLVE: "news.test=203.0.113.1,docs.test=203.0.113.1",
    },
    args: ["--smtp-port", String(smtpPort)],
    config: {
      publicUrl: "https://roost.example.test",
      models: [model.entry],
      defaults: { limitUsd: 5, grants: [ask] },
      agents: [{ id: "scout" }],
      hooks: [{ id: "deploys", agentId: "scout", secretEnv: "HOOK_SECRET", replyUrl: replies.url }],
      notify: [{ urlEnv: "PAGER_URL" }],
      email: { address: "agents@roost.test", senders: [{ address: "*", agents: ["scout"] }], carrier: "smtp" },
    },
  });
  page = await openPage(browser, plane.url, DESKTOP, faults);
  phone = await openPage(browser, plane.url, { ...PHONE, colorScheme: "dark" }, faults);
});

afterEach(() => expect(faults.splice(0)).toEqual([]));

afterAll(async () => {
  await browser?.close();
  await Promise.all([
    plane?.remove(),
    model?.close(),
    replies?.close(),
    deployer?.close(),
    pager?.close(),
    dns?.close(),
    carrier?.close(),
  ]);
});

test("the banner's link signs one browser in, with a cookie that the page cannot read", async () => {
  const [url] = await vi.waitUntil(() => /http\S+\/sign-in#\S+/.exec(plane.output()), WAIT);
  expect((await page.goto(url)).headers()).toMatchObject(WEB_HEADERS);
  await link("scout").waitFor();
  expect(page.url()).toBe(`${plane.url}/`);
  expect(await page.context().cookies()).toMatchObject([{ httpOnly: true, sameSite: "Strict" }]);

  expect((await plane.json("open", "--print")).url).toContain("https://roost.example.test/sign-in#");
  await phone.goto(url);
  await shows("This link has been used", phone);
  expect(await seriousViolations(phone)).toEqual([]);
});

test("chats, shows a tool call, stops a turn, and runs a slash command", async () => {
  await link("scout").click();
  await shows("Nothing has woken scout yet");
  await send("run: echo '<h1>page</h1>' > report.html; echo $((6 * 7))");
  await shows("printed 42");
  await page.locator(".tool summary", { hasText: "report.html" }).waitFor();

  await send("run: sleep 600");
  await page.locator(".tool summary", { hasText: "sleep 600" }).waitFor();
  await button("Stop").click();
  await page.locator(".turn .badge", { hasText: "stopped" }).waitFor();

  await send("/limit 4");
  await shows("scout may spend $4 a day.");
});

test("an agent's file only downloads", async () => {
  await link("Files").click();
  const [download] = await Promise.all([page.waitForEvent("download"), link("Download report.html").click()]);
  expect(readFileSync(await download.path(), "utf8")).toBe("<h1>page</h1>\n");
  const { headers } = await fetch(download.url(), { headers: { authorization: `Bearer ${plane.token}` } });
  expect(headers.get("content-disposition")).toMatch(/^attachment/);
});

test("a notice leads a phone to an approval, which only a press answers", async () => {
  const { token } = await plane.client.call(api.issueToken, { name: "ann", role: "approver" });
  await page.goto(SCOUT);
  const padding = "head -c 300000 /dev/zero | tr '\\0' x";
  await send(`run: (${padding}; echo ' version=7') | curl -sS -d @- ${deployer.origin}/deploy`);
  const notice = await vi.waitUntil(() => notices.find(({ kind }) => kind === "approval"), WAIT);
  const { origin, pathname } = new URL(notice.url);
  expect(origin).toBe("https://roost.example.test");

  await phone.goto(pathname);
  await phone.getByLabel("Or paste a link or a token").fill(token);
  await button("Sign in", phone).tap();
  await shows("version=7", phone);
  expect(await seriousViolations(phone)).toEqual([]);
  expect(await plane.client.all(api.listApprovals, { home })).toHaveLength(1);
  expect(deployer.requests).toEqual([]);

  await button("Allow", phone).tap();
  await shows("Approved by ann", phone);
  await shows("printed deployed");
  visited.push(pathname);
});

test("a role hides what it cannot do", async () => {
  await phone.goto(SCOUT);
  await shows("printed deployed", phone);
  expect(await phone.locator("main :is(button, textarea)").count()).toBe(0);
  expect(await link("Files", phone).count()).toBe(0);
});

test("follows a hook through a refused request to its reply, and opens the host from there", async () => {
  const { eventId } = await (await plane.hook("deploys", "run: curl -sS https://news.test/today")).json();
  await replies.to(eventId);
  await link("Events").click();
  await link("deploys").click();
  await link("Follow its turn").click();
  await page.locator(".timeline > li", { hasText: "Delivery" }).getByText("sent").waitFor();
  await expect
    .poll(() => page.locator(".timeline").textContent())
    .toMatch(/Cause.*deploys.*Tool.*bash.*refused.*news\.test.*Outcome.*answered.*Cost\$0\.\d+.*Delivery/s);
  visited.push(page.url(), `/homes/default/events/${eventId}`);

  await button("Open news.test").click();
  await button("Let scout reach news.test").click();
  await shows("Opened news.test/today to scout, for GET only");
  await page.goto(`${SCOUT}/reach`);
  await page.locator(".row", { hasText: "news.test" }).getByText("added here").waitFor();
  await page.locator(".row", { hasText: "deployer" }).getByText("from config.yaml").waitFor();
});

test("changes config, keeps a refused form as it was typed, and leaves the file's rows alone", async () => {
  const targets = async () =>
    (await plane.client.call(api.listGrants, { home, agent: "scout" })).items.map(({ target }) => target).join();
  await link("Config").click();
  await link("grants").click();
  const row = page.locator(".row", { hasText: "added here" });
  await row.getByRole("button", { name: "Change" }).click();
  const host = page.locator("dialog [name=host]");
  await host.fill("not a host");
  await button("Save").click();
  await page.locator("dialog [role=alert]").waitFor();
  expect(await host.inputValue()).toBe("not a host");
  expect(await seriousViolations(page)).toEqual([]);
  await host.fill("docs.test");
  await page.keyboard.press("Enter");
  await expect.poll(targets).toContain("docs.test");
  expect(await page.locator(".row", { hasText: "from config.yaml" }).getByRole("button").count()).toBe(0);

  await shows("Opened docs.test");
  await row.filter({ hasText: "docs.test" }).getByRole("button", { name: "Remove" }).click();
  await button("Really remove").click();
  await expect.poll(targets).not.toContain("docs.test");
});

test("markup in a payload, in an answer and in held mail stays text", async () => {
  const planted = () => page.locator("main :is(script, img, b, a[href^=javascript])").count();
  await replies.to((await (await plane.hook("deploys", `say: Look: ${MARKUP}`)).json()).eventId);
  await page.goto(SCOUT);
  await page.locator(".markdown", { hasText: "Look:" }).waitFor();
  expect(await page.locator(".fenced .body").last().textContent()).toBe(`say: Look: ${MARKUP}`);
  expect(await page.locator(".markdown").last().textContent()).toBe(`Look: ${MARKUP}`);
  expect(await planted()).toBe(0);

  const raw = letter({ subject: "<b>Invoice</b>", text: MARKUP });
  await sendBySmtp(smtpPort, { from: "ann@corp.test", to: ["scout@roost.test"], raw });
  await link("Overview").click();
  await link("ann@corp.test: <b>Invoice</b>").click();
  await page.getByText("Read it").click();
  await shows(MARKUP);
  expect([await planted(), await page.evaluate("window.ran")]).toEqual([0, undefined]);
});

test("releases held mail, takes its thread over, and replies", async () => {
  await button("Release").click();
  await link("<b>Invoice</b>").click();
  await button("Take over").click();
  await button("Give back to scout").waitFor();
  await page.getByLabel("Reply to ann@corp.test").fill("It is paid.");
  await button("Send").click();
  await page.locator(".message", { hasText: "It is paid." }).getByText("sent").waitFor();
  expect(mailed.find(({ raw }) => raw.includes("It is paid.")).to).toEqual(["ann@corp.test"]);
  visited.push(page.url());
});

test("a view opens from its address, fits a phone, and gives axe nothing serious", async () => {
  await phone.context().clearCookies();
  await phone.goto((await plane.json("open")).url);
  await link("scout", phone).waitFor();
  // web-jobs.test.ts goes through every view. These hold text that was made to break the page.
  for (const path of ["/", "/approvals", ...visited, `${SCOUT}/files`]) {
    const look = async (on: Page) => {
      await on.goto(path);
      await on.waitForFunction(() => document.querySelector("h1") && !document.querySelector(".loading"));
      expect(await on.locator("h1").textContent(), path).not.toBe("Not found");
      expect(await seriousViolations(on), path).toEqual([]);
      expect(await on.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth), path).toBe(0);
    };
    await Promise.all([look(page), look(phone)]);
  }
});

test("signing out ends the session", async () => {
  await button("Sign out").click();
  await shows("Or paste a link or a token");
  expect(await page.context().cookies()).toEqual([]);
});
