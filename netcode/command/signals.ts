/** npm passes on the Ctrl-C that the terminal has already sent, so one press can arrive twice. */
const SAME_PRESS_MS = 300;

/** A second SIGTERM changes nothing, while a second Ctrl-C ends the process at once. */
export function stopOnSignals(stop: (signal: string) => void, onCtrlC = stop): void {
  const interrupted = (signal: string): void => {
    setTimeout(() => process.off('SIGINT', interrupted), SAME_PRESS_MS).unref();
    onCtrlC(signal);
  };
  process.on('SIGTERM', stop).on('SIGINT', interrupted);
}
