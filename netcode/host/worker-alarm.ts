/** A hidden tab's timers fire once a second at best. A Worker's keep time, and so do its messages. */
import { type Alarm, timeoutAlarm } from '../jobs/start-worker.js';

/** Made from text, so that the game's bundler needs to know nothing of it. */
const SCRIPT = `let timeout;
onmessage = ({ data }) => {
  clearTimeout(timeout);
  timeout = setTimeout(() => postMessage(0), data);
};`;

export function workerAlarm(): Alarm {
  const url = URL.createObjectURL(new Blob([SCRIPT], { type: 'text/javascript' }));
  const worker = new Worker(url);
  // The page's own timer covers the Worker's start, and a policy that forbids it.
  const beside = timeoutAlarm();
  return {
    set(delayMs, ring) {
      worker.onmessage = ring;
      worker.postMessage(delayMs);
      beside.set(delayMs, ring);
    },
    stop() {
      beside.stop();
      worker.onmessage = null;
      worker.terminate();
      URL.revokeObjectURL(url);
    },
  };
}
