// Scripted hosts that keep each agent's files as bytes in memory.
import { api } from "../../../core/api/index.ts";
import { concatBytes } from "../../../core/bytes.ts";
import { BASIC, type Edge, startEdge } from "../support.ts";

export const fleetOf = (hosts: object[], agents: object[]) => ({
  models: BASIC.models,
  hosts: hosts.map((host) => ({ dialOut: true, ...host })),
  notify: [{ urlEnv: "NOTIFY_URL" }],
  agents,
});

export async function startFleet(config: object) {
  const edge = await startEdge(config, { NOTIFY_URL: "https://notify.test/" });
  const notices: { kind: string; title: string }[] = [];
  edge.servers.set("https://notify.test", async (request) => {
    notices.push(await request.json());
    return new Response();
  });
  const wake = async (agent: string) => (await edge.call(api.wake, { agent, text: "hello" })).eventId;
  const agent = (id: string) => edge.call(api.getAgent, { agent: id });
  return { edge, notices, wake, agent };
}

export async function hostWithFiles(edge: Edge, id: string, files = new Map<string, Uint8Array>()) {
  const purges = new Set<string>();
  const host = await edge.host({
    id,
    handlers: {
      "agent.purge"({ agentId, purgeId = crypto.randomUUID() }) {
        if (!purges.has(purgeId)) files.delete(agentId);
        purges.add(purgeId);
      },
      "volumes.agents": () => ({ agentIds: [...files.keys()] }),
      "volumes.remove": ({ agentId }) => {
        files.delete(agentId);
      },
      "volumes.export": ({ agentId }, { write }) => write(files.get(agentId) ?? new Uint8Array()),
      async "volumes.import"({ agentId }, { input }) {
        files.set(agentId, new Uint8Array());
        for await (const chunk of input) files.set(agentId, concatBytes(files.get(agentId), chunk));
      },
    },
  });
  /** Takes the next turn, in which the agent comes to have these files. */
  async function fill(bytes: Uint8Array) {
    const turn = await host.nextTurn();
    files.set(turn.sandbox.agentId, bytes);
    await host.report({ kind: "sandbox.state", sandbox: turn.sandbox, awake: true });
    return turn;
  }
  return { ...host, files, fill };
}

/** Bytes that do not repeat at any chunk's length. */
export const pattern = (length: number) => new Uint8Array(length).map((_, at) => at % 251);
