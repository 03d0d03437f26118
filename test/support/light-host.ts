// A host with no sandboxes, for volume. Its link and journal are the real ones, and it answers each turn at once.
import pino from "pino";
import type { Client } from "../../console/client/client.ts";
import { api } from "../../core/api/index.ts";
import { keyPairFromSeed } from "../../core/keys.ts";
import type { TurnStart } from "../../core/protocol/turn.ts";
import { openDatabase } from "../../host-agent/database.ts";
import { createJournal, type Journal } from "../../host-agent/journal.ts";
import { dialHome } from "../../host-agent/link/dial.ts";
import { createLink, type Link } from "../../host-agent/link/link.ts";
import { listenForHome } from "../../host-agent/link/listen.ts";

interface Options {
  home?: string;
  id?: string;
  /** Where it waits for its home to come over SSH. Without one, it dials out. */
  port?: number;
  /** What a turn does before it is answered. */
  work?(turn: TurnStart, host: { link: Link; journal: Journal }): Promise<void>;
}

export async function startLightHost(client: Client, answerTo: (prompt: string) => string, options: Options = {}) {
  const { home = "default", id = "local", port, work } = options;
  const keys = await keyPairFromSeed(crypto.getRandomValues(new Uint8Array(32)));
  const enrolment = { home, host: id, publicKey: keys.publicKey, port };
  const { ticket, homeKey, authorizedKey } = await client.call(api.enrolHost, enrolment);
  const log = pino({ level: "silent" });
  const journal = createJournal(openDatabase(":memory:"));
  const link = createLink({ identity: { home, id, keys, homeKey }, journal, log });
  const answers = new Map<string, string>();
  link.serve({
    "turns.reconcile": ({ turnIds }) => ({ unknown: turnIds.filter((turnId) => !answers.has(turnId)) }),
    "agents.put": () => ({ unresolved: {} }),
    "agents.keep"() {},
    "leases.renew"() {},
    "sandbox.remove"() {},
    "turn.start"(turn) {
      const { turnId, prompt } = turn;
      if (answers.has(turnId)) return;
      const answer = answerTo(prompt);
      answers.set(turnId, answer);
      const end = () => journal.append({ kind: "turn.ended", turnId, outcome: { kind: "answered", answer } });
      if (work) void work(turn, { link, journal }).then(end);
      else end();
    },
  });
  const stop = port ? await listenForHome(link, port) : dialHome(link, { url: client.url, ticket, log });
  return {
    authorizedKey,
    link,
    journal,
    /** One for each turn that it ran. */
    answers: () => [...answers.values()],
    isLinked: () => link.home() !== undefined,
    close() {
      stop();
      link.close();
    },
  };
}
