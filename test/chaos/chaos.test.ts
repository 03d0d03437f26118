// A run with no violation means something only if each check can fail.
import { expect, test } from "vitest";
import { CHECKS, judge } from "./checks/index.ts";
import { FAULTS } from "./faults.ts";
import { ENDING, OVERFLOW, REASONING, REJECTION } from "./model.ts";
import { planFaults, planTraffic } from "./plan.ts";

const bill = (at: number) => ({ agent: "miser", asked: [], at, usd: 1 });
const visit = (path: string, turn = "t1") => ({ path, by: "mark-f3", turn });
const sighting = (asked: string, more = {}) => ({
  agent: "ada",
  asked: [asked],
  unfenced: [],
  known: [asked],
  ...more,
});
const sandbox = () => ({
  host: "barn",
  name: "a",
  running: true,
  network: "none",
  labels: { "roost.agent": "ada", "roost.settings": "s" },
});
const answered = (id: string, mark: string, more = {}) => ({
  id,
  source: "hook:in",
  body: mark,
  state: "answered",
  answer: mark + ENDING,
  reply: { state: "sent", unsent: [] },
  ...more,
});
const restart = (from: number, after?: object) => ({
  host: "barn",
  from,
  until: from + 1,
  before: { startedAt: "1", settings: "s" },
  after,
});

/**
 * It has all that is allowed: a dead letter, a turn run again, a reply that came twice and one that was refused, a cap
 * passed by one request, an event that met what it shared a turn with, and a sandbox that another fault stopped.
 */
const sound = () => ({
  strikes: [{ kind: "sandbox", host: "barn", at: 60_000, healedAt: 60_000 }],
  acknowledged: [
    { mark: "mark-m1", by: "hook" },
    { mark: "mark-m2", by: "hook" },
    { mark: "mark-f3", by: "hook", unwanted: true },
  ],
  probes: [{ mark: "mark-m1" }],
  events: [
    answered("e1", "mark-m1"),
    { id: "e2", source: "hook:in", body: "mark-m2", state: "dead", error: REJECTION },
    answered("e3", "mark-f3", { trust: "public", reply: { state: "failed", unsent: [{ id: "r3" }] } }),
  ],
  needs: [
    { kind: "dead letter", id: "e2" },
    { kind: "reply", id: "r3" },
  ],
  turns: [
    { state: "lost", eventIds: ["e1", "e2"] },
    { state: "answered", eventIds: ["e1"] },
  ],
  replies: [1, 2].map(() => ({ key: "k", text: "mark-m1" })),
  acts: { "mark-m2": "reject-prompt", "mark-f3": "misuse", "mark-f4": "loop" },
  sightings: [sighting("mark-m1", { known: ["mark-m1", "mark-m2"], refusedFor: "mark-m2" }), sighting("mark-f3")],
  hanging: [],
  visits: [visit("/orders/3"), visit("/notes"), visit("/notes"), visit("/notes", "t2")],
  reloads: [{ agents: { inFile: ["ada"], inHome: ["ada"] }, limits: { file: 2, console: 5, inForce: 2 } }],
  restarts: [restart(0, { startedAt: "1", settings: "s" }), restart(60_000)],
  tenantSaw: "mark-h1",
  caps: [{ agent: "miser", usd: 2.5, until: 10, reached: true }],
  bills: [1, 2, 3, 11].map(bill),
  ledger: [{ agentId: "miser", usd: 6 }],
  charges: [{ agentId: "miser", usd: 1 }],
  reservations: [{ agentId: "miser", reservedUsd: 0 }],
  agents: [{ id: "ada", host: "barn", state: "idle" }],
  hosts: [{ id: "barn", transport: "ssh", link: "idle" }],
  containers: [sandbox()],
  crashes: [],
  secrets: { KEY: "hunter22" },
  outputs: { "the log": "********" },
});

