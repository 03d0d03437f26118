// Each guide, from its first line, in an empty folder. The services are stand-ins under their real names, and each
// test plays the reader's part outside the terminal.
import { createHmac } from "node:crypto";
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sign } from "@octokit/webhooks-methods";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { startSlack, startTelegram } from "../support/chat-servers.ts";
import { startDovecot, USER } from "../support/dovecot.ts";
import { APP_ID, createGithub } from "../support/github/api.ts";
import { APP_KEYS } from "../support/github/app-key.ts";
import { serveGithub } from "../support/github/server.ts";
import { APP_LOGIN } from "../support/github/state.ts";
import { openGuide } from "../support/guide.ts";
import { letter } from "../support/mail.ts";
import { type Received, startDns, startSmtpServer } from "../support/mail-servers.ts";
import { impersonate, type Model, obey, startModel, textOf } from "../support/model.ts";
import { BOT, SLACK_SECRETS } from "../support/slack.ts";
import { OLGA, TELEGRAM_SECRETS } from "../support/telegram.ts";
import { startUpstream } from "../support/upstream.ts";

const VALUES = {
  "your-key": "dummy-model-key",
  "your-token": "dummy-service-token",
  "your-bot-token": SLACK_SECRETS.SLACK_BOT_TOKEN,
  "your-app-token": SLACK_SECRETS.SLACK_APP_TOKEN,
  "your-telegram-token": TELEGRAM_SECRETS.TELEGRAM_BOT_TOKEN,
  U012AB3CD: "U0OWNER",
  C012AB3CD: "C0TEAM",
  "123456789": String(OLGA),
};

/** What the model runs for a prompt that has these words. It answers with the output. */
const SCRIPT = {
  "Which programs": "command -v git",
  "api.github.com/markdown": "curl -s https://api.github.com/markdown -d Hi",
  "It crashes": "git commit -q --allow-empty -m fix; git push -q; gh pr create --title Fix --body 'Closes #1'",
  "Rename this": "echo renamed",
  "my order ship": "cat ~/knowledge/faq.md",
  "Roll it back": "curl -s -X POST https://deploy.example.com/rollback",
  "ycombinator.com/rss": "curl -s https://news.ycombinator.com/rss",
  "feed.xml": "curl -s https://blog.example.com/feed.xml",
};

function respond({ messages }) {
  const last = messages.at(-1);
  if (last.role === "tool") return obey({ messages });
  const order = /Order (\d+) is \w+ days late/.exec(textOf(last))?.[1];
  if (order) {
    const url = `https://shop.example.com/orders/${order}`;
    const then = JSON.stringify(messages).includes("refund nothing") ? "echo Sorry" : `curl -s ${url}/refunds -d late`;
    return obey({ messages: [{ role: "user", content: `run: curl -s ${url}; ${then}` }] });
  }
  const cue = Object.keys(SCRIPT).findLast((words) => textOf(last).includes(words));
  if (cue) return obey({ messages: [{ role: "user", content: `run: ${SCRIPT[cue]}` }] });
  return { content: textOf(last).includes("5xx") ? "Errors rose with v2.4.1." : "Hello from the model." };
}

let model: Model;
beforeAll(async () => {
  model = await startModel(respond);
});
afterAll(() => model?.close());

/** `services` maps each host's name to the stand-in behind it. One with none answers with its name. */
async function open(
  page: string,
  services: Record<string, string | undefined>,
  { env = {}, values = {}, files = {} } = {},
) {
  const origins = { "api.anthropic.com": model.mock.url, ...services };
  const router = await startUpstream({
    handler(incoming, outgoing) {
      const { method, url: path, headers } = incoming;
      const origin = origins[headers.host];
      if (!origin) return outgoing.end(`This is ${headers.host}`);
      const relayed = request(new URL(origin).origin, { method, path, headers }, (answer) =>
        answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
      );
      incoming.pipe(relayed.on("error", () => outgoing.destroy()));
    },
  });
  onTestFinished(router.close);
  const internet = await impersonate({ mock: { url: router.origin } }, Object.keys(origins));
  onTestFinished(internet.close);
  const { within } = internet;
  const guide = await openGuide(page, {
    within,
    env: { ...internet.env, ...env },
    values: { ...VALUES, ...values },
    files,
  });
  const sentTo = (host: string) => internet.requests.filter(({ headers }) => headers.host === host);
  return { ...guide, sentTo, caFile: internet.env.NODE_EXTRA_CA_CERTS };
}

