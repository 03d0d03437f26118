// What the runner needs of an agent CLI.
import type { CliQuestion, Decision } from "../../../core/protocol/ask.ts";
import type { Launch } from "../../../core/protocol/runner.ts";
import type { TurnOutput } from "../../../core/protocol/turn.ts";

export interface TurnIo {
  /** The prompt is going into the history. `mark` names the place just before it, in the driver's own terms. */
  begin(mark: string): void;
  /** Any size, as often as it comes: the runner gathers and bounds it. */
  output(output: TurnOutput): void;
  /** A sign of life that has nothing to show, such as thinking. It keeps the turn from counting as idle. */
  touch(): void;
  /** Answers one of the CLI's permission prompts, which may take a day. Never rejects. */
  ask(question: CliQuestion): Promise<Decision>;
  /** Once aborted, `prompt` must settle within a few seconds, with the CLI's tools ended. */
  signal: AbortSignal;
}

/** One conversation in one running CLI. It is given one prompt at a time. */
export interface CliSession {
  /** Resolves to the answer. Rejects with the model's or the CLI's own error. */
  prompt(text: string, io: TurnIo): Promise<string>;
  /** Deletes the history of another session, which is not running. */
  deleteSession?(sessionId: string): Promise<void>;
  /** Whether it can be given another prompt. */
  readonly alive: boolean;
  /** Resolves once the CLI has exited. */
  close(): Promise<void>;
}

export interface Start extends Launch {
  sessionId: string;
  yolo: boolean;
  /** Added to the CLI's own system prompt. */
  system: string;
  /** The silence that a turn is allowed. */
  idleMs: number;
  /** A mark that `TurnIo.begin` was given. All of the history from there on is removed first. */
  rewindTo?: string;
}

/** Starts a CLI on a session, which it resumes if it has files for that id. */
export type Driver = (start: Start) => CliSession;
