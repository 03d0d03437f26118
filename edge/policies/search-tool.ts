// The `web_search` tool. A search is judged by the agent's grants, reserved against its cap, sent from its host,
// and charged unless it never left or the provider refused it.

import * as z from "zod";
import { searchGrant } from "../../core/config/derive.ts";
import { SEARCH_PROVIDERS } from "../../core/config/providers.ts";
import type { SearchConfig } from "../../core/config/types.ts";
import { messageOf } from "../../core/errors.ts";
import { randomMarker } from "../../core/ids.ts";
import { parseJson } from "../../core/json.ts";
import { describeFailure, howToSetKey } from "../../core/models/keys.ts";
import { messageIn, troubleOf } from "../../core/models/trouble.ts";
import { decideUnder } from "../../core/policy/authority.ts";
import { framePublicData } from "../../core/prompt/frame.ts";
import { NOT_SENT } from "../../core/protocol/services.ts";
import { ENGINES, type Found } from "../../core/search/engines.ts";
import { searchPrice } from "../../core/search/price.ts";
import { mayBeBilled } from "../../core/spend/billed.ts";
import { formatUsd } from "../../core/spend/money.ts";
import type { HostFetch } from "../fleet/host-fetch.ts";
import type { Kernel } from "../kernel/kernel.ts";
import type { ProviderKeys } from "../roster/provider-keys.ts";
import type { Store } from "../roster/store.ts";
import type { ToolContext } from "../work/tools/context.ts";
import { ToolError, type Tools } from "../work/tools/tools.ts";
import type { Spend } from "./spend/spend.ts";

const TIMEOUT_MS = 50_000;
const MAX_TEXT_CHARS = 600;
const MAX_URL_CHARS = 2000;

const input = z.object({
  query: z.string().trim().min(1).max(400),
  count: z.number().int().min(1).max(20).default(8),
});
type Query = z.infer<typeof input>;

const UNPRICED =
  "Roost knows no price for the model that searches. The operator can set search.priceUsd in the config.";

class UnbilledSearch extends ToolError {}

const line = (text: string): string =>
  text
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .slice(0, MAX_TEXT_CHARS);

function render({ results, partial }: Found, count: number): string {
  const usable = results.filter(({ url }) => /^https?:\/\/\S+$/.test(url) && url.length <= MAX_URL_CHARS);
  const pages = usable.filter(({ url }, at) => usable.findIndex((other) => other.url === url) === at).slice(0, count);
  if (pages.length === 0 && partial) return "Nothing was found, but part of the search failed. Try again later.";
  if (pages.length === 0) return "Nothing was found. Try other words.";
  const listed = pages.map(({ title, url, snippet }, at) => `${at + 1}. ${line(title)}\n${url}\n${line(snippet)}`);
  return framePublicData(listed.join("\n\n"), randomMarker);
}

function failure(search: SearchConfig, response: Response, body: string, now: number): string {
  const { provider, keyEnv } = search;
  const { status, headers } = response;
  const trouble = troubleOf({ status, body, retryAfter: headers.get("retry-after") ?? undefined }, now);
  const advice = ENGINES[provider].advice?.[status];
  if (advice) return advice;
  // Perplexity answers 401 to both.
  const orUnpaid = provider === "perplexity" ? ", or its account has no credit left" : "";
  if (trouble?.kind === "rejected_key" && keyEnv)
    return `${provider} rejects the key in ${keyEnv}${orUnpaid}. Tell the operator: ${howToSetKey(search)}`;
  if (trouble?.kind === "no_credit")
    return `the account at ${provider} has no credit left, or is at its limit. Tell the operator.`;
  const wait = trouble?.retryAfterMs ? `in ${Math.ceil(trouble.retryAfterMs / 1000)} s` : "later";
  if (trouble?.kind === "busy") return `${provider} answered ${status}. Try again ${wait}.`;
  const said = messageIn(body);
  const problem = `${provider} answered ${status}, with no results that Roost can read. Tell the operator if it goes on.`;
  return said ? `${problem}\n${framePublicData(said, randomMarker)}` : problem;
}

interface Uses {
  store: Store;
  providerKeys: ProviderKeys;
  hostFetch: HostFetch;
  tools: Tools;
  spend: Spend;
}

