// A WebSocket once upstream has accepted it. What a server that gets a credential says is masked.
import type { Duplex } from "node:stream";
import type { Exchange } from "./exchange.ts";
import type { HeaderMap } from "./headers.ts";
import type { Mask } from "./mask.ts";
import { rawHead } from "./refusal.ts";
import { maskedHeaders } from "./response.ts";
import { splice } from "./splice.ts";

const FIN = 0x80;
const CONTROL = 0x08;

export interface ClientSocket {
  socket: Duplex;
  /** From here on no HTTP response may be written to it. */
  taken: boolean;
}

export async function relayWebSocket(options: {
  exchange: Exchange;
  client: ClientSocket;
  upstream: Duplex;
  headers: HeaderMap;
}): Promise<void> {
  const { exchange, client, upstream, headers } = options;
  const { flight, gate, mask } = exchange;
  upstream.on("error", () => upstream.destroy());
  client.taken = true;
  flight.record.status = 101;
  client.socket.write(
    rawHead(101, { ...maskedHeaders(exchange, headers), connection: "Upgrade", upgrade: "websocket" }),
    "latin1",
  );
  await splice({
    flight,
    client: client.socket,
    upstream,
    outward: gate && ((chunk) => gate().then(() => chunk)),
    inward: mask && maskFrames(mask),
  });
}

/**
 * Masks a server's messages and control frames. Data is framed anew as it comes, which RFC 6455
 * allows an intermediary, so no message is buffered and none waits for the next.
 */
export function maskFrames(mask: Mask): (chunk: Buffer) => Buffer {
  const data = mask.stream();
  let pending: Buffer = Buffer.alloc(0);
  /** The data frame being read: its first byte, less the opcode once that is sent, and the bytes to come. */
  let current: { first: number; left: number } | undefined;

  return (chunk) => {
    const out: Buffer[] = [];
    pending = pending.length > 0 ? Buffer.concat([pending, chunk]) : chunk;
    while (pending.length > 0) {
      if (!current) {
        const head = readFrameHead(pending);
        if (!head) break;
        if (head.first & CONTROL) {
          if (head.length > 125) throw new Error("a control frame is too long");
          const end = head.size + head.length;
          if (pending.length < end) break;
          const own = mask.stream();
          out.push(pending.subarray(0, head.size), own.push(pending.subarray(head.size, end)), own.flush());
          pending = pending.subarray(end);
          continue;
        }
        current = { first: head.first, left: head.length };
        pending = pending.subarray(head.size);
      }
      const piece = pending.subarray(0, current.left);
      pending = pending.subarray(piece.length);
      current.left -= piece.length;
      const last = current.left === 0 && (current.first & FIN) !== 0;
      const payload = Buffer.concat(last ? [data.push(piece), data.flush()] : [data.push(piece)]);
      out.push(frameHead(last ? current.first : current.first & ~FIN, payload.length), payload);
      current = current.left === 0 ? undefined : { first: current.first & FIN, left: current.left };
    }
    return Buffer.concat(out);
  };
}

function readFrameHead(bytes: Buffer): { first: number; length: number; size: number } | undefined {
  if (bytes.length < 2) return undefined;
  const first = bytes.readUInt8(0);
  const short = bytes.readUInt8(1);
  // Neither is allowed here, and either would hide the payload.
  if (first & 0x70 || short & 0x80) throw new Error("a frame is compressed or scrambled");
  if (short < 126) return { first, length: short, size: 2 };
  if (short === 126) return bytes.length < 4 ? undefined : { first, length: bytes.readUInt16BE(2), size: 4 };
  return bytes.length < 10 ? undefined : { first, length: Number(bytes.readBigUInt64BE(2)), size: 10 };
}

function frameHead(first: number, length: number): Buffer {
  if (length < 126) return Buffer.of(first, length);
  if (length < 0x10000) return Buffer.of(first, 126, length >> 8, length & 0xff);
  const head = Buffer.of(first, 127, 0, 0, 0, 0, 0, 0, 0, 0);
  head.writeUInt32BE(length, 6);
  return head;
}
