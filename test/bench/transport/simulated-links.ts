/** The same cells on virtual time, for a machine with no namespaces. It has no TCP or SCTP in it. */
import { Connection, SimulatedLink } from 'tautline/transport';
import { blackoutsOf, CONDITIONS, INPUTS } from './conditions.js';
import { End } from './end.js';
import { spanFrom } from './figures.js';

const UPDATE_MS = 20;

/** Each gives the ways to send an input and a snapshot, and what must be kept updated. */
const PAIRS = {
  unreliable(link, client, server) {
    link.client.onPacket = client.receive;
    link.server.onPacket = server.receive;
    return { up: link.client.send, down: link.server.send, connections: [] };
  },

  tautline(link, client, server) {
    const [near, far] = [new Connection(0), new Connection(0, { gateMarginMs: 100 })];
    near.attach(link.client, 0);
    far.attach(link.server, 0);
    near.onPayload = client.receive;
    far.onInput = server.receive;
    const up = (bytes, nowMs) => {
      near.sendInput(bytes);
      near.send(nowMs);
    };
    return { up, down: (bytes, nowMs) => far.send(nowMs, bytes), connections: [near, far] };
  },
};

function runCell(cell, seconds, seed) {
  const condition = CONDITIONS[cell.condition];
  const span = spanFrom(0, seconds);
  const blackouts = blackoutsOf(condition, span.measured, () => (seed * 0.618) % 1);
  let nowMs = 0;
  const clock = () => nowMs;
  const link = new SimulatedLink(clock, { ...condition.network, seed });
  const [client, server] = [new End(clock), new End(clock)];
  const { up, down, connections } = PAIRS[cell.contender](link, client, server);
  const streams = [
    [client, up, INPUTS],
    [server, down, condition.snapshots],
  ];
  for (; nowMs < span.untilMs; nowMs++) {
    if (blackouts.some(([startMs]) => Math.ceil(startMs) === nowMs))
      link.blackout(condition.blackoutMs);
    link.deliver();
    for (const [end, send, { hz, bytes }] of streams) {
      if (end.madeAtMs.length <= (nowMs * hz) / 1000) send(end.make(bytes), nowMs);
    }
    if (nowMs % UPDATE_MS === 0) for (const connection of connections) connection.update(nowMs);
  }
  return { ...cell, span, blackouts, client: client.log, server: server.log };
}

export function startSimulatedLinks() {
  let seed = 0;
  return {
    label: 'SIMULATED link on virtual time, with no TCP or SCTP',
    canRun: ({ contender, condition }) => contender in PAIRS && !CONDITIONS[condition].hasDownload,
    run: (batch, seconds) => batch.map((cell) => runCell(cell, seconds, ++seed)),
    stop() {},
  };
}
