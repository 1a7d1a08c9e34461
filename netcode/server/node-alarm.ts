import { type Alarm, timeoutAlarm } from '../jobs/start-worker.js';

/**
 * Node rounds a timeout of 0 up to 1 ms. A worker that is behind would idle for a quarter of its
 * time, and so never measure as full.
 */
export function nodeAlarm(): Alarm {
  const timeout = timeoutAlarm();
  let immediate: NodeJS.Immediate | undefined;
  const stop = (): void => {
    timeout.stop();
    clearImmediate(immediate);
  };
  return {
    set(delayMs, ring) {
      stop();
      if (delayMs > 0) timeout.set(delayMs, ring);
      else immediate = setImmediate(ring);
    },
    stop,
  };
}
