// Providers bill nothing for a request that they refuse or fail. A gateway that tires of waiting cannot speak for them.
import type { Model } from "../config/model.ts";
import { directProvider } from "../config/providers.ts";

/** The second is Cloudflare's. The work may go on behind the gateway. */
const GATEWAY_TIMEOUTS = [504, 524];
/** By OpenRouter's list of who supports cancelling. The others finish and bill an answer that nobody is reading. */
const STOP_WHEN_CUT = ["anthropic", "openai", "deepseek", "xai"];

export const stopsCutStreams = (model: Model): boolean => STOP_WHEN_CUT.includes(directProvider(model) ?? "");

export const mayBeBilled = (status: number): boolean => status < 300 || GATEWAY_TIMEOUTS.includes(status);
