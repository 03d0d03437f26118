// Prices what hosts count, and sees that every reservation ends as a charge: settled once, or orphaned.
import * as z from "zod";
import { type Model, modelSchema, priceSchema } from "../../../core/config/model.ts";
import { newId } from "../../../core/ids.ts";
import { demandSchema } from "../../../core/protocol/spend.ts";
import { type Cost, costOf, worstCase } from "../../../core/spend/cost.ts";
import { dayOf, formatUsd, toNanos, toUsd } from "../../../core/spend/money.ts";
import { FREE, tariffOf } from "../../../core/spend/prices.ts";
import type { Links } from "../../fleet/link/links.ts";
import type { Reports } from "../../fleet/reports.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import type { Agents } from "../../roster/agents.ts";
import type { Catalogues } from "../../roster/catalogues.ts";
import type { Store } from "../../roster/store.ts";
import type { Inbox } from "../../work/inbox/inbox.ts";
import type { EndedTurn, Turns } from "../../work/turns/turns.ts";
import { type Admission, createAdmission } from "./admission.ts";
import type { Caps } from "./caps.ts";
import { createEventLimits } from "./event-limits.ts";
import type { Charge, Ledger } from "./ledger.ts";

/** For a host that never comes back. */
const ORPHAN_AFTER_MS = 30 * 60_000;
const NOTHING: Cost = { nanos: 0, estimated: false, inputTokens: 0, cachedTokens: 0, outputTokens: 0 };

/** Kept with the reservation, since the file may change before it is settled. */
const termsSchema = z.object({ model: modelSchema, demand: demandSchema, quoted: priceSchema.optional() });

interface Purchase {
  turnId: string;
  item: string;
  usd: number;
  /** With this, `usd` is only reserved while it runs. What it returns is charged, or `usd` if it throws. */
  buy?(): Promise<number>;
  /** Whether what `buy` threw shows that nothing was billed. */
  isUnbilled?(error: unknown): boolean;
}

export interface Spend {
  /** Charges a turn a fixed price. It waits, or is refused, as a model request would be. */
  charge(purchase: Purchase, signal?: AbortSignal): Promise<Admission>;
  /** Files the turn's charges, and lets requests that wait for room under a cap look again. */
  afterTurn(ended: EndedTurn): void;
  /** What a request has been charged, once it is over. */
  costOf(reservationId: string): { usd: number; estimated: boolean } | undefined;
}

interface Uses {
  store: Store;
  agents: Agents;
  catalogues: Catalogues;
  reports: Reports;
  links: Links;
  inbox: Inbox;
  turns: Turns;
  ledger: Ledger;
  caps: Caps;
}

