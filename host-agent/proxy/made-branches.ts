// Public work that was given no branch may make new ones, and move those. A branch belongs to the work that last made
// it. The proxy notes that as the server confirms it, and the home keeps the list, which survives a restart and a move.
import { originOf } from "../../core/policy/target.ts";
import type { Journal } from "../journal.ts";
import type { Exchange } from "./exchange.ts";
import { type HomeLink, withHome } from "./home.ts";

/** These need no word from the home, which may not have had their report yet. */
const RECENT_BRANCHES = 10_000;
const MAX_REPORT_BYTES = 64 * 1024;

export interface MadeBranches {
  /** Those of these refs that the exchange's work made. `url` is the repository's web address, in lowercase. */
  among(exchange: Exchange, url: string, refs: string[]): Promise<Set<string>>;
  /** Notes those of a push's new refs that the server takes. It refuses one that exists already. */
  watch(exchange: Exchange, refs: string[]): void;
}

/** The repository that a push goes to, as `among` takes it. */
export const pushedTo = (exchange: Exchange): string =>
  (originOf(exchange) + exchange.path.replace(/(?:\.git)?\/git-receive-pack$/, "")).toLowerCase();

/** Only public work is confined to its branches, and it is known by its event. */
const makerOf = ({ flight: { authority } }: Exchange): string | undefined =>
  authority.trust === "public" ? authority.eventId : undefined;

export function createMadeBranches({ link, journal }: { link: HomeLink; journal: Journal }): MadeBranches {
  const recent = new Map<string, string | undefined>();
  const keyOf = ({ sandbox }: Exchange, url: string, ref: string): string => `${sandbox.agentId} ${url} ${ref}`;

  function note(exchange: Exchange, refs: string[]): void {
    const [url, eventId] = [pushedTo(exchange), makerOf(exchange)];
    for (const ref of refs) recent.set(keyOf(exchange, url, ref), eventId);
    for (const oldest of recent.keys().take(Math.max(0, recent.size - RECENT_BRANCHES))) recent.delete(oldest);
    journal.append({ kind: "git.made", agentId: exchange.sandbox.agentId, url, refs, eventId });
  }

  return {
    async among(exchange, url, refs) {
      const eventId = makerOf(exchange);
      if (eventId === undefined) return new Set();
      const own = refs.filter((ref) => recent.get(keyOf(exchange, url, ref)) === eventId);
      const older = refs.filter((ref) => !recent.has(keyOf(exchange, url, ref)));
      if (older.length === 0) return new Set(own);
      const { signal } = exchange.flight;
      const question = { agentId: exchange.sandbox.agentId, url, refs: older, eventId };
      return new Set(own.concat(await withHome(link, signal, (home) => home.call("git.own", question, { signal }))));
    },
    watch(exchange, refs) {
      let report = Buffer.alloc(0);
      exchange.observers.push({
        data(chunk) {
          if (report.length < MAX_REPORT_BYTES) report = Buffer.concat([report, chunk]);
        },
        end() {
          const taken = refs.filter((ref) => report.includes(`ok ${ref}\n`) && !report.includes(`ng ${ref} `));
          if (taken.length > 0) note(exchange, taken);
        },
      });
    },
  };
}