export function installSearch(kernel: Kernel, uses: Uses): void {
  const { store, providerKeys, hostFetch, tools, spend } = uses;
  async function send(search: SearchConfig, query: Query, { agent, turn, authority }: ToolContext): Promise<Found> {
    const { method, path } = SEARCH_PROVIDERS[search.provider];
    const engine = ENGINES[search.provider];
    const grant = { ...searchGrant(search), layer: kernel.config?.search ? "file" : "console" } as const;
    const { scheme = "https", host, port = 443, pathPrefix = path } = grant;
    const request = { scheme, host, port, method, path: pathPrefix };
    const verdict = decideUnder(agent.grants, authority, request);
    if (verdict.effect !== "allow") throw new UnbilledSearch(`you may not search at ${host}: ${verdict.reason}.`);
    // A rehearsal's candidate must allow it too. A reload would add the grant for a provider that the console chose.
    const trial = agent.rehearsal && decideUnder(agent.rehearsal.grants, authority, request);
    if (trial && trial.effect !== "allow" && (trial.grant || grant.layer === "file"))
      throw new UnbilledSearch(`you may not search at ${host}: ${trial.reason}.`);

    const url = new URL(search.baseUrl + path);
    const parameters = engine.parameters(query, search);
    const headers = new Headers({ accept: "application/json" });
    if (method === "POST") headers.set("content-type", "application/json");
    else for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, String(value));
    const auditAs = { agentId: agent.id, turnId: turn.id, trust: authority.trust, eventId: authority.eventId };
    const fetch = hostFetch.under({ grant, hostId: turn.host, auditAs, timeoutMs: TIMEOUT_MS });
    const { response, body } = await fetch(url, {
      method,
      headers,
      body: method === "POST" ? JSON.stringify(parameters) : undefined,
    })
      .then(async (answer) => ({ response: answer, body: await answer.text() }))
      .catch((error: unknown) => {
        const message = `the search failed: ${describeFailure(search, error)}`;
        throw messageOf(error).endsWith(NOT_SENT) ? new UnbilledSearch(message) : new ToolError(message);
      });
    const found = response.ok ? engine.answer.safeParse(parseJson(body)).data : undefined;
    if (found) return found;
    const message = failure(search, response, body, kernel.now());
    throw mayBeBilled(response.status) ? new ToolError(message) : new UnbilledSearch(message);
  }

  tools.define({
    name: "web_search",
    description: "Search the web.",
    // A CLI keeps the tools that it starts with, so one that may go on for long has this before a provider is chosen.
    offered: ({ events }) => store.view()?.search !== undefined || !events[0].details.ownConversation,
    input,
    inShadow: "runs",
    async run(query, context) {
      const search = store.view()?.search;
      if (!search) {
        throw new ToolError(
          "no search provider is chosen. The operator can choose one with `roost search use PROVIDER` (openai, perplexity, brave or searxng), or under `search` in config.yaml.",
        );
      }
      const usd = searchPrice(search, kernel.now());
      if (usd === undefined) throw new ToolError(UNPRICED);
      let found: Found = { results: [] };
      async function buy(chosen: SearchConfig): Promise<number> {
        found = await send(chosen, query, context);
        return searchPrice(chosen, kernel.now(), found.usage) ?? 0;
      }
      const item = `search:${search.provider}`;
      const admission = await spend.charge({
        turnId: context.turn.id,
        item,
        usd,
        buy: () => buy(search),
        isUnbilled: (error) => error instanceof UnbilledSearch,
      });
      if (!admission.admitted) throw new ToolError(`${admission.reason.replace(/\.$/, "")}. ${admission.fix}`);
      return render(found, query.count);
    },
  });

  store.refiners.push({
    section: "search",
    refine(section) {
      const search = store.view()?.search;
      if (!search) return section;
      const usd = searchPrice(search, kernel.now());
      const roughly = search.provider === "openai" && search.priceUsd === undefined ? "up to about " : "";
      const cost = usd ? `, for ${roughly}${formatUsd(usd)} each` : usd === 0 ? ", for nothing" : `. ${UNPRICED}`;
      const unpaid = search.keyEnv !== undefined && providerKeys.sourceOf(search) === "missing";
      const key = unpaid ? `, but ${search.keyEnv} is not set. ${howToSetKey(search)}` : "";
      return { ...section, setUp: !unpaid && usd !== undefined, status: section.status + cost + key };
    },
  });
}
