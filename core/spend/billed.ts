// Providers bill nothing for a request that they refuse or fail. A gateway that tires of waiting cannot speak for them.

/** The second is Cloudflare's. The work may go on behind the gateway. */
const GATEWAY_TIMEOUTS = [504, 524];

export const mayBeBilled = (status: number): boolean => status < 300 || GATEWAY_TIMEOUTS.includes(status);