export function createSpend(kernel: Kernel, uses: Uses): Spend {
  const { signals } = kernel;
  const { store, agents, catalogues, reports, links, inbox, turns, ledger, caps } = uses;
  const eventLimits = createEventLimits(kernel, { agents, inbox, turns, ledger });
  const admit = createAdmission(kernel, { agents, turns, ledger, caps, eventLimits });

  const orphanage = kernel.timers.define("spend.orphans", () => {
    orphanOverdue();
    for (const charge of ledger.allReserved()) watch(charge);
  });
  const watch = ({ at }: Charge): void => orphanage.setByLatest("", at + ORPHAN_AFTER_MS);

  function orphanOverdue(): void {
    for (const charge of ledger.allReserved()) {
      if (charge.at + ORPHAN_AFTER_MS <= kernel.now())
        orphan(charge, `host ${charge.host} has said nothing of it for half an hour`);
    }
  }

  function watchUnlinked(): void {
    for (const charge of ledger.allReserved()) if (!links.get(charge.host)) watch(charge);
  }

  // A timer costs rows. So a reservation has one only where no renewal of its turn's lease will come to look at it.
  signals.on("host.due", orphanOverdue);
  signals.on("host.failed", watchUnlinked);
  kernel.background("looking for open reservations", watchUnlinked);

  function clearOrphanage(): void {
    if (orphanage.at("") !== undefined && ledger.allReserved().length === 0) orphanage.clear("");
  }

  function book(charge: Charge, state: Exclude<Charge["state"], "reserved">, cost: Cost): void {
    const nanos = ledger.book(charge, state, cost);
    const agent = agents.get(charge.agent) ?? agents.get(charge.root);
    if (agent && dayOf(charge.at) === dayOf(kernel.now())) {
      for (const cap of [caps.ofAgent(agent), (charge.payer && caps.ofTurn(charge.turn)) || []].flat()) {
        caps.tell(cap, { nanos, agentId: agent.id });
      }
    }
    clearOrphanage();
    signals.emit("agent.updated", charge.agent);
    signals.emit("spend.changed");
    // A correction may bring a whole family back under its cap.
    if (nanos < 0) for (const { id } of agents.list()) if (inbox.hasQueued(id)) signals.emit("inbox.ready", id);
  }

  function orphan(charge: Charge, why: string): void {
    const message = `a request to ${charge.model} is charged its worst case, ${formatUsd(toUsd(charge.nanos))}, since ${why}`;
    kernel.log.write({ kind: "spend.orphaned", level: "warn", agentId: charge.agent, turnId: charge.turn, message });
    book(charge, "orphaned", { ...NOTHING, nanos: charge.nanos, estimated: true });
  }

  links.serve("spend.reserve", ({ reservationId, process, turnId, modelId, demand }, { hostId, signal }) => {
    const { rehearsal } = agents.get(turns.get(turnId)?.agent ?? "") ?? {};
    const model: Model | undefined = (rehearsal ?? store.view())?.models.find(({ id }) => id === modelId);
    if (!model) {
      const reason = `model ${modelId} is no longer configured`;
      return { admitted: false, code: "unknown_model", reason, fix: "Use another, or ask the operator." };
    }
    const quoted = catalogues.quoteFor(model);
    const tariff = tariffOf(model, kernel.now(), quoted);
    if (tariff && !tariff.knowsTier(demand.serviceTier)) {
      const reason = `the service tier ${JSON.stringify(demand.serviceTier)} has no known price for model ${modelId}`;
      return { admitted: false, code: "no_price", reason, fix: "Leave the tier out, or ask for the standard one." };
    }
    return admit(
      {
        id: reservationId,
        process,
        hostId,
        turn: turnId,
        model: modelId,
        worstNanos: tariff && worstCase(demand, tariff),
        terms: JSON.stringify({ model, demand, quoted }),
      },
      signal,
    );
  });

  reports.on("spend.settled", ({ reservationId, reading }, hostId) => {
    const charge = ledger.get(reservationId);
    if (charge?.host !== hostId || charge.terms === null) return;
    if (!reading) return book(charge, "free", NOTHING);
    const { model, demand, quoted } = termsSchema.parse(JSON.parse(charge.terms));
    // Only an agent with no cap can use a model with no price. Its tokens are still counted.
    book(charge, "settled", costOf(demand, reading, tariffOf(model, charge.at, quoted) ?? FREE));
  });

  reports.on("spend.restarted", ({ process }, hostId) => {
    for (const charge of ledger.allReserved()) {
      if (charge.host === hostId && charge.process !== process)
        orphan(charge, `host ${hostId} restarted while it was open`);
    }
  });

  return {
    afterTurn({ turn }) {
      for (const charge of ledger.closeTurn(turn.id)) watch(charge);
      signals.emit("spend.changed");
    },
    async charge({ turnId, item, usd, buy, isUnbilled }, signal) {
      const nanos = toNanos(usd);
      const onReserved = buy ? undefined : (charge: Charge): void => book(charge, "settled", { ...NOTHING, nanos });
      const id = newId("chg", kernel.now());
      const admission = await admit(
        { id, turn: turnId, model: item, process: "", terms: null, worstNanos: nanos, onReserved },
        signal,
      );
      if (!admission.admitted || !buy) return admission;
      function close(state: "settled" | "free", cost: Cost): void {
        const charge = ledger.get(id);
        if (charge) kernel.db.transaction(() => book(charge, state, cost));
      }
      const paid = await buy().catch((error: unknown) => {
        if (isUnbilled?.(error)) close("free", NOTHING);
        else close("settled", { ...NOTHING, nanos, estimated: true });
        throw error;
      });
      close("settled", { ...NOTHING, nanos: toNanos(paid) });
      return admission;
    },
    costOf(reservationId) {
      const charge = ledger.get(reservationId);
      if (!charge || charge.state === "reserved") return undefined;
      return { usd: toUsd(charge.nanos), estimated: charge.estimated === 1 };
    },
  };
}
