// A charge is one request. It is stored in its turn's tally, and filed in the sums with the others when the turn ends.
// Until then every figure here counts it from the tally, so a cap never waits for the filing. A charge that is orphaned,
// or still reserved when its turn ends, has a row of its own in `charges`.
import type { Cost } from "../../../core/spend/cost.ts";
import { dayOf } from "../../../core/spend/money.ts";
import type { Tallies } from "../../fleet/tallies.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import { addToSums, LEDGER_MIGRATIONS, type Totals } from "./sums.ts";

/** A long turn files its charges this often, which keeps its tally small. */
const MAX_UNFILED = 50;
/** So that an audit record which follows the filing still gets its cost. */
const REMEMBERED = 1000;

export type NewCharge = {
  id: string;
  /** When it was admitted, which fixes its day and its prices. */
  at: number;
  agent: string;
  /** The accounts that it counts against: the root agent's, and perhaps a second, such as a mail sender's. */
  root: string;
  payer: string | null;
  /** The events whose limit it counts against, as event-limits.ts writes them. */
  events: string | null;
  turn: string;
  model: string;
  host: string;
  process: string;
  /** The worst case, until it is settled. */
  nanos: number;
  /** What pricing it needs, until it is settled. */
  terms: string | null;
};

/** One that is `orphaned` counts at its worst case, and a late settlement still corrects it. `free` was never billed. */
export type Charge = NewCharge & { state: "reserved" | "orphaned" | "settled" | "free"; estimated: number };

/** It has `totals` once it is settled. */
type Tallied = Charge & { totals?: Totals };

declare module "../../fleet/tallies.ts" {
  interface Tally {
    charges?: Tallied[];
  }
}

export interface Ledger {
  get(chargeId: string): Charge | undefined;
  reserve(charge: NewCharge): Charge;
  allReserved(): Charge[];
  /** Returns how much more was thereby spent, which is less than zero for a correction. */
  book(charge: Charge, state: Exclude<Charge["state"], "reserved">, cost: Cost): number;
  spent(account: string, day: string): number;
  reserved(account: string, column: "root" | "payer"): number;
  reservedBy(root: string): Pick<Charge, "nanos" | "events">[];
  spentBy(agentId: string, day: string): number;
  /** What is settled, and not yet in the sums. */
  unfiled(): (Charge & { totals: Totals })[];
  /** Brings the tables of sums up to date, for whoever reads them directly. */
  fileAll(): void;
  /** Returns those of the turn's charges that are still reserved. */
  closeTurn(turnId: string): Charge[];
  /** Hears of charges as they are filed. Those of one call have the same accounts. A correction `replaces` an orphan. */
  onFiled(listener: (charges: [Charge, ...Charge[]], replaces?: Charge) => void): void;
}

const total = (charges: { nanos: number }[]): number => charges.reduce((sum, { nanos }) => sum + nanos, 0);

function totalsOf({ nanos, estimated, ...tokens }: Cost, requests: number): Totals {
  return { ...tokens, nanos, estimatedNanos: estimated ? nanos : 0, requests };
}

export function sumOf(all: Totals[]): Totals {
  const sum = (figure: keyof Totals): number => all.reduce((sum, totals) => sum + totals[figure], 0);
  return {
    nanos: sum("nanos"),
    estimatedNanos: sum("estimatedNanos"),
    requests: sum("requests"),
    inputTokens: sum("inputTokens"),
    outputTokens: sum("outputTokens"),
    cachedTokens: sum("cachedTokens"),
  };
}

