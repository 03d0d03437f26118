// The answers of Docker's that only say that there was nothing to do.
import * as z from "zod";

export const NOT_MODIFIED = 304;
export const NOT_FOUND = 404;

const refusalSchema = z.object({ statusCode: z.number() });

/** For `catch`. Any other failure is thrown again. */
export function unless(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (statuses.includes(refusalSchema.safeParse(error).data?.statusCode ?? 0)) return undefined;
    throw error;
  };
}
