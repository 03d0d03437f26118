// An agent's own wake-ups. Each returns to the conversation that booked it, never with operator trust,
// and no other conversation can read or cancel it.
import * as z from "zod";
import { BadTime, parseInstant } from "../../../core/schedules/when.ts";
import { DAY_MS, isoTime, SECOND_MS } from "../../../core/time.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import { type Bookings, WAKEUP_SOURCE } from "../../work/bookings.ts";
import type { NewEvent } from "../../work/inbox/event.ts";
import { ToolError, type Tools } from "../../work/tools/tools.ts";
import type { ChannelUses } from "../channel.ts";

const FURTHEST_MS = 30 * DAY_MS;
const MAX_PER_CONVERSATION = 25;
const NOTE_CHARS = 8000;
const ARRIVAL = "This is a wake-up that you booked, with the note that you left for yourself.";

function timeOf({ seconds, at }: { seconds?: number; at?: string }, now: number): number {
  if ((seconds === undefined) === (at === undefined)) throw new ToolError("give one of `seconds` and `at`.");
  try {
    const time = at === undefined ? now + Math.round((seconds ?? 0) * SECOND_MS) : parseInstant(at, "UTC");
    if (time - now >= SECOND_MS && time - now <= FURTHEST_MS) return time;
  } catch (error) {
    throw error instanceof BadTime ? new ToolError(`at: ${error.message}`) : error;
  }
  throw new ToolError(
    `a wake-up is from 1 second to 30 days ahead, and it is now ${isoTime(now)}. Give a time in that span.`,
  );
}

interface Uses {
  inbox: ChannelUses["inbox"];
  tools: Tools;
  bookings: Bookings;
}

export function defineWakeupTools(kernel: Kernel, { inbox, tools, bookings }: Uses): void {
  const { log } = kernel;

  tools.define({
    name: "schedule_wakeup",
    description: "Be woken in some seconds, or at an ISO time.",
    input: z.object({
      seconds: z.number().optional(),
      at: z.string().optional(),
      note: z.string().trim().min(1).max(NOTE_CHARS),
    }),
    inShadow: { pretend: (input) => `Booked for ${isoTime(timeOf(input, kernel.now()))}.` },
    run(input, { agent, turn, followUp }) {
      const at = timeOf(input, kernel.now());
      if (bookings.wakeups(agent.id, turn.conversation).length >= MAX_PER_CONVERSATION)
        throw new ToolError(`this conversation has ${MAX_PER_CONVERSATION} wake-ups, which is the limit. Cancel one.`);
      const full = inbox.whyFull(agent.id, WAKEUP_SOURCE);
      if (full) throw new ToolError(`${full}. Book none for now.`);
      const id = `wake_${crypto.randomUUID().slice(-10)}`;
      const event = followUp({ source: WAKEUP_SOURCE, body: input.note, details: { notes: [ARRIVAL] } });
      bookings.book({ id, origin: "agent", timing: { kind: "once", at }, event });
      const message = `scheduled the wake-up ${id} for ${isoTime(at)}`;
      log.write({ kind: "schedule.booked", agentId: agent.id, turnId: turn.id, message });
      return `Scheduled ${id} for ${isoTime(at)}. Do not wait for it: end your turn.`;
    },
  });

  tools.define({
    name: "list_wakeups",
    description: "List your wake-ups.",
    usableAtFirst: () => false,
    input: z.object({}),
    readOnly: true,
    run(_input, { agent, turn }) {
      const listed = bookings.wakeups(agent.id, turn.conversation).map(({ id, next_at, event }) => {
        const { body }: NewEvent = JSON.parse(event);
        return { id, at: isoTime(next_at ?? 0), note: body };
      });
      return listed.length > 0 ? JSON.stringify(listed) : "You have no wake-ups in this conversation.";
    },
  });

  tools.define({
    name: "cancel_wakeup",
    description: "Cancel a wake-up.",
    usableAtFirst: () => false,
    input: z.object({ id: z.string() }),
    run({ id }, { agent, turn }) {
      const row = bookings.find(agent.id, id);
      if (row?.origin !== "agent" || row.conversation !== turn.conversation)
        throw new ToolError("you have no such wake-up in this conversation. Call list_wakeups for their ids.");
      bookings.unbook(row);
      log.write({
        kind: "schedule.removed",
        agentId: agent.id,
        turnId: turn.id,
        message: `cancelled the wake-up ${id}`,
      });
      return `Cancelled ${id}.`;
    },
  });
}
