import type { ReactNode } from "react";
import { useSearchParams } from "wouter";
import { api } from "../../../core/api/index.ts";
import type { SpendView } from "../../../core/api/spend.ts";
import { overrideOf } from "../../shared/format.ts";
import { pathTo } from "../data/paths.ts";
import { useQuery } from "../data/query.ts";
import { useHome, useHomeState, useSession } from "../data/session.ts";
import { List, Loaded, Row } from "../ui/list.tsx";
import { SpendMeter } from "../ui/marks.tsx";
import { Empty, Page, Section } from "../ui/page.tsx";
import { ChangeCap } from "./settle.tsx";
import { SpendChart } from "./spend-chart.tsx";

const SPANS_DAYS = [14, 30, 90];
const COLOURS = 6;
/** A large home's ledger is too long to read at every charge. */
const CHART_PAUSE_MS = 3000;

function Cap({ spend }: { spend: SpendView }): ReactNode {
  const { home, live } = useHome();
  const agent = spend.agentId;
  return (
    <Row title={agent} href={pathTo(home, "agents", agent)} detail={overrideOf(spend)}>
      <SpendMeter spent={spend} />
      <ChangeCap home={home} spend={spend} after={live.reload} />
    </Row>
  );
}

export function Spend(): ReactNode {
  const { client } = useSession();
  const { id: home, agents = [] } = useHomeState();
  const [search, setSearch] = useSearchParams();
  const agent = search.get("agent") || undefined;
  const days = SPANS_DAYS.find((span) => String(span) === search.get("days")) ?? 14;
  const by = search.get("by") === "model" ? "model" : "agent";
  const roots = agents.flatMap(({ spend }) => (spend && spend.rootId === spend.agentId ? spend : []));
  const shown = roots.filter(({ agentId }) => agentId === (agent ?? agentId));
  const capUsd = shown.reduce((sum, { limitUsd }) => sum + (limitUsd ?? Infinity), 0);
  const input = { home, agent, by, days, most: COLOURS } as const;
  const chart = useQuery(JSON.stringify(input), () => client.call(api.chartSpend, input), { pauseMs: CHART_PAUSE_MS });

  const choose = (name: string, label: string, options: [value: string, text: string][]): ReactNode => (
    <select
      aria-label={label}
      value={search.get(name) ?? options[0]?.[0]}
      onChange={({ target }) => setSearch({ ...Object.fromEntries(search), [name]: target.value })}
    >
      {options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
  return (
    <Page
      title="Spend"
      lead="As the proxy counted it. A child's spending counts against its topmost ancestor's cap."
      actions={
        <>
          {choose("agent", "Agent", [
            ["", "All agents"],
            ...roots.map(({ agentId }): [string, string] => [agentId, agentId]),
          ])}
          {choose("by", "Split", [
            ["agent", "By agent"],
            ["model", "By model"],
          ])}
          {choose(
            "days",
            "Span",
            SPANS_DAYS.map((span) => [String(span), `${span} days`]),
          )}
        </>
      }
    >
      <Loaded query={chart}>
        {(read) =>
          read.series.length === 0 ? (
            <Empty text={`Nothing was spent in ${days} days. Wake an agent, and its model's cost shows here.`} />
          ) : (
            <SpendChart chart={read} capUsd={capUsd > 0 && capUsd < Infinity ? capUsd : undefined} />
          )
        }
      </Loaded>
      <Section title="Today, against the caps">
        <List
          items={shown.toSorted((a, b) => b.todayUsd - a.todayUsd)}
          empty="No agents yet. `roost new NAME` makes one."
        >
          {(spend) => <Cap key={spend.agentId} spend={spend} />}
        </List>
      </Section>
    </Page>
  );
}
