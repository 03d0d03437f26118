// A command that a signal ends runs no `finally`, so what it must not leave behind is cleared here.
export const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** Runs `clear` before such a signal ends the process, until the function that it returns is called. */
export function onInterrupt(clear: () => void): () => void {
  function forget(): void {
    for (const signal of ENDING_SIGNALS) process.off(signal, interrupted);
  }
  function interrupted(signal: NodeJS.Signals): void {
    clear();
    forget();
    process.kill(process.pid, signal);
  }
  for (const signal of ENDING_SIGNALS) process.on(signal, interrupted);
  return forget;
}
