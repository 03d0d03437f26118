// The keys that the console takes: one for each provider that Roost knows, bound to that provider's origin.
import { PROVIDERS, SEARCH_PROVIDERS } from "../config/providers.ts";
import { messageOf } from "../errors.ts";

export interface KeySlot {
  provider: string;
  keyEnv: string;
  origin: string;
}

export const KEY_SLOTS: readonly KeySlot[] = Object.entries({ ...SEARCH_PROVIDERS, ...PROVIDERS }).flatMap(
  ([provider, { baseUrl, keyEnv }]) => (baseUrl && keyEnv ? { provider, keyEnv, origin: new URL(baseUrl).origin } : []),
);

/** Where a model or a search provider is, and which variable pays for it. */
export interface Keyed {
  baseUrl: string;
  keyEnv?: string;
}

export function slotOf({ baseUrl, keyEnv }: Keyed): KeySlot | undefined {
  return KEY_SLOTS.find((slot) => slot.keyEnv === keyEnv && slot.origin === new URL(baseUrl).origin);
}

/** A sentence for the operator. */
export function howToSetKey(keyed: Keyed): string {
  const slot = slotOf(keyed);
  const inEnvironment = `set ${keyed.keyEnv} in the environment of the plane or of the host`;
  return slot ? `Run \`roost key set ${slot.provider}\`, or ${inEnvironment}.` : `To fix it, ${inEnvironment}.`;
}

/** Why a host could not send a request. Where it lacks the key, its own advice leaves out the console. */
export function describeFailure(keyed: Keyed, error: unknown): string {
  const message = messageOf(error);
  const isUnset = message.includes(`${keyed.keyEnv}, which is not set`);
  return isUnset ? `${keyed.keyEnv} is not set. ${howToSetKey(keyed)}` : message;
}
