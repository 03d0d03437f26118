import * as fc from "fast-check";
import { expect, test } from "vitest";
import { makeAgent } from "../../../core/config/merge.ts";
import { refuseOperation } from "../../../core/github/operations.ts";
import { grantsUnder } from "../../../core/policy/authority.ts";
import { decide } from "../../../core/policy/decide.ts";
import { isAtServer, toolEffect, toolLimitOf } from "../../../core/policy/mcp-tools.ts";
import { mayPush } from "../../../core/policy/push.ts";
import { diffConfigs } from "../../../core/review/diff.ts";
import { explainRequest } from "../../../core/review/explain.ts";
import { publicGrantsOf } from "../../../core/review/exposure.ts";
import { whyNeverWins } from "../../../core/review/shadows.ts";
import { quota, scaled, seeded, timeLimit } from "../../support/seeded.ts";
import { AUTHORITIES, configOf, edited, file, request } from "./generators.ts";

const REQUESTS = await fc.sample(request, { ...seeded(1), numRuns: scaled(2500, 600) });
const FREEDOM = { deny: 0, ask: 1, allow: 2 };
const REFS = ["main", "a/x", "b/x"].map((branch) => `refs/heads/${branch}`);

/** By the name that a change gives them. */
function grantsOf({ homes: [home] }) {
  return { a: home.agents[0].grants, b: home.agents[1].grants, "*": makeAgent(home, "later").grants };
}

/** Each request is judged under one authority, and all authorities take turns. */
const authorityAt = (index: number) => AUTHORITIES[index % AUTHORITIES.length];

/** By the proxy's own functions. */
function verdictOn(grants, sent, authority) {
  const held = grantsUnder(grants, authority);
  const verdict = decide(held, sent);
  const server = verdict.grant && toolLimitOf(held, sent, verdict.grant);
  return { ...verdict, tools: server?.tools, effect: server && !isAtServer(server, sent) ? "deny" : verdict.effect };
}

/** Shares no code with the diff. */
function gains(before, after, sent, authority): boolean {
  const [was, now] = [verdictOn(before, sent, authority), verdictOn(after, sent, authority)];
  if (now.effect === "deny") return false;
  if (FREEDOM[now.effect] > FREEDOM[was.effect]) return true;
  const [had, has] = [was.grant, now.grant];
  if (has.injection.kind !== "none" && JSON.stringify(has.injection) !== JSON.stringify(had.injection)) return true;
  if ((has.perTurn ?? Infinity) > (had.perTurn ?? Infinity)) return true;
  const callsMore = (tool) => FREEDOM[toolEffect(now.tools, tool)] > FREEDOM[toolEffect(was.tools, tool)];
  if (sent.method === "POST" && ["find", "edit", "other"].some(callsMore)) return true;
  const pushes = ({ git }, ref) => !git || mayPush(git.push, ref);
  return sent.method === "POST" && REFS.some((ref) => pushes(has, ref) && !pushes(had, ref));
}

test(
  "promise 1: whenever a file allows a request or attaches a credential that the old one did not, diff widens",
  async () => {
    const seen = { gained: 0, quiet: 0 };
    await fc.assert(
      fc.property(fc.oneof({ arbitrary: edited, weight: 9 }, fc.tuple(file, file)), (files) => {
        const [before, after] = files.map(configOf);
        const { widens, changes } = diffConfigs(before, after);
        const [had, has] = [grantsOf(before), grantsOf(after)];
        for (const agent of ["a", "b", "*"]) {
          if (JSON.stringify(had[agent]) === JSON.stringify(has[agent])) continue;
          const witness = REQUESTS.find((sent, at) => gains(had[agent], has[agent], sent, authorityAt(at)));
          const told = changes.some(
            (change) =>
              change.widens &&
              change.agent === agent &&
              ["requests", "credentials", "push", "mcp"].includes(change.topic),
          );
          if (witness) expect({ agent, witness, told, widens }).toEqual({ agent, witness, told: true, widens: true });
          if (witness) seen.gained++;
          if (!told) seen.quiet++;
        }
      }),
      seeded(300),
    );
    // Both answers must be common, or a diff that always said yes would pass.
    expect(Math.min(seen.gained, seen.quiet)).toBeGreaterThan(quota(50));
  },
  timeLimit(120_000),
);

test(
  "renaming, and reordering what never ties, reports nothing",
  async () => {
    await fc.assert(
      fc.property(file, (before) => {
        const rewrite = (block) => {
          const grants = block.grants.map((one) => ({
            ...one,
            id: one.id && `new-${one.id}`,
            methods: one.methods?.toReversed(),
          }));
          return { ...block, grants: grants.toSorted((a, b) => a.host.localeCompare(b.host)) };
        };
        const after = {
          ...before,
          models: before.models.map((model) => ({ ...model, id: `new-${model.id}` })),
          email: before.email && { ...before.email, senders: before.email.senders.toReversed() },
          defaults: rewrite(before.defaults),
          own: rewrite(before.own),
        };
        expect(diffConfigs(configOf(before), configOf(after))).toEqual({ widens: false, changes: [] });
      }),
      seeded(150),
    );
  },
  timeLimit(120_000),
);

test(
  "a grant that is said never to win lets no request through",
  async () => {
    let found = 0;
    await fc.assert(
      fc.property(file, (written) => {
        const { a: grants } = grantsOf(configOf(written));
        const dead = grants.filter(
          (grant) => grant.effect !== "deny" && !grant.derivedFrom && whyNeverWins(grants, grant),
        );
        found += dead.length;
        const wins = (sent, at) =>
          dead.some(({ id }) => {
            const { grant, effect } = verdictOn(grants, sent, authorityAt(at));
            return effect !== "deny" && grant.id === id;
          });
        if (dead.length > 0) expect(REQUESTS.find(wins)).toBeUndefined();
      }),
      seeded(150),
    );
    expect(found).toBeGreaterThan(quota(20));
  },
  timeLimit(120_000),
);

test(
  "explain gives the proxy's verdict, and exposure lists every grant that lets public work through",
  async () => {
    const positions = { grant: () => undefined };
    let allowed = 0;
    await fc.assert(
      fc.property(file, (written) => {
        const [agent] = configOf(written).homes[0].agents;
        const listed = publicGrantsOf(agent).map(({ id }) => id);
        for (const [at, sent] of REQUESTS.slice(0, 300).entries()) {
          const { effect, grant } = verdictOn(agent.grants, sent, authorityAt(at));
          // The grants of repos and of search have further rules, which have tests of their own.
          if (grant?.github || refuseOperation(grant, sent) || grant?.derivedFrom?.startsWith("search:")) continue;
          expect(explainRequest({ positions }, agent, sent, authorityAt(at)).effect).toBe(effect);
          if (effect === "deny" || authorityAt(at).trust !== "public") continue;
          allowed++;
          expect(listed).toContain(grant.id);
        }
      }),
      seeded(40),
    );
    expect(allowed).toBeGreaterThan(quota(100));
  },
  timeLimit(120_000),
);
