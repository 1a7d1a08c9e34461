/** A hidden tab's timers fire once a second at best. A Worker's keep time, and so do its messages. */
import { type Alarm, timeoutAlarm } from '../jobs/start-worker.js';

/** Made from text, so that the game's bundler needs to know nothing of it. */
const SCRIPT = `let timeout;
onmessage = ({ data }) => {
  clearTimeout(timeout);
  timeout = setTimeout(() => postMessage(0), data);
};`;

/** What Trusted Types give stands in for a string, which is all that TypeScript's DOM knows of. */
interface TrustedTypes {
  createPolicy<Rules>(name: string, rules: Rules): Rules;
}

/** Kept for the page's life, as a policy's name can be taken only once. */
let scriptUrl: string | undefined;

function trustedScriptUrl(): string {
  const url = URL.createObjectURL(new Blob([SCRIPT], { type: 'text/javascript' }));
  const { trustedTypes } = globalThis as { trustedTypes?: TrustedTypes };
  try {
    const policy = trustedTypes?.createPolicy('tautline', { createScriptURL: (_: string) => url });
    return policy?.createScriptURL(url) ?? url;
  } catch {
    // The page allows only other names. Its default policy may still pass the URL.
    return url;
  }
}

export function workerAlarm(): Alarm {
  // The page's own timer covers the Worker's start, and a page that forbids it.
  const beside = timeoutAlarm();
  let worker: Worker;
  try {
    scriptUrl ??= trustedScriptUrl();
    worker = new Worker(scriptUrl);
  } catch {
    return beside;
  }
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
    },
  };
}
