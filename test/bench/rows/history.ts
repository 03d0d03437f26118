// `roost diff --history` over a long audit, in which no two orders have the same path.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { stringify } from "yaml";
import { api } from "../../../core/api/index.ts";
import { BIN, type Plane } from "../../support/plane.ts";
import { databaseOf, sendHook } from "../../support/seeded-home.ts";
import { timed } from "../homes.ts";
import { childOf, megabytesOf } from "../processes.ts";
import { HOME, planeFor, run } from "../rig.ts";
import type { Row } from "../row.ts";

const REQUESTS = Number(process.env.ROOST_BENCH_REQUESTS ?? 1_000_000);
const PER_TURN = 20;
const ROUNDS = 3;
/** V8 lets garbage pile up on a machine with memory to spare, so one more run shows what the command needs. */
const SMALL_HEAP = "--max-heap-size=96";
const PEAK_WITH_SMALL_HEAP = "MB at the command's peak, with its heap held to 96 MB";

const SHOP = { host: "shop.test", injection: { kind: "bearer", token: { ref: "SHOP" } } };
const fileWith = (grants: object[]) => ({
  models: [{ id: "mock", api: "openai-chat", baseUrl: "https://model.test/v1", price: { input: 1, output: 1 } }],
  agents: [{ id: "desk", grants }],
  hooks: [{ id: "desk", agentId: "desk", secretEnv: "HOOK_SECRET" }],
});
const BEFORE = fileWith([SHOP, { host: "*" }]);
const AFTER = fileWith([
  { ...SHOP, pathPrefix: "/orders/{event.order.id}", methods: ["GET"] },
  { ...SHOP, pathPrefix: "/refunds", effect: "ask" },
  { host: "docs.test" },
]);

/** Of every five requests, the new file holds one for approval and refuses one. `@` is the number of the turn. */
const SENT = [
  ["POST", "model.test", "/v1/chat/completions", "model:mock"],
  ["GET", "shop.test", "/orders/@/items", "shop.test"],
  ["GET", "shop.test", "/orders/@0", "shop.test"],
  ["POST", "shop.test", "/refunds/@", "shop.test"],
  ["GET", "docs.test", "/articles/@", "*"],
];

/** Each turn has an event of its own, copied from a real one, and one row of the audit, as the home would store it. */
async function seed(plane: Plane): Promise<void> {
  const original = await sendHook(plane, "desk");
  await plane.stop();
  const records = Array.from({ length: PER_TURN }, (_, at) => {
    const [method, host, path, grant] = SENT[at % SENT.length];
    const whose = {
      agentId: "desk",
      turnId: "trn_01K0000000000000000@",
      trust: "public",
      eventId: "evt_01K0000000000000000@",
    };
    const outcome = {
      verdict: "allowed",
      reason: `grant "${grant}" allows it`,
      status: 200,
      bytesOut: 512,
      bytesIn: 2048,
    };
    return { at: Date.now(), ...whose, method, scheme: "https", host, path, grant, ...outcome };
  });
  const db = new DatabaseSync(databaseOf(plane));
  const turns = `WITH RECURSIVE turn (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM turn WHERE n < ${REQUESTS / PER_TURN})`;
  db.exec("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
  db.prepare(
    `${turns} INSERT INTO events (id, agent, source, trust, conversation, isolated, priority, state, created_at, ended_at, chars, bytes, details, body)
     SELECT 'evt_01K0000000000000000' || n, agent, source, trust, conversation || n, isolated, priority, 'answered', created_at,
       created_at, chars, bytes, details, json_set(body, '$.order.id', n) FROM turn, events WHERE id = ?`,
  ).run(original);
  db.prepare(
    `${turns} INSERT INTO audit (at, agent, turn, troubled, total_chars, records)
     SELECT :at, 'desk', 'trn_01K0000000000000000' || n, 0, n * length(:records), replace(:records, '@', n) FROM turn`,
  ).run({ at: Date.now(), records: JSON.stringify(records) });
  db.exec("PRAGMA journal_mode = WAL");
  db.close();
  await plane.start();
  await plane.client.call(api.getHistory, HOME);
}

export const history: Row = {
  work: `The command \`roost diff --history\` over ${REQUESTS.toLocaleString("en")} recorded requests`,
  unit: "ms",
  score: { of: (roost) => roost, unit: " ms", better: "lower" },
  target: 10_000,
  goal: 5000,
  ceilings: { [PEAK_WITH_SMALL_HEAP]: 300, "MB that the plane's peak rose by": 200 },
  async measure(bench) {
    const plane = await planeFor(bench, { config: BEFORE, args: ["--no-host"], env: { SHOP: "dummy-shop-token" } });
    await seed(plane);
    const [candidate, peakFile] = [join(bench.dir, "new.yaml"), join(bench.dir, "peak")];
    writeFileSync(candidate, stringify({ deployment: plane.deployment, ...AFTER }));
    // Not `maxRSS`, which a process inherits from the one that started it.
    const notePeak = `import { readFileSync, writeFileSync } from "node:fs";
      const peakKb = () => readFileSync("/proc/self/status", "utf8").match(/VmHWM:\\s*(\\d+)/)[1];
      process.on("exit", () => writeFileSync(${JSON.stringify(peakFile)}, peakKb()));`;
    const node = ["--import", `data:text/javascript,${encodeURIComponent(notePeak)}`, BIN];
    const command = [...node, "diff", plane.configPath, candidate, "--history", "7d", "--json"];
    const planePeak = () => megabytesOf(plane.pid(), "VmHWM") + megabytesOf(childOf(plane, "workerd"), "VmHWM");

    const atRest = planePeak();
    async function runOnce(...flags: string[]) {
      let stdout: string;
      const ms = await timed(
        async () => ({ stdout } = await run(process.execPath, [...flags, ...command], { env: plane.env })),
      );
      const { historyRequests, history: groups } = JSON.parse(stdout);
      const counts = groups.map(({ after, count }) => `${count} ${after}`).sort();
      if (historyRequests !== REQUESTS || counts.join() !== `${REQUESTS / 5} ask,${REQUESTS / 5} deny`)
        throw new Error(`it read ${historyRequests} requests, and found ${counts.join(", ")}`);
      return { ms, peak: (Number(readFileSync(peakFile, "utf8")) * 1024) / 1e6 };
    }
    const runs = [];
    while (runs.length < ROUNDS) runs.push(await runOnce());
    const also = {
      "MB at the command's peak": Math.max(...runs.map(({ peak }) => peak)),
      [PEAK_WITH_SMALL_HEAP]: (await runOnce(SMALL_HEAP)).peak,
      "MB at the plane's peak": planePeak(),
      "MB that the plane's peak rose by": planePeak() - atRest,
    };
    return { roost: runs.map(({ ms }) => ms), also };
  },
};
