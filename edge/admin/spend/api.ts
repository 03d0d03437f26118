import { api } from "../../../core/api/index.ts";
import type { LedgerRow, SpendView } from "../../../core/api/spend.ts";
import type { AgentConfig } from "../../../core/config/types.ts";
import { dayOf, daysBefore, toUsd } from "../../../core/spend/money.ts";
import { KINDS } from "../../../core/store/kinds.ts";
import { apiError } from "../../kernel/errors.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import { toPage } from "../../kernel/page.ts";
import type { Caps } from "../../policies/spend/caps.ts";
import { type Ledger, sumOf } from "../../policies/spend/ledger.ts";
import type { Totals } from "../../policies/spend/sums.ts";
import type { Agents } from "../../roster/agents.ts";
import type { Store } from "../../roster/store.ts";
import { serveSpendChart } from "./chart.ts";

const FIGURES = `model, nanos, estimated_nanos AS estimatedNanos, requests, input_tokens AS inputTokens,
  output_tokens AS outputTokens, 0 AS cachedTokens`;

type ModelRow = Totals & { model: string };
type DayRow = ModelRow & { day: string; agent: string; root: string };

function totalsOf(row: ModelRow): Omit<LedgerRow, "day" | "agentId" | "rootId"> {
  const { model, requests, inputTokens, outputTokens } = row;
  return { model, usd: toUsd(row.nanos), estimatedUsd: toUsd(row.estimatedNanos), requests, inputTokens, outputTokens };
}

interface Uses {
  store: Store;
  agents: Agents;
  ledger: Ledger;
  caps: Caps;
}

export function serveSpend(kernel: Kernel, uses: Uses): void {
  const { db } = kernel;
  const { store, agents, ledger, caps } = uses;

  const inFile = new Map(kernel.config?.agents.map((agent) => [agent.id, agent]));
  const fileLimitOf = (agentId: string): number | null =>
    (inFile.get(agentId) ?? kernel.config?.defaults)?.limitUsd ?? null;

  function view(agent: AgentConfig): SpendView {
    const { account, limitUsd = null } = caps.ofAgent(agent);
    const day = dayOf(kernel.now());
    return {
      agentId: agent.id,
      rootId: account,
      day,
      todayUsd: toUsd(ledger.spent(account, day)),
      ownUsd: toUsd(ledger.spentBy(agent.id, day)),
      reservedUsd: toUsd(ledger.reserved(account, "root")),
      limitUsd,
      fileLimitUsd: limitUsd === fileLimitOf(account) ? undefined : fileLimitOf(account),
    };
  }

  kernel.routes.serve(api.getSpend, ({ agent }) => view(agents.require(agent)));

  kernel.routes.serve(api.listSpend, ({ limit, cursor = "" }) =>
    toPage(
      agents.list().filter((agent) => agent.id > cursor),
      { limit, cursorOf: (agent) => agent.id, view },
    ),
  );

  kernel.routes.serve(api.readLedger, ({ agent, days, limit, cursor = "~" }) => {
    ledger.fileAll();
    const [day = "", afterAgent = "", root = "", ...model] = cursor.split(" ");
    const rows = db.all<DayRow>(
      `SELECT day, agent, root, ${FIGURES} FROM ledger WHERE day > :since AND (day, agent, root, model) < (:day, :afterAgent, :root, :model)
       ${agent === undefined ? "" : "AND (agent = :agent OR root = :agent)"}
       ORDER BY day DESC, agent DESC, root DESC, model DESC LIMIT :limit`,
      { since: daysBefore(kernel.now(), days), day, afterAgent, root, model: model.join(" "), agent, limit: limit + 1 },
    );
    return toPage(rows, {
      limit,
      cursorOf: (row) => [row.day, row.agent, row.root, row.model].join(" "),
      view: (row) => ({ day: row.day, agentId: row.agent, rootId: row.root, ...totalsOf(row) }),
    });
  });

  serveSpendChart(kernel, { ledger });

  kernel.routes.serve(api.getTurnSpend, ({ turn }) => {
    const rows = [
      ...db.all<ModelRow>(`SELECT ${FIGURES} FROM turn_costs WHERE turn = ? AND requests > 0 ORDER BY model`, turn),
      ...ledger.unfiled().flatMap((charge) => (charge.turn === turn ? { ...charge.totals, model: charge.model } : [])),
    ];
    const items = Array.from(
      Map.groupBy(rows, ({ model }) => model),
      ([model, own]) => totalsOf({ ...sumOf(own), model }),
    );
    return { usd: toUsd(sumOf(rows).nanos), items };
  });

  kernel.routes.serve(api.setLimit, ({ agent, limitUsd }, { caller }) => {
    const { account } = caps.ofAgent(agents.require(agent));
    if (account !== agent)
      throw apiError(
        409,
        `${agent} is a child, and spends from the cap of ${account}. Change that agent's cap instead.`,
      );
    const change = { kind: KINDS.cap.kind, by: caller.name };
    if (limitUsd !== null && limitUsd !== fileLimitOf(agent))
      store.put({ ...change, values: { agent, limitUsd: String(limitUsd) } }, agents.contributed());
    else store.remove({ ...change, id: agent });
    return view(agents.require(agent));
  });
}
