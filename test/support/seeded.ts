/** Multiplies the number of cases of every property. It is a fraction in `npm run test:fast`. */
const RUNS = Number(process.env.ROOST_TEST_RUNS ?? 1);
export const IS_SHORT_RUN = RUNS < 1;
const FEWEST_CASES = 5;

/** Options for fast-check. ROOST_TEST_SEED tries another seed. */
export const seeded = (numRuns: number, seed = 20_261_225) => ({
  seed: Number(process.env.ROOST_TEST_SEED ?? seed),
  numRuns: Math.max(Math.ceil(numRuns * RUNS), FEWEST_CASES),
});

/** The bytes in pieces of these sizes, round and round. */
export function chunked(bytes: Uint8Array, sizes: number[]): Uint8Array[] {
  const chunks = [];
  for (let at = 0; at < bytes.length; at += chunks.at(-1).length) {
    chunks.push(bytes.subarray(at, at + sizes[chunks.length % sizes.length]));
  }
  return chunks;
}

/** A property's time limit, which grows with its cases and never shrinks. */
export const timeLimit = (ms: number) => ms * Math.max(RUNS, 1);

/** A count that some kind of case must pass, or the property would prove little. In a short run, one such case will do. */
export const quota = (count: number) => (IS_SHORT_RUN ? 0 : count * RUNS);

/** The size of a large input. A short run takes the smaller one, at which the test must still be able to fail. */
export const scaled = (size: number, short = size / 10) => (IS_SHORT_RUN ? short : size);
