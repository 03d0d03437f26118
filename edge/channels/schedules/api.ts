import { api } from "../../../core/api/index.ts";
import type { ScheduleView } from "../../../core/api/schedules.ts";
import { nextRun, type Timing, timingText } from "../../../core/schedules/timing.ts";
import { BadTime, parseWhen } from "../../../core/schedules/when.ts";
import { apiError } from "../../kernel/errors.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import { toPage } from "../../kernel/page.ts";
import type { Agents } from "../../roster/agents.ts";
import type { BookingRow, Bookings } from "../../work/bookings.ts";
import type { NewEvent } from "../../work/inbox/event.ts";
import type { Intake } from "../../work/intake.ts";
import { runOf, scheduledEvent } from "./runs.ts";

function view(row: BookingRow): ScheduleView {
  const { body, trust }: NewEvent = JSON.parse(row.event);
  return {
    id: row.id,
    agentId: row.agent,
    origin: row.origin,
    when: timingText(JSON.parse(row.timing)),
    body,
    trust,
    state: row.paused_for !== null ? "paused" : row.next_at === null ? "done" : "booked",
    nextAt: row.next_at ?? undefined,
    reason: row.paused_for ?? undefined,
    lastEventId: row.last_event ?? undefined,
  };
}

interface Uses {
  agents: Agents;
  intake: Intake;
  bookings: Bookings;
}

export function serveSchedules(kernel: Kernel, { agents, intake, bookings }: Uses): void {
  const { db, log } = kernel;

  function find(agent: string, id: string): BookingRow {
    const row = bookings.find(agent, id);
    if (!row) throw apiError(404, `${agent} has no schedule "${id}". \`roost schedule ls ${agent}\` lists them.`);
    return row;
  }

  function timingOf(when: string, timeZone: string): Timing {
    try {
      const now = kernel.now();
      const timing = parseWhen(when, { timeZone, now });
      if (nextRun(timing, now) !== undefined) return timing;
      throw new BadTime(`${timingText(timing)} is in the past. Give a later time.`);
    } catch (error) {
      throw error instanceof BadTime ? apiError(400, error.message) : error;
    }
  }

  function told(row: BookingRow, what: string, by: string): ScheduleView {
    const shown = view(row);
    log.write({ kind: `schedule.${what}`, agentId: row.agent, message: `${by} ${what} ${row.id} (${shown.when})` });
    return shown;
  }

  kernel.routes.serve(api.listSchedules, ({ agent, limit, cursor = "" }) => {
    const [afterAgent = "", afterId = ""] = cursor.split(" ");
    const rows =
      agent === undefined
        ? db.all<BookingRow>(
            "SELECT * FROM schedules WHERE (agent, id) > (:afterAgent, :afterId) ORDER BY agent, id LIMIT :limit",
            { afterAgent, afterId, limit: limit + 1 },
          )
        : db.all<BookingRow>(
            "SELECT * FROM schedules WHERE agent = :agent AND id > :afterId ORDER BY id LIMIT :limit",
            { agent, afterId, limit: limit + 1 },
          );
    if (agent !== undefined && rows.length === 0) agents.require(agent);
    return toPage(rows, { limit, cursorOf: (row) => `${row.agent} ${row.id}`, view });
  });

  kernel.routes.serve(api.addSchedule, ({ agent, when, timeZone, body, conversation }, { caller }) => {
    const id = `sch_${crypto.randomUUID().slice(-10)}`;
    const event = scheduledEvent(id, {
      agentId: agents.require(agent).id,
      trust: "operator",
      body,
      conversation,
      isolate: false,
    });
    return told(
      bookings.book({ id, origin: "console", timing: timingOf(when, timeZone), event }),
      "booked",
      caller.name,
    );
  });

  kernel.routes.serve(api.removeSchedule, ({ agent, schedule }, { caller }) => {
    const row = find(agent, schedule);
    if (row.origin === "file")
      throw apiError(
        409,
        `${schedule} is from the config. Remove it there, then run \`roost reload\` or \`roost deploy\`.`,
      );
    db.transaction(() => bookings.callOff(row));
    return told(row, "removed", caller.name);
  });

  kernel.routes.serve(api.runSchedule, ({ agent, schedule }, { caller }) => {
    const row = find(agents.require(agent).id, schedule);
    if (row.origin === "agent")
      throw apiError(
        409,
        `${schedule} is a wake-up that ${agent} scheduled for itself. Write to it with \`roost wake\` instead.`,
      );
    const event = runOf(row);
    const { eventId } = intake.accept({
      agentId: agent,
      source: event.source,
      unrefusable: true,
      toEvent: () => event,
    });
    return { ...told(row, "ran", caller.name), eventId: eventId ?? "" };
  });

  kernel.routes.serve(api.resumeSchedule, ({ agent, schedule }, { caller }) => {
    const row = find(agent, schedule);
    if (row.paused_for === null) return view(row);
    bookings.resume(row);
    return told(find(agent, schedule), "resumed", caller.name);
  });
}
