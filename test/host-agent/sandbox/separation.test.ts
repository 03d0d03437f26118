// What keeps less trusted work from an agent's secrets, as far as it is settled before Docker is asked.
import { expect, test } from "vitest";
import { createPolicy } from "../../../host-agent/policy.ts";
import { blueprintOf } from "../../../host-agent/sandbox/container.ts";
import { launchOf } from "../../../host-agent/sandbox/launch.ts";

const agent = {
  id: "ada",
  grants: [],
  models: [],
  cli: { name: "sh", type: "custom", args: [], env: {} },
  env: { COLOUR: "green" },
  envFrom: { TOKEN: "THE_TOKEN" },
  secrets: { THE_TOKEN: "a-dummy-secret" },
};

test.each([
  ["its own sandbox", {}, "a-dummy-secret"],
  ["a colleague's isolated one", { isolation: "x", seesMemory: true }, "a-dummy-secret"],
  ["no stranger's, even in the operator's turn", { isolation: "x" }, undefined],
])("promise 11: an agent's envFrom secrets enter %s", async (_name, ref, token) => {
  const conversation = { sandbox: { agentId: "ada", ...ref }, sessionId: "s", trust: "operator" };
  const { env } = await launchOf(agent, conversation, { clis: { provide() {} }, policy: createPolicy({}) });
  expect([env.COLOUR, env.TOKEN]).toEqual(["green", token]);
});

test("the agent's own container is replaced each time that a grant is reserved for higher trust", () => {
  const where = { host: { id: "h" }, mounts: { sockets: "/s", hosts: "/h" }, sandbox: { agentId: "ada" } };
  const settings = [undefined, "participant", "operator"].map(
    (trust) => blueprintOf({ ...where, agent: { ...agent, grants: [{ id: "bank", trust }] } }).settings,
  );
  expect(new Set(settings).size).toBe(3);
});
