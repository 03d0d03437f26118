// Stores a verified delivery. Its receipts and its event commit together, before the sender hears yes,
// and one that is refused leaves no receipt.
import type { HookConfig } from "../../../core/config/types.ts";
import type { EventValues } from "../../../core/policy/event-values.ts";
import { MINUTE_MS } from "../../../core/time.ts";
import { StorageFull } from "../../kernel/blobs.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import type { Notices } from "../../outgoing/notices.ts";
import { OPERATOR_CONVERSATION } from "../../work/conversations.ts";
import type { EventDetails } from "../../work/inbox/event.ts";
import { type Acceptance, type Arrival, type Intake, refusalWhenFull, type TurnedAway } from "../../work/intake.ts";
import { answeringTo } from "../reply-targets.ts";
import type { Deliveries } from "./deliveries.ts";
import { createRateWindow, type RateWindow } from "./rate.ts";

export interface Delivery {
  hookId: string;
  /** The sender's own words for what it is, and its own id. */
  type?: string;
  id?: string;
  bytes: number;
  receipts: string[];
  thread?: string;
  values?: EventValues;
  /** Why the hook's filters do not take it. */
  ignored?: string;
  text: string;
  /** Says that the text is not the whole payload. */
  note?: string;
  /** The whole payload, if it is small. A large one is streamed beside the delivery. */
  file?: { name: string; bytes: Uint8Array };
}

export interface DeliveryFile {
  name: string;
  content: ReadableStream<Uint8Array>;
}

export type DeliveryOutcome = Exclude<Acceptance, { status: "repeat" }> | { status: "already handled" | "ignored" };

export interface HookCalls {
  /** In order, and with no wait between them, so that they share one write to disk. */
  deliverAll(arrived: Delivery[]): DeliveryOutcome[];
  deliver(delivery: Delivery, file?: DeliveryFile): Promise<DeliveryOutcome>;
}

declare module "../../env.ts" {
  interface ChannelCalls {
    hook: HookCalls;
  }
}

/** Undefined where a delivery has a conversation to itself. */
function sharedConversationOf(
  { id, conversation, isolate }: HookConfig,
  thread: string | undefined,
): string | undefined {
  if (conversation === "shared") return OPERATOR_CONVERSATION;
  if (thread) return `hook:${id}:${thread}`;
  // Isolated deliveries that lack the field may be from anyone, so they do not share a sandbox.
  return conversation === "event" || (conversation !== "hook" && isolate) ? undefined : `hook:${id}`;
}

interface Uses {
  notices: Notices;
  intake: Intake;
  deliveries: Deliveries;
}

export function createHookCalls(kernel: Kernel, { notices, intake, deliveries }: Uses): HookCalls {
  const hooks = new Map(
    kernel.file.config.hooks.filter((hook) => hook.home === kernel.homeId).map((hook) => [hook.id, hook]),
  );
  const rates = new Map<string, RateWindow>();

  function rateOf({ id, ratePerMinute }: HookConfig): RateWindow {
    const rate =
      rates.get(id) ?? createRateWindow(ratePerMinute, deliveries.acceptedSince(id, kernel.now() - MINUTE_MS));
    rates.set(id, rate);
    return rate;
  }

  function arrivalOf(hook: HookConfig, delivery: Delivery, details?: EventDetails): Arrival {
    const shared = sharedConversationOf(hook, delivery.thread);
    return {
      agentId: hook.agentId,
      source: `hook:${hook.id}`,
      receipt: deliveries.receiptOf(delivery),
      bytes: delivery.file?.bytes.length,
      whyRefused() {
        const waitMs = rateOf(hook).waitMs(kernel.now());
        const reason = `more than ${hook.ratePerMinute} a minute are arriving, which is its ratePerMinute`;
        return waitMs > 0 ? { reason, retryAfterS: Math.ceil(waitMs / 1000) } : undefined;
      },
      toEvent: () =>
        answeringTo(hook.replyTo, {
          trust: hook.trust,
          conversation: shared ?? `hook:${hook.id}:${crypto.randomUUID()}`,
          isolated: hook.isolate,
          replyTo: { kind: "hook", hookId: hook.id },
          body: delivery.text,
          details: {
            files: delivery.file && [{ name: delivery.file.name, blob: kernel.blobs.put(delivery.file.bytes) }],
            notes: delivery.note === undefined ? undefined : [delivery.note],
            ...details,
            instructions: hook.instructions,
            values: delivery.values,
            ownConversation: shared === undefined || undefined,
            ...(delivery.type && { fields: { Type: delivery.type } }),
          },
        }),
    };
  }

  function turnAway({ id, agentId }: HookConfig, delivery: Delivery, why: TurnedAway): DeliveryOutcome {
    if (why.status === "repeat") {
      deliveries.record(delivery, { status: "duplicate", eventId: why.eventId });
      return { status: "already handled" };
    }
    if (deliveries.record(delivery, { status: "refused", reason: why.reason })) {
      const message = `hook ${id} is refusing deliveries: ${why.reason}`;
      kernel.log.write({ kind: "hook.refused", level: "warn", agentId, message });
      notices.send({ kind: "hook.refused", key: id, agentId, title: `${message}. Not every sender tries again.` });
    }
    return why;
  }

  function take(hook: HookConfig, delivery: Delivery, details?: EventDetails): DeliveryOutcome {
    if (delivery.ignored) {
      deliveries.record(delivery, { status: "ignored", reason: delivery.ignored });
      return { status: "ignored" };
    }
    const acceptance = intake.accept(arrivalOf(hook, delivery, details));
    if (acceptance.status !== "accepted") return turnAway(hook, delivery, acceptance);
    rateOf(hook).add(kernel.now());
    return acceptance;
  }

  async function upload(
    hook: HookConfig,
    delivery: Delivery,
    file: DeliveryFile,
  ): Promise<DeliveryOutcome | EventDetails> {
    const early = intake.check(arrivalOf(hook, delivery));
    if (early) return file.content.cancel().then(() => turnAway(hook, delivery, early));
    try {
      const blob = await kernel.blobs.putStream(file.content);
      return { files: [{ name: file.name, blob }] };
    } catch (error) {
      if (error instanceof StorageFull)
        return turnAway(hook, delivery, { status: "refused", ...refusalWhenFull(error.message) });
      throw error;
    }
  }

  function hookOf({ hookId }: Delivery): HookConfig {
    const hook = hooks.get(hookId);
    if (!hook) throw new Error(`home ${kernel.homeId} still runs a file without the hook ${hookId}`);
    return hook;
  }

  return {
    deliverAll(arrived) {
      kernel.retention.nudge();
      // Each in a transaction of its own: SQLite would spill the undo journal of one around them all to a file.
      return arrived.map((delivery) => take(hookOf(delivery), delivery));
    },
    async deliver(delivery, file) {
      const hook = hookOf(delivery);
      kernel.retention.nudge();
      const uploaded = file && (await upload(hook, delivery, file));
      if (uploaded && "status" in uploaded) return uploaded;
      return take(hook, delivery, uploaded);
    },
  };
}
