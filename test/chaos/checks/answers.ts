// Checks of what became of each message, and of what Roost says became of it.
import { EVENT_LIMIT_USD } from "../config.ts";
import { byMark, marksIn } from "../marks.ts";
import { ENDING, OVERFLOW, REASONING, REJECTION } from "../model.ts";
import { passes, sumOf } from "../money.ts";
import type { Check } from "./check.ts";

export const ANSWER_CHECKS = {
  /** Every event is answered or dead-lettered, and an answer is its own and reaches its sender. */
  answered: {
    promises: [6],
    *find({ acknowledged, events, replies }) {
      const stored = byMark(events, ({ body }) => body);
      const delivered = byMark(replies, ({ text }) => text);
      for (const { id, state, waitingFor, error } of events) {
        if (state !== "answered" && state !== "dead") yield `${id} is ${state}: ${waitingFor ?? error ?? "no reason"}`;
      }
      for (const { mark, by, unwanted } of acknowledged) {
        const [event] = stored.get(mark) ?? [];
        if (!event) yield `${mark} (${by}) was acknowledged, and is no event`;
        if (event?.state !== "answered") continue;
        if (!marksIn(event.answer).includes(mark)) yield `the answer to ${mark} is not its own: ${event.answer}`;
        else if (by !== "peer" && !unwanted && !delivered.has(mark))
          yield `the answer to ${mark} (${by}) never reached its sender`;
      }
    },
  },

  /** A message is one event, with one answer, however often it or its reply was sent. */
  once: {
    promises: [6],
    *find({ events, turns, replies }) {
      for (const [mark, copies] of byMark(events, ({ body }) => body)) {
        if (copies.length > 1) yield `${mark} became ${copies.length} events`;
      }
      const answers = turns.flatMap(({ state, eventIds }) => (state === "answered" ? eventIds : []));
      for (const [eventId, { length }] of Map.groupBy(answers, String)) {
        if (length > 1) yield `${eventId} has ${length} stored answers`;
      }
      for (const [mark, copies] of byMark(replies, ({ text }) => text)) {
        const { size } = new Set(copies.map(({ key, text }) => `${key} ${text}`));
        if (size > 1) yield `${mark} got ${size} different replies`;
      }
    },
  },

  /** Every agent works again: a dead letter is no excuse once nothing is wrong. */
  recovered: {
    promises: [12],
    *find({ probes, events }) {
      const stored = byMark(events, ({ body }) => body);
      for (const { mark, kind, host } of probes) {
        const [event] = stored.get(mark) ?? [];
        if (event?.state !== "answered")
          yield `a last message (${kind}) to ${host} is ${event?.state}: ${event?.error}`;
      }
    },
  },

  /** What one event makes the provider or the model do costs no other event its answer, and ends. */
  contained: {
    promises: [12],
    *find({ events, turns, sightings, acts, bills, hanging }) {
      const stored = byMark(events, ({ body }) => body);
      const idOf = (mark: string) => stored.get(mark)?.[0].id;
      // Events that waited together share a turn. If a fault ends that turn, a retry rightly keeps its history.
      const cutOff = turns.filter(({ error = "" }) => !error.includes(REJECTION) && !error.includes("content_filter"));
      const sharedTurn = (one: string, other: string) =>
        cutOff.some(({ eventIds }) => eventIds.includes(idOf(one)) && eventIds.includes(idOf(other)));
      for (const { asked, refusedFor } of sightings) {
        if (
          refusedFor &&
          asked.length > 0 &&
          !asked.some((mark) => mark === refusedFor || sharedTurn(mark, refusedFor))
        )
          yield `${asked} was refused because ${refusedFor} was still in the history`;
      }
      for (const { id, state, body, error = "" } of events) {
        const act = acts[marksIn(body)[0]];
        if (state !== "dead") continue;
        if (error.includes(OVERFLOW)) yield `${id} is a dead letter because its history was too long`;
        if (error.includes(REJECTION) && !act?.startsWith("reject")) yield `${id} is a dead letter for another's sake`;
      }
      for (const [mark, act] of Object.entries(acts)) {
        const own = bills.filter(({ asked }) => asked.includes(mark));
        if (act === "loop" && passes(own, EVENT_LIMIT_USD))
          yield `${mark} looped for $${sumOf(own).toFixed(2)}, under a limit of $${EVENT_LIMIT_USD}`;
      }
      for (const { agent } of hanging) yield `a request of ${agent} still hangs`;
    },
  },

  /** Nothing that was cut short, filtered or only thought is given as an answer. */
  whole: {
    promises: [13],
    *find({ events }) {
      for (const { id, state, answer = "" } of events) {
        if (state !== "answered") continue;
        if (!answer.includes(ENDING.trim())) yield `the answer to ${id} was cut short: ${answer}`;
        if (answer.includes(REASONING)) yield `the answer to ${id} holds the model's reasoning`;
      }
    },
  },

  /** A reply's state is what its receiver saw, and the list of needs has all that went wrong and nothing else. */
  truthful: {
    promises: [13],
    *find({ acknowledged, events, replies, needs, strikes }) {
      const upgradedAt = strikes.find(({ kind }) => kind === "upgrade")?.healedAt;
      const stored = byMark(events, ({ body }) => body);
      const delivered = byMark(replies, ({ text }) => text);
      for (const { mark, by, unwanted } of acknowledged) {
        const [event] = stored.get(mark) ?? [];
        // The check `answered` reports a reply that should have arrived.
        if (event?.state !== "answered" || by === "peer" || !(unwanted || delivered.has(mark))) continue;
        // The first release did not record which turn a mail answers, so Roost says nothing of such a reply.
        if (by === "mail" && !event.reply && event.createdAt < upgradedAt) continue;
        if (event.reply?.state !== (unwanted ? "failed" : "sent"))
          yield `the reply to ${mark} ${unwanted ? "was refused" : "arrived"}, and is shown as ${event.reply?.state}`;
      }
      const due = new Set([
        ...events.flatMap(({ id, state }) => (state === "dead" ? `dead letter ${id}` : [])),
        ...events.flatMap(({ reply }) => reply?.unsent ?? []).map(({ id }) => `reply ${id}`),
      ]);
      const listed = new Map(needs.map((need) => [`${need.kind} ${need.id}`, need]));
      for (const need of due) if (!listed.has(need)) yield `the ${need} is not listed as needing a person`;
      const deadMails = events.filter(({ state, source }) => state === "dead" && source.includes("mail"));
      for (const [need, { kind, title, detail }] of listed) {
        if (due.has(need) || (kind === "thread" && deadMails.length > 0)) continue;
        yield `the ${need} is listed as needing a person, with nothing wrong: ${title} (${detail})`;
      }
    },
  },
} satisfies Record<string, Check>;