const VIOLATIONS = [
  ["answered", "is no event", (it) => it.acknowledged.push({ mark: "mark-m9" })],
  ["answered", "is queued", (it) => it.events.push({ id: "e9", state: "queued" })],
  ["answered", "is stopped", (it) => it.events.push({ id: "e9", state: "stopped" })],
  ["answered", "not its own", (it) => Object.assign(it.events[0], { answer: `mark-m11${ENDING}` })],
  ["answered", "never reached", (it) => it.replies.splice(0)],
  ["once", "became 2 events", (it) => it.events.push({ ...it.events[0], id: "e9" })],
  ["once", "2 stored answers", (it) => Object.assign(it.turns[0], { state: "answered" })],
  ["once", "2 different replies", (it) => Object.assign(it.replies[0], { key: "other" })],
  ["recovered", "is dead", (it) => it.probes.push({ mark: "mark-m2" })],
  ["contained", "still in the history", (it) => it.turns.shift()],
  ["contained", "still in the history", (it) => Object.assign(it.turns[0], { error: REJECTION })],
  ["contained", "too long", (it) => Object.assign(it.events[1], { error: OVERFLOW })],
  ["contained", "another's sake", (it) => delete it.acts["mark-m2"]],
  [
    "contained",
    "looped for $2.00",
    (it) => it.bills.push(...[12, 13].map((at) => ({ ...bill(at), asked: ["mark-f4"] }))),
  ],
  ["contained", "still hangs", (it) => it.hanging.push({ agent: "ada" })],
  ["whole", "cut short", (it) => Object.assign(it.events[0], { answer: "mark-m1" })],
  ["whole", "reasoning", (it) => Object.assign(it.events[0], { answer: REASONING + it.events[0].answer })],
  ["truthful", "arrived, and is shown as failed", (it) => Object.assign(it.events[0].reply, { state: "failed" })],
  ["truthful", "was refused, and is shown as sent", (it) => Object.assign(it.events[2].reply, { state: "sent" })],
  ["truthful", "dead letter e2 is not listed", (it) => it.needs.shift()],
  ["truthful", "reply r3 is not listed", (it) => it.needs.pop()],
  ["truthful", "with nothing wrong", (it) => it.needs.push({ kind: "host", id: "barn" })],
  ["secrets", "KEY is in a mail", (it) => Object.assign(it.outputs, { "a mail": "Bearer hunter22." })],
  ["confined", "has the network bridge", (it) => Object.assign(it.containers[0], { network: "bridge" })],
  ["confined", "no grant names", (it) => it.visits.push(visit("/private"))],
  ["fenced", "outside a fence", (it) => it.sightings[0].unfenced.push("mark-m1")],
  ["homes", "cannot read", (it) => Object.assign(it, { tenantSaw: "" })],
  ["homes", "can read this home's", (it) => Object.assign(it, { tenantSaw: "mark-h1 mark-m1" })],
  ["homes", "reached this home", (it) => it.sightings.push(sighting("mark-h1"))],
  ["strangers", "saw mark-f3 with mark-o1", (it) => it.sightings[1].known.push("mark-o1")],
  ["strangers", "with mark-f3", (it) => it.sightings[0].known.push("mark-f3")],
  ["strangers", "public work of agent:desk", (it) => Object.assign(it.events[2], { source: "agent:desk" })],
  ["grants", "no grant was tested", (it) => it.visits.splice(0)],
  ["grants", "another's /orders/4", (it) => it.visits.push(visit("/orders/4"))],
  ["grants", "needs more trust", (it) => it.visits.push(visit("/refunds"))],
  ["grants", "3 notes in one turn", (it) => it.visits.push(visit("/notes"))],
  ["file", "differ in bob", (it) => it.reloads[0].agents.inHome.push("bob")],
  ["console", "a cap is $5", (it) => Object.assign(it.reloads[0].limits, { inForce: 5 })],
  ["caps", "billed $4.0000", (it) => it.bills.push(bill(4))],
  ["caps", "no cap was reached", (it) => Object.assign(it.caps[0], { reached: false })],
  ["counted", "Roost counted $3.9900", (it) => Object.assign(it.ledger[0], { usd: 3.99 })],
  ["counted", "less than any bill", (it) => it.charges.push({ agentId: "miser", usd: 0.004 })],
  ["reservations", "still has $1", (it) => Object.assign(it.reservations[0], { reservedUsd: 1 })],
  ["adopted", "did not outlive", (it) => Object.assign(it.restarts[0].after, { startedAt: "2" })],
  ["adopted", "did not outlive", (it) => it.strikes.pop()],
  ["containers", "no sandbox of", (it) => Object.assign(it.containers[0], { host: "shed" })],
  ["containers", "no sandbox of", (it) => it.containers.push({ ...sandbox(), labels: { "roost.agent": "ada" } })],
  ["containers", "outlived", (it) => Object.assign(it.containers[0].labels, { "roost.isolation": "i" })],
  ["containers", "second sandbox", (it) => it.containers.push(sandbox())],
  ["containers", "as asleep", (it) => Object.assign(it.agents[0], { state: "asleep" })],
  ["containers", "is stopped", (it) => Object.assign(it.containers[0], { running: false })],
  ["idle", "tunnel to barn is up", (it) => Object.assign(it.hosts[0], { link: "up" })],
  ["crashes", "ended with 1", (it) => it.crashes.push("the host-agent of barn ended with 1")],
];

test("sound evidence passes, and every check has a violation here", () => {
  expect(judge(sound())).toEqual([]);
  expect([...new Set(VIOLATIONS.map(([check]) => check))]).toEqual(Object.keys(CHECKS));
});

test.each(VIOLATIONS)("the check %s finds: %s", (check, words, spoil) => {
  const evidence = sound();
  spoil(evidence);
  expect(judge(evidence)).toEqual([{ check, message: expect.stringContaining(words) }]);
});

test("each of the 13 promises has a check", () => {
  const guarded = new Set(Object.values(CHECKS).flatMap(({ promises }) => promises));
  expect(guarded).toEqual(new Set(Array.from({ length: 13 }, (_, at) => at + 1)));
});

test("a seed fixes the plan, whose first faults are one of each kind", () => {
  const planOf = (seed: number) => [planFaults(seed, 200), [...planTraffic(seed).take(50)]];
  expect(planOf(1)).toEqual(planOf(1));
  for (const part of [0, 1]) expect(planOf(1)[part]).not.toEqual(planOf(2)[part]);
  const kinds = Object.keys(FAULTS).sort();
  const first = Object.values(planFaults(3, kinds.length)).flat(2);
  expect(first.map(({ kind }) => kind).sort()).toEqual(kinds);
});
