// Schedules and wake-ups: a source with no sender. A wake-up's answer goes wherever its conversation's answers go.

import type { Kernel } from "../../kernel/kernel.ts";
import type { Channel, ChannelUses } from "../channel.ts";
import { serveSchedules } from "./api.ts";
import { bookFileSchedules } from "./from-file.ts";
import { runSchedules } from "./runs.ts";
import { defineWakeupTools } from "./tools.ts";

export function open(kernel: Kernel, uses: ChannelUses): Channel {
  const { notices, agents, inbox, intake, tools, bookings } = uses;
  runSchedules(kernel, { notices, inbox, intake, bookings });
  bookFileSchedules(kernel, { agents, bookings });
  defineWakeupTools(kernel, { inbox, tools, bookings });
  serveSchedules(kernel, { agents, intake, bookings });
  return {};
}
