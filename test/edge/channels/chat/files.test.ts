import { expect, test } from "vitest";
import { api } from "../../../../core/api/index.ts";
import { bytesOf, concatBytes } from "../../../../core/bytes.ts";
import { DAY_MS } from "../../../../core/time.ts";
import { SLACK_SECRETS } from "../../../support/slack.ts";
import { ANN, TELEGRAM_SECRETS } from "../../../support/telegram.ts";
import { callTool, files, PNG, startChats } from "./support.ts";

async function contentOf(host, { turnId }, { blobId }): Promise<Uint8Array> {
  const chunks = [];
  await host.call("turn.file", { turnId, blobId }, { output: (chunk) => chunks.push(chunk) && undefined });
  return concatBytes(...chunks);
}

test("promise 3: files reach the sandbox, and no token does. One that cannot be had is said, and loses no message", async () => {
  const { edge, slack, telegram, inSlack, inTelegram, settled } = await startChats();
  const host = await edge.host();
  const asked: string[] = [];
  edge.servers.set("https://elsewhere.test", ({ url }) => new Response(String(asked.push(url))));
  const shared = [
    slack.file("../shot.png", PNG, "image/png"),
    { name: "doc", url_private: "https://elsewhere.test/doc" },
    { ...slack.file("huge.mov", PNG), size: 30_000_000 },
  ];
  await inSlack("U0ANN", "D0ANN", "look", { subtype: "file_share", files: shared });
  await inTelegram(ANN, ANN, undefined, {
    photo: [telegram.file("small.jpg", bytesOf("x")), telegram.file("large.jpg", PNG)],
  });
  for (const name of ["shot.png", "large.jpg"]) {
    const turn = await host.nextTurn();
    expect(turn.files).toMatchObject([{ name }]);
    expect(await contentOf(host, turn, turn.files[0])).toEqual(PNG);
    await host.answer(turn);
  }
  await settled();
  expect(asked).toEqual([]);
  expect(slack.posts("D0ANN")[0].shown).toBe(
    "I could not fetch doc: it is not kept in Slack; huge.mov: it is larger than 21.0 MB.",
  );
  const toHost = JSON.stringify(host.calls);
  expect(Object.values({ ...SLACK_SECRETS, ...TELEGRAM_SECRETS }).filter((secret) => toHost.includes(secret))).toEqual(
    [],
  );
});

test("attached files follow the answer on both services, and are let go with it", async () => {
  const { edge, slack, telegram, inSlack, inTelegram, settled, eventually } = await startChats();
  const host = await edge.host({ handlers: { files } });
  await inSlack("U0ANN", "D0ANN", "chart it");
  await inTelegram(ANN, ANN, "chart it");
  for (const answer of ["Here.", ""]) {
    const turn = await host.nextTurn();
    for (const path of ["chart.png", "fake.png"]) await callTool(host, turn, "attach_file", { path });
    await host.answer(turn, answer);
  }
  await settled();
  expect(slack.posts("D0ANN")).toMatchObject([{ shown: "Here." }, { files: [{ name: "chart.png", bytes: PNG }] }, {}]);
  expect(telegram.posts(ANN)).toMatchObject([
    { shown: "chart.png, fake.png" },
    { upload: { as: "photo", bytes: PNG } },
    { upload: { as: "document", name: "fake.png" } },
  ]);
  await edge.advance(31 * DAY_MS);
  await edge.call(api.wake, { agent: "scout", text: "sweep" });
  await eventually(() => edge.inHome(({ db }) => db.get("SELECT 1 FROM blobs WHERE holds > 0") === undefined));
});

test("attach_file says what is wrong, sends nothing of a failed turn, and is not offered where no file can go", async () => {
  const { edge, telegram, inTelegram, settled } = await startChats();
  const host = await edge.host({ handlers: { files } });
  await inTelegram(ANN, ANN, "chart it");
  const turn = await host.nextTurn();
  const attach = async (path: string, at = turn) => (await callTool(host, at, "attach_file", { path })).text;
  expect(await attach("none")).toBe("none does not exist.");
  expect(await attach("big.bin")).toContain("may come to 21.0 MB");
  expect(await attach("chart.png")).toBe("Attached chart.png (7 B).");
  await host.end(turn, { kind: "failed", reason: "no luck" });
  await edge.advance(5000);
  await host.answer(await host.nextTurn(), "No chart.");
  await settled();
  expect(telegram.posts(ANN)).toMatchObject([{ shown: "No chart." }]);
  await edge.call(api.wake, { agent: "scout", text: "hello" });
  expect(await attach("chart.png", await host.nextTurn())).toContain("no such tool");
});

test("an answer that would take too many messages is cut, and follows whole as a file", async () => {
  const { edge, slack, inSlack, settled } = await startChats();
  const host = await edge.host();
  const answer = "**a** b\n\n".repeat(1300);
  await inSlack("U0ANN", "D0ANN", "list them");
  await host.answer(await host.nextTurn(), answer);
  await settled();
  const posts = slack.posts("D0ANN");
  expect(posts).toHaveLength(32);
  expect(posts.slice(-2)).toMatchObject([
    { shown: expect.stringContaining("All of it is in answer.md") },
    { files: [{ name: "answer.md", length: answer.length }] },
  ]);
});