async function started<T extends { close(): unknown }>(starting: Promise<T>): Promise<T> {
  const service = await starting;
  onTestFinished(() => service.close());
  return service;
}

test("getting started", async () => {
  const guide = await open("getting-started.md", { "api.github.com": undefined });
  expect(await guide.followTo(0)).toContain("Usage: roost");
  expect(await guide.followTo(1)).toContain("[Scripted model");
  expect(await guide.followTo(2)).toContain("printed /usr/bin/git");
  expect(await guide.followTo(3)).toContain("Hello from the model.");
  const granted = await guide.followTo(4);
  expect(granted).toMatch(/not_granted.*This is api\.github\.com.*PATH=/s);
  expect(granted).not.toContain(VALUES["your-token"]);
  expect(await guide.followTo(5)).toMatch(/queued.*cap/);
  expect(await guide.followTo(6)).toContain("POST https://api.github.com/markdown");
  const authorised = { headers: { authorization: `Bearer ${VALUES["your-token"]}` } };
  await expect.poll(() => guide.sentTo("api.github.com")).toMatchObject([authorised, { ...authorised, body: "Hi" }]);
  await guide.finish();
});

test("github", async () => {
  const github = createGithub({ publicKey: APP_KEYS.publicKey });
  const made = { id: Number(APP_ID), pem: APP_KEYS.privateKey, webhook_secret: "made-by-github", html_url: github.web };
  github.app.post("/app-manifests/good/conversions", (c) => c.json(made, 201));
  const root = mkdtempSync(join(tmpdir(), "roost-github-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const { origin } = await started(startUpstream({ handler: serveGithub(github, root).handler }));
  const guide = await open("github.md", { "github.com": origin, "api.github.com": origin });

  async function confirmInBrowser(): Promise<void> {
    const [address] = await vi.waitUntil(() => /http:\/\/127\.0\.0\.1:\d+\/[\w-]{36}/.exec(guide.transcript()), 60_000);
    const page = await (await fetch(address)).text();
    const manifest = JSON.parse(/value="(.*?)"/.exec(page)[1].replaceAll("&quot;", '"'));
    await fetch(`${manifest.redirect_url}?code=good`, { redirect: "manual" });
  }
  await Promise.all([guide.followTo(3), confirmInBrowser()]);

  let delivered: Promise<unknown> = Promise.resolve();
  github.onWebhook = ({ event, payload }) => {
    const { url, secret } = github.settings.hook;
    const body = JSON.stringify(payload);
    delivered = delivered.then(async () => {
      const headers = { "x-github-event": event, "x-hub-signature-256": await sign(secret, body) };
      await (await fetch(guide.url + new URL(url).pathname, { method: "POST", headers, body })).text();
    });
  };
  github.label(github.open({ author: "wanda", title: "It crashes" }));
  await expect.poll(() => github.said(github.item(1), APP_LOGIN)).toEqual([expect.stringContaining("/pull/2")]);
  github.review(github.item(2), { comments: [{ body: "Rename this", path: "fix" }] });
  await expect.poll(() => github.said(github.item(2), APP_LOGIN)).toEqual(["printed renamed"]);
  expect(await guide.followTo(4)).toContain("It crashes");
  await delivered;
  expect(await guide.followTo(5)).toContain("registry.npmjs.org");
  await guide.finish();
});

test("support", async () => {
  const mailed: Received[] = [];
  const carrier = await started(startSmtpServer((mail) => mailed.push(mail)));
  const dns = await started(startDns(async () => []));
  const dovecot = await startDovecot();
  onTestFinished(dovecot.remove);
  const values = {
    "support@example.com": USER,
    "imaps://USER:APP_PASSWORD@imap.gmail.com/INBOX": dovecot.url(),
    "smtps://USER:APP_PASSWORD@smtp.gmail.com:465": carrier.url,
  };
  const guide = await open("support.md", {}, { values, env: { ROOST_DNS_SERVERS: dns.address } });
  appendFileSync(guide.caFile, `\n${readFileSync(dovecot.caFile)}`);
  expect(await guide.followTo(3)).toContain("two working days");
  await dovecot.add(letter({ from: "cy@client.test", to: USER, subject: "Lamp", text: "When will my order ship?" }));
  expect(await guide.followTo(4)).toContain("two working days");
  await expect.poll(() => mailed).toMatchObject([{ to: ["cy@client.test"], raw: expect.stringContaining("Re: Lamp") }]);
  expect(await guide.followTo(5)).toMatch(/^Nothing/);
  await guide.finish();
});

test("slack", async () => {
  const slack = await started(startSlack());
  const guide = await open("slack.md", { "slack.com": slack.baseUrl });
  expect(await guide.followTo(4)).toContain("Sent a test message to U0OWNER");
  const { ts, payloads } = slack.write("U0ANN", "C0TEAM", `<@${BOT}> Hello`);
  slack.push(...payloads);
  await expect.poll(() => slack.posts("C0TEAM")).toMatchObject([{ thread_ts: ts, shown: "Hello from the model." }]);
  await guide.finish();
});

test("telegram", async () => {
  const telegram = await started(startTelegram());
  const guide = await open("telegram.md", { "api.telegram.org": telegram.baseUrl });
  telegram.queue(telegram.write(OLGA, OLGA, "/start"));
  expect(await guide.followTo(4)).toContain(`with the id ${OLGA}`);
  telegram.queue(telegram.write(OLGA, OLGA, "Which programs do you have?"));
  await expect.poll(() => telegram.posts(OLGA).at(-1)).toMatchObject({ shown: "printed /usr/bin/git" });
  await guide.finish();
});

test("alerts", async () => {
  const slack = await started(startSlack());
  const guide = await open("alerts.md", { "slack.com": slack.baseUrl, "deploy.example.com": undefined });
  const posts = () => slack.posts("C0TEAM");
  await guide.followTo(3);
  await expect.poll(posts).toMatchObject([{ shown: "Errors rose with v2.4.1." }]);
  await guide.followTo(4);
  slack.push(...slack.write("U0ANN", "C0TEAM", "Roll it back", { thread_ts: posts()[0].ts }).payloads);
  const card = await vi.waitUntil(() => posts().find(({ buttons }) => buttons.Allow), 60_000);
  expect(guide.sentTo("deploy.example.com")).toEqual([]);
  slack.push(slack.click("U0OWNER", card, card.buttons.Allow));
  await expect.poll(() => posts().at(-1).shown).toBe("printed This is deploy.example.com");
  await guide.finish();
});

test("digest", async () => {
  const telegram = await started(startTelegram());
  const sources = { "news.ycombinator.com": undefined, "blog.example.com": undefined };
  const guide = await open("digest.md", { "api.telegram.org": telegram.baseUrl, ...sources });
  const shown = () => telegram.posts(OLGA).map((post) => post.shown);
  telegram.queue(telegram.write(OLGA, OLGA, "/start"));
  await guide.followTo(3);
  await expect.poll(shown).toContain("printed This is news.ycombinator.com");
  await guide.followTo(4);
  await expect.poll(shown).toContain("printed This is blog.example.com");
  await guide.finish();
});

test("rehearse", async () => {
  const guide = await open("rehearse.md", { "shop.example.com": undefined });
  const methods = () => guide.sentTo("shop.example.com").map(({ method }) => method);
  expect(await guide.followTo(1)).toMatch(/POST shop\.example\.com\/orders\/1042\/refunds\n +late/);
  expect(await guide.followTo(2)).toContain("/orders");
  expect(await guide.followTo(3)).toMatch(/orders\/1042\/refunds.*Changed answers +2\n/s);
  expect(await guide.followTo(4)).toContain("Sorry");
  expect(methods()).toEqual(Array(5).fill("GET"));
  await guide.finish();
});

const SQUAD_CONFIG = `
stateDir: ./state
networkName: squad
proxyPort: 3128
agents:
  - { id: scout, provider: anthropic, model: claude-sonnet-5-5, screen: true }
hooks:
  - { id: builds, agentId: scout, secretEnv: BUILDS_SECRET }
`;

test("squad", async () => {
  const files = {
    "config.yaml": SQUAD_CONFIG,
    ".env": "ANTHROPIC_API_KEY=dummy-model-key\nBUILDS_SECRET=dummy-hook-secret\n",
    "notes/plan.md": "Ship it.",
  };
  const guide = await open("squad.md", {}, { files });
  expect(await guide.followTo(1)).toMatch(/networkName.*api\.anthropic\.com/s);
  expect(await guide.followTo(3)).toMatch(/^plan\.md$/m);
  const body = "The build failed.";
  const now = String(Math.floor(Date.now() / 1000));
  const digest = createHmac("sha256", "dummy-hook-secret").update(`${now}.${body}`).digest("hex");
  const headers = { "x-squad-timestamp": now, "x-squad-signature": `sha256=${digest}` };
  expect((await fetch(`${guide.url}/hooks/builds`, { method: "POST", headers, body })).status).toBe(202);
  await guide.finish();
});
