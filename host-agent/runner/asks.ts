// One turn's permission prompts. They are put to a person one at a time, and each stays until it is answered.
import {
  type Ask,
  type CliQuestion,
  type Decision,
  MAX_QUESTION_CHARS,
  questionSchema,
} from "../../core/protocol/ask.ts";

const TOO_LARGE = `This was not run: it is too large to show for approval (${MAX_QUESTION_CHARS} characters at most). Do it in smaller steps.`;
const STOPPED = "This was not run: the turn was stopped.";

export interface Questions {
  ask(question: CliQuestion): Promise<Decision>;
  /** The one that a person is to see now. */
  readonly first: Ask | undefined;
  /** Does nothing for one that was already answered. */
  decide(askId: string, decision: Decision): void;
}

export function createAsks({ signal, onChange }: { signal: AbortSignal; onChange(): void }): Questions {
  const waiting = new Map<string, { ask: Ask; resolve(decision: Decision): void }>();

  function decide(askId: string, decision: Decision): void {
    waiting.get(askId)?.resolve(decision);
    if (waiting.delete(askId)) onChange();
  }

  signal.addEventListener("abort", () => {
    for (const askId of waiting.keys()) decide(askId, { allowed: false, reason: STOPPED });
  });

  return {
    decide,
    get first() {
      return waiting.values().next().value?.ask;
    },
    async ask(question) {
      if (signal.aborted) return { allowed: false, reason: STOPPED };
      if (!questionSchema.safeParse(question).success) return { allowed: false, reason: TOO_LARGE };
      const id = crypto.randomUUID();
      return new Promise((resolve) => {
        waiting.set(id, { ask: { ...question, id }, resolve });
        onChange();
      });
    },
  };
}
