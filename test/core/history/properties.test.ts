import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Document, visit } from "yaml";
import { grantsUnder } from "../../../core/policy/authority.ts";
import { decide } from "../../../core/policy/decide.ts";
import { authorityOf } from "../../../core/policy/target.ts";
import { diffConfigs } from "../../../core/review/diff.ts";
import { explainRequest } from "../../../core/review/explain.ts";
import { IS_SHORT_RUN, quota, scaled, seeded, timeLimit } from "../../support/seeded.ts";
import { AUTHORITIES, file, request } from "../review/generators.ts";
import { load, tightened } from "./support.ts";

const PROBES = await fc.sample(request, { ...seeded(1), numRuns: scaled(600, 150) });
const FREEDOM = { deny: 0, ask: 1, allow: 2 };
const CASES = 20;

/** The file in one of the ways in which people write YAML, with comments wherever `marks` says. */
function write({ own, server, ...rest }, { flowFrom, indentSeq, marks }): string {
  const mcp = [{ id: "shelved", url: "https://x.a.test/a/b", ...server }];
  const value = JSON.parse(JSON.stringify({ ...rest, mcp, agents: [{ id: "a", ...own }, { id: "b" }] }));
  const document = new Document(value);
  let seen = 0;
  visit(document, {
    Node(key, node, path) {
      if ("items" in node && path.length > flowFrom) node.flow = true;
      // The library writes a comment on an empty collection in a way that it cannot read.
      const mark = key === "key" || ("items" in node && node.items.length === 0) ? 0 : marks[seen++ % marks.length];
      if (mark === 1) node.comment = ` note ${seen}.`;
      if (mark === 2 && typeof key === "number") node.commentBefore = ` note ${seen}.`;
    },
  });
  return document.toString({ indentSeq });
}

const style = fc.record({
  flowFrom: fc.constantFrom(4, 5, 6, 7, 99, 99),
  indentSeq: fc.boolean(),
  marks: fc.array(fc.constantFrom(0, 0, 0, 0, 1, 2), { minLength: 1, maxLength: 11 }),
});
const sent = fc.array(
  fc.record({ agent: fc.constantFrom(0, 1), authority: fc.constantFrom(...AUTHORITIES), request }),
  { minLength: 60, maxLength: 120 },
);
const notesIn = (text: string) => new Set(text.match(/# note \d+\./g));

test(
  "a proposal never widens, never refuses or changes a recorded request that was allowed, and keeps every comment",
  async () => {
    const seen = { edits: 0, narrowed: 0, kept: 0, passed: 0 };
    await fc.assert(
      fc.asyncProperty(file, style, sent, async (written, layout, requests) => {
        const text = write(written, layout);
        const before = load(text);
        const explain = (loaded, { agent, authority, request: facts }) => {
          const { effect, credentials } = explainRequest(
            loaded,
            loaded.config.homes[0].agents[agent],
            facts,
            authority,
          );
          return { effect, credentials };
        };
        const works = requests.map((one) => {
          const refused = explain(before, one).effect === "deny" || undefined;
          const record = { ...one.request, host: authorityOf(one.request), refused };
          return { agent: "ab"[one.agent], ...one.authority, requests: [record] };
        });
        const proposal = await tightened(text, works);
        const after = load(proposal.text);

        expect(diffConfigs(before.config, after.config).changes.filter(({ widens }) => widens)).toEqual([]);
        // By the proxy's function alone, so that this does not rest on the diff that the proposal also asks.
        for (const [at, probe] of PROBES.entries()) {
          const [was, now] = [before, after].map(({ config }) =>
            decide(
              grantsUnder(config.homes[0].agents[at % 2].grants, AUTHORITIES[(at >> 1) % AUTHORITIES.length]),
              probe,
            ),
          );
          const gainsKey = now.effect !== "deny" && now.grant.injection.kind !== "none";
          if (FREEDOM[now.effect] > FREEDOM[was.effect]) expect.fail(`it now passes ${JSON.stringify(probe)}`);
          if (gainsKey) expect(now.grant.injection).toEqual(was.grant.injection);
        }
        const passed = requests.filter((_, at) => !works[at].requests[0].refused);
        expect(passed.map((one) => explain(after, one))).toEqual(passed.map((one) => explain(before, one)));
        expect(notesIn(proposal.text)).toEqual(notesIn(text));
        // With no anchors in the file, this would mean that an edit had damaged the text.
        expect(proposal.kept.filter(({ why }) => why === "shared")).toEqual([]);

        seen.edits += proposal.edits.length;
        seen.narrowed += proposal.edits.filter(({ scopes }) => scopes.length > 0).length;
        seen.kept += proposal.kept.length;
        seen.passed += passed.length;
      }),
      { ...seeded(CASES), endOnFailure: true },
    );
    // Proposing nothing would pass all of the above.
    expect(seen.narrowed).toBeGreaterThan(quota(CASES / 2));
    if (!IS_SHORT_RUN) expect(seen.edits).toBeGreaterThan(seen.kept);
    expect(seen.passed).toBeGreaterThan(quota(3 * CASES));
  },
  timeLimit(60_000),
);
