// The policy judges what `readGraphql` finds, and GitHub runs what `printGraphql` writes. The reference executor of
// GraphQL stands for GitHub here, and must run nothing that was not found.
import * as fc from "fast-check";
import { buildSchema, executeSync, parse } from "graphql";
import { expect, test } from "vitest";
import { readGraphql } from "../../../core/github/graphql.ts";
import { printGraphql } from "../../../core/github/graphql-body.ts";
import { isMarked } from "../../../core/github/mark.ts";
import { quota, seeded } from "../../support/seeded.ts";

const FIELDS = "{ comment(input: Any): Int, merge(input: Any): Int }";
const SCHEMA = buildSchema(`scalar Any type Query ${FIELDS} type Mutation ${FIELDS}`);
const of = fc.constantFrom;
const plain = (value: unknown) => JSON.parse(JSON.stringify(value ?? null));

/** The root fields that a server would run for this body. */
function run(text: string) {
  const { query, variables: variableValues, operationName } = JSON.parse(text);
  const calls = [];
  const fieldResolver = (_source, { input }, _context, { fieldName, operation }) =>
    calls.push({ operation: operation.operation, name: fieldName, input: plain(input) });
  executeSync({ schema: SCHEMA, document: parse(query), variableValues, operationName, fieldResolver });
  return calls;
}

const text = fc.oneof(
  fc.string({ unit: "binary", maxLength: 5 }),
  of('"""', '\\"""', '") merge(input: "', "\n  a\n b", "# }", "\\u0022", "\u2028", "\0"),
);
const string = fc.oneof(
  text.map((value) => JSON.stringify(value)),
  text.map((value) => `"""${value.replaceAll('"', "").replaceAll("\\", "")}"""`),
  of('"\\u{1F600}"', '"""a \\""" b"""'),
);
const variable = of("$a", "$b", "$constructor");
const member = fc.tuple(of("body", "event", "id"), fc.oneof(string, variable, of("APPROVE", "1e3", "null", "[$a]")));
const members = fc.uniqueArray(member, { maxLength: 3, selector: ([name]) => name });
// Each mutation has an input type of its own, so two of them never share a variable for the whole input.
const input = fc.oneof(
  of("$NAME"),
  members.map((pairs) => `{${pairs.map((pair) => pair.join(": "))}}`),
);
const gap = of(" ", ",", "\n", " # merge {\r", "\uFEFF");
const directive = of("", "", "", "@skip(if: true)", "@include(if: true)");

const { selections } = fc.letrec((tie) => ({
  selections: fc
    .tuple(fc.array(tie("selection"), { minLength: 1, maxLength: 3 }), gap)
    .map(([all, by]) => `{${all.join(by)}}`),
  selection: fc.oneof(
    { maxDepth: 2 },
    fc
      .tuple(of("", "x:", "y:", "comment:"), of("comment", "merge"), input, directive)
      .map(([alias, name, value, more]) => `${alias}${name}(input: ${value.replace("$NAME", `$${name}`)})${more}`),
    of("...F", "...G"),
    fc.tuple(of("", "on Mutation"), directive, tie("selections")).map((parts) => `... ${parts.join(" ")}`),
  ),
}));

const declared = of(
  "($a: Any, $b: Any, $constructor: Any, $comment: Any, $merge: Any)",
  '($a: Any = "a", $b: Any, $constructor: Any = 1, $comment: Any = {body: "b"}, $merge: Any = {id: 1})',
);
const given = fc.oneof(text, fc.constant(null), fc.record({ body: text, event: text }, { requiredKeys: [] }));
const body = fc
  .record({
    operations: fc.array(fc.tuple(of("mutation", "mutation", "query"), declared, selections), {
      minLength: 1,
      maxLength: 2,
    }),
    fragments: fc.tuple(selections, selections),
    variables: fc.record({ a: given, b: given, comment: given, merge: given, undeclared: given }, { requiredKeys: [] }),
    operationName: of("O0", "O0", "O1", undefined),
  })
  .map(({ operations, fragments: [f, g], ...rest }) => {
    const written = operations.map(([type, variables, set], at) => `${type} O${at}${variables} ${set}`);
    return JSON.stringify({
      query: `${written.join("\n")} fragment F on Mutation ${f} fragment G on Mutation ${g}`,
      ...rest,
    });
  });

test("what is sent on runs just what the agent's text would, and each field of it was found with its very input", async () => {
  let ran = 0;
  await fc.assert(
    fc.property(body, (sent) => {
      const request = readGraphql(sent);
      if (typeof request === "string") return;
      const calls = run(printGraphql(request, { marks: [], opens: [] }));
      expect(calls).toEqual(run(sent));
      const found = request.fields.map(({ operation, name, args }) => ({ operation, name, input: plain(args.input) }));
      expect(found).toEqual(expect.arrayContaining(calls));
      ran += calls.length;
    }),
    seeded(200),
  );
  expect(ran).toBeGreaterThan(quota(100));
});

test("a comment that is to be marked arrives marked, and marking changes no other field", async () => {
  await fc.assert(
    fc.property(body, (sent) => {
      const request = readGraphql(sent);
      if (typeof request === "string") return;
      const marks = request.fields.filter(({ name }) => name === "comment");
      const [before, after] = [run(sent), run(printGraphql(request, { marks, opens: [] }))];
      const withoutBody = ({ name, input }) => (name === "comment" ? { event: input?.event, id: input?.id } : input);
      expect(after.map(withoutBody)).toEqual(before.map(withoutBody));
      for (const { input } of after.filter(({ name }) => name === "comment")) expect(input.body).toSatisfy(isMarked);
    }),
    seeded(200),
  );
});

test("damaged text is refused in words, or is sent on as something that reads back the same", async () => {
  const damage = fc.array(fc.tuple(fc.nat(), of(...'{}()[]"\\$.#@:!\n', "", "\ud800")), { minLength: 1, maxLength: 2 });
  await fc.assert(
    fc.property(body, damage, (sent, changes) => {
      const { query, ...rest } = JSON.parse(sent);
      const characters = [...query];
      for (const [at, character] of changes) characters[at % characters.length] = character;
      const request = readGraphql(JSON.stringify({ ...rest, query: characters.join("") }));
      if (typeof request === "string") return;
      const printed = printGraphql(request, { marks: [], opens: [] });
      const again = readGraphql(printed);
      const fieldsOf = ({ fields }) => plain(fields.map(({ node, ...field }) => field));
      expect(fieldsOf(again)).toEqual(fieldsOf(request));
    }),
    seeded(200),
  );
});

test.each([
  ["fields", JSON.stringify({ query: "{a".repeat(1500) + "}".repeat(1500) })],
  ["values", JSON.stringify({ query: `{a(b: ${"[".repeat(500)}${"]".repeat(500)})}` })],
  ["variables", `{"query": "query($a: A) {a(b: $a)}", "variables": {"a": ${"[".repeat(1e5)}${"]".repeat(1e5)}}}`],
])("%s that nest without end are refused", (_, sent) => {
  expect(readGraphql(sent)).toBe("it nests over 50 levels deep");
});
