// What one sandbox may take of the proxy, and how long anything may stand still.

export interface Limits {
  /** Open at once, for each sandbox. */
  connections: number;
  /** In flight at once, for each sandbox. */
  requests: number;
  /** To send a connection's first request, TLS handshake included. */
  firstRequestMs: number;
  /** Between the requests of a connection. */
  idleMs: number;
  /** With no byte moving either way. A model may think for minutes before its first. */
  stallMs: number;
  /** To reach upstream, TLS handshake included. */
  connectMs: number;
  /** For the home to send an agent's grants, when no turn is open. */
  policyWaitMs: number;
  /** For a person to answer an `ask`, before the request is refused. */
  askMs: number;
  /** For an MCP server to answer a handshake, before it is remembered as silent. Also the pause between tries of one. */
  silentAfterMs: number;
  /** For one that is so remembered, before its client is told. */
  silentWaitMs: number;
  /** Of one body that must be read whole: a model request, or one under an `ask`. */
  wholeBodyBytes: number;
  /** Of all such bodies at once, for each sandbox. */
  heldBytes: number;
  /** Of unsent reports in the journal, past which audit records are counted and not kept. */
  journalBytes: number;
}

export const DEFAULT_LIMITS: Limits = {
  connections: 256,
  requests: 256,
  firstRequestMs: 30_000,
  idleMs: 120_000,
  stallMs: 900_000,
  connectMs: 15_000,
  policyWaitMs: 30_000,
  askMs: 60_000,
  silentAfterMs: 5000,
  silentWaitMs: 1000,
  wholeBodyBytes: 32 * 1024 * 1024,
  heldBytes: 128 * 1024 * 1024,
  journalBytes: 64 * 1024 * 1024,
};
