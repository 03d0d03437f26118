// A host with no sandboxes, on the real link: it records what its home asks, and says what the test tells it to.
import { vi } from "vitest";
import type { Client } from "../../console/client/client.ts";
import { api } from "../../core/api/index.ts";
import { keyPairFromSeed } from "../../core/keys.ts";
import type { AgentSpec } from "../../core/protocol/agent.ts";
import { PROTOCOL_VERSION } from "../../core/protocol/frames.ts";
import { type HomeCalls, type HostCalls, homeCalls, hostCalls } from "../../core/protocol/link.ts";
import { createPeer, type Handlers, type Peer } from "../../core/protocol/peer.ts";
import { signProof } from "../../core/protocol/proof.ts";
import type { Report } from "../../core/protocol/reports.ts";
import type { TurnOutcome, TurnStart } from "../../core/protocol/turn.ts";

const WAIT = { timeout: 20_000, interval: 1 };

export async function connectHost(options: {
  client: Client;
  home: string;
  id: string;
  handlers?: Partial<Handlers<HostCalls>>;
}) {
  const { client, home, id } = options;
  const keys = await keyPairFromSeed(crypto.getRandomValues(new Uint8Array(32)));
  const { ticket } = await client.call(api.enrolHost, { home, host: id, publicKey: keys.publicKey });
  const incarnation = crypto.randomUUID();
  const turns = new Map<string, TurnStart>();
  const unseen: TurnStart[] = [];
  const agents = new Map<string, AgentSpec>();
  const calls: { method: string; params: unknown }[] = [];
  let seq = 0;
  let peer: Peer<HomeCalls>;
  let wire: WebSocket;

  /** A call with no handler here is recorded, and answered with nothing. */
  const handlers: Partial<Handlers<HostCalls>> = {
    hello: async ({ nonce }) => ({
      token: await signProof(keys, { signer: "host", home, host: id, nonce }),
      nonce: crypto.randomUUID(),
      version: `scripted-${PROTOCOL_VERSION}`,
    }),
    "turns.reconcile": ({ turnIds }) => ({ unknown: turnIds.filter((turnId) => !turns.has(turnId)) }),
    "agents.put"(params) {
      for (const agent of params.agents) agents.set(agent.id, agent);
      return { unresolved: {} };
    },
    "agents.keep"({ agentIds }) {
      for (const agentId of agents.keys()) if (!agentIds.includes(agentId)) agents.delete(agentId);
    },
    "turn.start"(turn) {
      if (!turns.has(turn.turnId)) unseen.push(turn);
      turns.set(turn.turnId, turn);
    },
    ...options.handlers,
  };

  const linkState = async () => (await client.call(api.listHosts, { home })).items.find((item) => item.id === id)?.link;
  const host = {
    turns,
    agents,
    calls,
    handlers,
    incarnation,
    call: ((method, params, more) => peer.call(method, params, more)) as Peer<HomeCalls>["call"],
    report: (...reports: Report[]) =>
      peer.call("report", { incarnation, entries: reports.map((report) => ({ seq: ++seq, report })) }),
    /** Waits for a turn that the test has not yet taken. */
    nextTurn: (): Promise<TurnStart> => vi.waitUntil(() => unseen.shift(), WAIT),
    end: ({ turnId }: TurnStart, outcome: TurnOutcome) => host.report({ kind: "turn.ended", turnId, outcome }),
    answer: (turn: TurnStart, answer = "done") => host.end(turn, { kind: "answered", answer }),
    /** Goes past its own peer, and resolves to why the edge then hung up. */
    sendGarbage: (message: string | Uint8Array) =>
      new Promise<string>((resolve) => {
        wire.addEventListener("close", ({ reason }) => resolve(reason));
        wire.send(message);
      }),
    close: () => peer.close("the test hung up"),
    async disconnect() {
      host.close();
      await vi.waitUntil(async () => (await linkState()) !== "up", WAIT);
    },
    async connect() {
      await host.dial(() => {});
      await vi.waitUntil(async () => (await linkState()) === "up", WAIT);
    },
    /** Dials, and resolves to why the edge then hung up. */
    refusal: () => new Promise<string>((resolve, reject) => host.dial(resolve).catch(reject)),
    async dial(onClose: (reason: string) => void) {
      const response = await fetch(`${client.url}/link`, {
        headers: { authorization: `Bearer ${ticket}`, upgrade: "websocket" },
      });
      const socket = response.webSocket;
      if (!socket) throw new Error(`the edge answered ${response.status}: ${await response.text()}`);
      const own = createPeer({
        outgoing: homeCalls,
        incoming: hostCalls,
        handler: (method) => (params, context) => {
          calls.push({ method, params });
          return handlers[method]?.(params, context);
        },
        send: (text) => socket.send(text),
        onClose: () => socket.readyState === WebSocket.OPEN && socket.close(1000),
      });
      peer = own;
      wire = socket;
      socket.addEventListener("message", ({ data }) => own.receive(String(data)));
      socket.addEventListener("close", ({ reason }) => own.close(reason));
      socket.addEventListener("close", ({ reason }) => onClose(reason));
      socket.accept();
    },
  };
  await host.connect();
  return host;
}
