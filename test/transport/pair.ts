import { Connection, SimulatedLink } from 'tautline/transport';

/** Two connections joined by a simulated link, stepped a millisecond at a time. */
export function pair(conditions = {}) {
  const errors = [];
  const onError = (error) => errors.push(error);
  let now = 0;
  const link = new SimulatedLink(() => now, conditions);
  const client = new Connection(0, { onError });
  const lookahead = { own: 1024, peer: 256 };
  const server = new Connection(0, { onError, gateMarginMs: 100, lookahead });
  client.attach(link.client, 0);
  server.attach(link.server, 0);
  const tasks = [];
  let wakeAt;
  client.onWakeWanted = (atMs) => {
    wakeAt = Math.ceil(atMs);
  };
  const net = {
    errors,
    link,
    client,
    server,
    get now() {
      return now;
    },
    /** Runs `task` that many times a second, until the returned function is called. */
    every(hz, task) {
      const entry = { dueAt: now, interval: 1000 / hz, task };
      tasks.push(entry);
      return () => tasks.splice(tasks.indexOf(entry), 1);
    },
    run(ms) {
      for (const end = now + ms; now < end; ) {
        now++;
        link.deliver();
        for (const entry of [...tasks]) {
          for (; entry.dueAt <= now; entry.dueAt += entry.interval) entry.task(now);
        }
        if (now === wakeAt) client.update(now);
        if (now % 20 === 0) for (const side of [client, server]) side.update(now);
        if (errors.length > 0 && !net.expectsErrors) throw errors[0];
      }
    },
    runUntil(done, limitMs) {
      for (const end = now + limitMs; !done() && now < end; ) net.run(20);
    },
  };
  return net;
}

/** `size` bytes that begin with a number, such as the time of sending. */
export function stamped(value, size = 4) {
  const bytes = new Uint8Array(size);
  new DataView(bytes.buffer).setUint32(0, value);
  return bytes;
}

export function stampOf(bytes) {
  return new DataView(bytes.buffer, bytes.byteOffset).getUint32(0);
}

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))];
}

/** A link end that records what is sent on it, and delivers only what a test hands it. */
export function tap() {
  const sent = [];
  return { kind: 'datachannel', sent, send: (packet) => sent.push(packet), close() {} };
}
