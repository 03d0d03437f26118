// A model's key goes only to an endpoint that is free, or that is metered and names a configured model.
import type { Model } from "../../../core/config/model.ts";
import { isRecord, objectOf, parseJson } from "../../../core/json.ts";
import { toolsOf } from "../../../core/models/request-tools.ts";
import { authorityOf, sameTarget, targetOfUrl } from "../../../core/policy/target.ts";
import type { Demand } from "../../../core/protocol/spend.ts";
import { stopsCutStreams } from "../../../core/spend/billed.ts";
import { demandOf, whyUnmetered } from "../../../core/spend/demand.ts";
import { type Endpoint, endpointOf } from "../../../core/spend/endpoints.ts";
import type { Exchange, Stage } from "../exchange.ts";
import { createFitModelCall, type FitModelCall, type ModelCallOptions } from "../model-calls/index.ts";
import { badRequest, Refusal } from "../refusal.ts";
import { createReserve, type ReserveOptions } from "../reservations.ts";
import { type ReadWhole, setBody } from "../whole-body.ts";

/** Query parameters can stand for members of the body at Google, so only these pass. */
const QUERY = /^(?:\?(?:(?:alt|beta|key|api-version)=[^&;]*&?)*)?$/;

type Metered = Extract<Endpoint, { kind: "metered" }>;

export function meterStage(options: ReserveOptions & ModelCallOptions & { readWhole: ReadWhole }): Stage {
  const reserve = createReserve(options);
  const fitCall = createFitModelCall(options);

  async function meter(exchange: Exchange, models: Model[], endpoint: Metered): Promise<undefined> {
    const { turnId } = exchange.flight.record;
    if (turnId === undefined) throw new Error("a model request with no turn reached the meter");
    if (!QUERY.test(exchange.query)) throw unmetered("its query may change what it costs", "Put it all in the body.");
    const request = await options
      .readWhole(exchange, "meter it")
      .then((sent) => prepare(exchange, { sent, models, endpoint, fitCall }));
    await reserve(exchange, { turnId, ...request });
    return undefined;
  }

  return (exchange) => {
    if (!exchange.isModelRequest) return undefined;
    if (exchange.websocket) {
      const reason = "a model cannot be metered over a WebSocket";
      throw new Refusal({ status: 426, code: "not_metered", reason, fix: "Send it as a plain HTTP request." });
    }
    const served = exchange.agent.models.filter((model) => sameTarget(targetOfUrl(model.baseUrl), exchange));
    const models = served.filter((model) => endpointOf(model, exchange));
    const endpoint = models[0] && endpointOf(models[0], exchange);
    if (endpoint?.kind === "metered") return meter(exchange, models, endpoint);
    if (endpoint) {
      const keyed = models.find(({ id }) => exchange.verdict.grant?.derivedFrom === `model:${id}`) ?? models[0];
      addHeaders(exchange, keyed);
      return undefined;
    }
    throw unmetered(
      `${exchange.method} ${authorityOf(exchange)}${exchange.path} is neither a model call nor free`,
      "For other endpoints, ask the operator for a grant with a key that no model uses.",
    );
  };
}

/** The model's replace the client's, but for a list of betas, where the CLI needs its own too. */
function addHeaders({ headers }: Exchange, model: Model | undefined): void {
  for (const [name, value] of Object.entries(model?.headers ?? {}))
    headers[name] = name === "anthropic-beta" && headers[name] ? `${headers[name]},${value}` : value;
}

function unmetered(why: string, fix: string): Refusal {
  return new Refusal({ code: "not_metered", reason: `Roost cannot meter this use of a model, since ${why}`, fix });
}

/** Leaves in the exchange what is to be sent. Only those bytes are held while the request waits. */
function prepare(
  exchange: Exchange,
  { sent, models, endpoint, fitCall }: { sent: Buffer; models: Model[]; endpoint: Metered; fitCall: FitModelCall },
): { modelId: string; demand: Demand; stopsWhenCut: boolean } {
  const { api } = endpoint;
  const body = parseJson(sent.toString());
  if (!isRecord(body)) throw badRequest("a model request's body must be a JSON object", "Send one, uncompressed.");
  const model = chooseModel(models, endpoint.model ?? body.model);
  const tools = toolsOf(api, body);
  const why = whyUnmetered(body, tools);
  if (why) throw unmetered(why, "Leave it out.");
  const streamed = endpoint.streamed ?? body.stream === true;
  fitCall(exchange, { api, model, body, streamed, hasTools: tools.length > 0 });
  // Mistral reports usage unasked, and refuses the member.
  if (api === "openai-chat" && streamed && model.provider !== "mistral") {
    body.stream_options = { ...objectOf(body.stream_options), include_usage: true };
  }
  // Written afresh, so that upstream cannot read a repeated member differently.
  const text = JSON.stringify(body);
  const bytes = Buffer.from(text);
  setBody(exchange, bytes);
  addHeaders(exchange, model);
  exchange.headers["content-type"] = "application/json";
  exchange.headers["accept-encoding"] = "identity";
  // Models that share an address tie on it, and each has its own key.
  if (exchange.verdict.grant?.derivedFrom?.startsWith("model:")) {
    exchange.keyGrant = exchange.agent.grants.find((grant) => grant.derivedFrom === `model:${model.id}`);
  }
  const demand = demandOf({ api, body, text, bytes: bytes.length, tools, model });
  return { modelId: model.id, demand, stopsWhenCut: streamed && stopsCutStreams(model) };
}

function chooseModel(models: Model[], name: unknown): Model {
  const model = typeof name === "string" && models.find(({ model }) => model === name || model === `models/${name}`);
  if (model) return model;
  throw new Refusal({
    code: "unknown_model",
    reason: `the model ${JSON.stringify(name ?? "").slice(0, 100)} is not configured at this address`,
    fix: `Use one of ${models.map(({ model }) => model).join(", ")}, or ask the operator to add it under models.`,
  });
}
