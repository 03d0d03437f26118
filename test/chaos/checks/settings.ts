// Checks that what the operator has set is what holds: the file, and the caps.
import { OUTPUT_TOKENS, PRICE } from "../config.ts";
import { passes, sumOf } from "../money.ts";
import type { Check } from "./check.ts";

/** Roost rounds each charge to a billionth. */
const ROUNDING_USD = 1e-6;
const LEAST_BILL_USD = (OUTPUT_TOKENS * PRICE.output) / 1e6;

export const SETTING_CHECKS = {
  /** Once a reload is confirmed, the home has the file's agents and no others. */
  file: {
    promises: [1],
    *find({ reloads }) {
      for (const { edition, agents } of reloads) {
        const differing = new Set(agents.inFile).symmetricDifference(new Set(agents.inHome));
        if (differing.size > 0) yield `after reload ${edition}, the file and the home differ in ${[...differing]}`;
      }
    },
  },

  /** A cap from the console holds only while it is below the file's. */
  console: {
    promises: [2],
    *find({ reloads }) {
      for (const { edition, limits } of reloads) {
        if (limits.inForce !== Math.min(limits.file, limits.console))
          yield `after reload ${edition}, a cap is $${limits.inForce}, with $${limits.file} in the file and $${limits.console} at the console`;
      }
    },
  },

  /** By the provider's own record, no cap is passed by more than one request. */
  caps: {
    promises: [8],
    *find({ caps, bills }) {
      if (!caps.some(({ reached }) => reached)) yield "no cap was reached, so none was tested";
      for (const { agent, usd, until } of caps) {
        const before = bills.filter((bill) => bill.agent === agent && bill.at < until);
        for (const day of Map.groupBy(before, ({ at }) => new Date(at).toISOString().slice(0, 10)).values()) {
          if (passes(day, usd)) yield `${agent} was billed $${sumOf(day).toFixed(4)} under a cap of $${usd}`;
        }
      }
    },
  },

  /** A request that is counted too low breaks a cap only by chance, so this looks at the counts themselves. */
  counted: {
    promises: [8],
    *find({ bills, ledger, charges }) {
      // In a sum, one that is too high would hide it.
      for (const { agentId, usd } of charges) {
        if (usd < LEAST_BILL_USD) yield `a request of ${agentId} was charged $${usd}, which is less than any bill`;
      }
      for (const [agent, own] of Map.groupBy(bills, (bill) => bill.agent)) {
        const [billed, counted] = [own, ledger.filter(({ agentId }) => agentId === agent)].map(sumOf);
        if (counted + ROUNDING_USD < billed)
          yield `${agent} was billed $${billed.toFixed(4)}, and Roost counted $${counted.toFixed(4)}`;
      }
    },
  },

  /** One that stayed open would hold a part of its cap. */
  reservations: {
    promises: [8],
    *find({ reservations }) {
      for (const { agentId, reservedUsd } of reservations) {
        if (reservedUsd > 0) yield `${agentId} still has $${reservedUsd} reserved, with no request open`;
      }
    },
  },
} satisfies Record<string, Check>;
