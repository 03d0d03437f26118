// A CLI's permission prompt on its way to a person, and the answer on its way back.
import * as z from "zod";

/** A question is shown whole or not at all, so these also bound what can be approved. */
export const MAX_QUESTION_CHARS = 64 * 1024;
const MAX_DETAILS = 100;
export const MAX_TITLE_CHARS = 200;

export const questionSchema = z.object({
  title: z.string().max(MAX_TITLE_CHARS),
  /** Exactly what a yes permits. */
  details: z
    .array(z.unknown())
    .max(MAX_DETAILS)
    .pipe(z.array(z.object({ label: z.string(), value: z.string() })))
    .refine(
      (details) =>
        details.reduce((sum, { label, value }) => sum + label.length + value.length, 0) <= MAX_QUESTION_CHARS,
      `a question may have ${MAX_QUESTION_CHARS} characters`,
    ),
});
export type CliQuestion = z.infer<typeof questionSchema>;

export const askSchema = questionSchema.extend({ id: z.uuid() });
export type Ask = z.infer<typeof askSchema>;

export const decisionSchema = z.union([
  z.object({ allowed: z.literal(true) }),
  /** The reason is what the agent is told. */
  z.object({ allowed: z.literal(false), reason: z.string() }),
]);
export type Decision = z.infer<typeof decisionSchema>;

export const decideSchema = z.object({ turnId: z.string(), askId: z.string(), decision: decisionSchema });
export type Decide = z.infer<typeof decideSchema>;
