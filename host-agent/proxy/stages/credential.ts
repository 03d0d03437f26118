// Attaches the grant's credential, and has the echoes masked of all that go to this server.
import { carrierOf } from "../../../core/github/carrier.ts";
import type { CredentialFor } from "../credentials/index.ts";
import type { Masks } from "../credentials/masks.ts";
import { readableEncodings } from "../encoding.ts";
import type { Stage } from "../exchange.ts";

export function credentialStage({ credentialFor, masks }: { credentialFor: CredentialFor; masks: Masks }): Stage {
  return async (exchange) => {
    const { agent, headers, flight } = exchange;
    const grant = exchange.keyGrant ?? carrierOf(exchange.grants, exchange.verdict.grant, exchange);
    const credential = grant && (await credentialFor({ agent, grant, signal: flight.signal }));
    if (credential) {
      credential.attach(exchange);
      flight.record.credential = credential.refs;
    }
    exchange.mask = masks.of(agent, exchange) ?? credential?.mask;
    if (!exchange.mask) return undefined;

    // What the proxy cannot decompress, it cannot mask.
    if (headers["accept-encoding"]) headers["accept-encoding"] = readableEncodings(headers["accept-encoding"]);
    if (exchange.websocket) delete headers["sec-websocket-extensions"];
    return undefined;
  };
}