export function createLedger({ db, retention }: Kernel, { tallies }: { tallies: Tallies }): Ledger {
  db.migrate("ledger", LEDGER_MIGRATIONS);
  retention.keep({ table: "charges", column: "at", key: "id", where: "state != 'reserved'" });
  retention.keep({ table: "turn_costs", column: "at", key: "turn, day, model", ordered: true });
  const listeners: Parameters<Ledger["onFiled"]>[0][] = [];
  const filed = new Map<string, Charge>();

  const stored = (query: string, ...values: string[]): number =>
    db.get<{ nanos: number | null }>(query, ...values)?.nanos ?? 0;
  const ofTurn = (turnId: string): Tallied[] => tallies.get(turnId)?.charges ?? [];
  const tallied = (): Tallied[] => tallies.all().flatMap(([, { charges = [] }]) => charges);
  const isReserved = ({ state }: Charge): boolean => state === "reserved";
  const settledIn = (charges: Tallied[]): (Charge & { totals: Totals })[] =>
    charges.flatMap(({ totals, ...charge }) => (totals ? { ...charge, totals } : []));
  const unfiled: Ledger["unfiled"] = () => settledIn(tallied());
  const unfiledOn = (day: string): Charge[] => unfiled().filter(({ at }) => dayOf(at) === day);

  function reservedWhere(column: "root" | "payer", account: string): Pick<Charge, "nanos" | "events">[] {
    const query = `SELECT nanos, events FROM charges INDEXED BY charges_reserved WHERE state = 'reserved' AND ${column} = ?`;
    return [
      ...db.all<Charge>(query, account),
      ...tallied().filter((charge) => isReserved(charge) && charge[column] === account),
    ];
  }

  function tellFiled(charges: [Charge, ...Charge[]], replaces?: Charge): void {
    for (const listener of listeners) listener(charges, replaces);
  }

  function file(turnId: string): void {
    const charges = ofTurn(turnId);
    if (charges.every(isReserved)) return;
    const alike = Map.groupBy(settledIn(charges), ({ at, root, payer, events, model }) =>
      JSON.stringify([dayOf(at), root, payer, events, model]),
    );
    for (const [first, ...more] of alike.values()) {
      if (!first) continue;
      const totals = sumOf([first, ...more].map((charge) => charge.totals));
      addToSums(db, first, totals);
      tellFiled([first, ...more]);
    }
    for (const charge of charges) if (!isReserved(charge)) filed.set(charge.id, charge);
    for (const id of filed.keys().take(Math.max(0, filed.size - REMEMBERED))) filed.delete(id);
    tallies.update(turnId, { charges: charges.filter(isReserved) });
  }

  function giveOwnRow({ id, at, agent, root, payer, events, turn, model, host, process, nanos, terms }: Charge): void {
    db.run(
      `INSERT INTO charges (id, at, agent, root, payer, events, turn, model, host, process, nanos, terms)
       VALUES (:id, :at, :agent, :root, :payer, :events, :turn, :model, :host, :process, :nanos, :terms)`,
      { id, at, agent, root, payer, events, turn, model, host, process, nanos, terms },
    );
    tallies.update(turn, { charges: ofTurn(turn).filter((charge) => charge.id !== id) });
  }

  const bookInRow: Ledger["book"] = (charge, state, cost) => {
    const { nanos, estimated } = cost;
    const terms = state === "orphaned" ? charge.terms : null;
    db.run("UPDATE charges SET state = :state, nanos = :nanos, estimated = :estimated, terms = :terms WHERE id = :id", {
      state,
      nanos,
      estimated,
      terms,
      id: charge.id,
    });
    const counted = charge.state === "orphaned";
    if (state === "free" && !counted) return 0;
    const before = counted ? charge.nanos : 0;
    const totals = totalsOf(cost, Number(state !== "free") - Number(counted));
    addToSums(db, charge, { ...totals, nanos: nanos - before, estimatedNanos: totals.estimatedNanos - before });
    tellFiled([{ ...charge, state, nanos, estimated: Number(estimated) }], counted ? charge : undefined);
    return nanos - before;
  };

  return {
    unfiled,
    get: (chargeId) =>
      tallied().find(({ id }) => id === chargeId) ??
      db.get<Charge>("SELECT * FROM charges WHERE id = ?", chargeId) ??
      filed.get(chargeId),
    allReserved: () => [
      ...db.all<Charge>("SELECT * FROM charges INDEXED BY charges_reserved WHERE state = 'reserved'"),
      ...tallied().filter(isReserved),
    ],
    spent: (account, day) =>
      stored("SELECT nanos FROM account_days WHERE day = ? AND account = ?", day, account) +
      total(unfiledOn(day).filter(({ root, payer }) => root === account || payer === account)),
    spentBy: (agentId, day) =>
      stored("SELECT sum(nanos) AS nanos FROM ledger WHERE day = ? AND agent = ?", day, agentId) +
      total(unfiledOn(day).filter(({ agent }) => agent === agentId)),
    reserved: (account, column) => total(reservedWhere(column, account)),
    reservedBy: (root) => reservedWhere("root", root),
    reserve(given) {
      const charge: Charge = { ...given, state: "reserved", estimated: 1 };
      tallies.update(charge.turn, { charges: [...ofTurn(charge.turn), charge] });
      return charge;
    },
    book(charge, state, cost) {
      const isTallied = ofTurn(charge.turn).some(({ id }) => id === charge.id);
      if (isTallied && state === "orphaned") giveOwnRow(charge);
      if (!isTallied || state === "orphaned") return bookInRow(charge, state, cost);
      const totals = state === "free" ? undefined : totalsOf(cost, 1);
      const booked = { ...charge, state, nanos: cost.nanos, estimated: Number(cost.estimated), terms: null, totals };
      const charges = ofTurn(charge.turn).map((each) => (each.id === charge.id ? booked : each));
      tallies.update(charge.turn, { charges });
      if (charges.filter((each) => !isReserved(each)).length >= MAX_UNFILED) file(charge.turn);
      return cost.nanos;
    },
    fileAll: () =>
      db.transaction(() => {
        for (const [turnId] of tallies.all()) file(turnId);
      }),
    closeTurn(turnId) {
      file(turnId);
      const open = ofTurn(turnId);
      for (const charge of open) giveOwnRow(charge);
      return open;
    },
    onFiled: (listener) => {
      listeners.push(listener);
    },
  };
}
