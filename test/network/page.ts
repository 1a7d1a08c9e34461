/** What the network tests drive in a browser. */
import { join } from 'tautline/client';
import { host } from 'tautline/host';
import { connect } from 'tautline/transport';
import game, { moves } from './recorded-game.js';

const timers = [];
const peers = [];

window.RTCPeerConnection = class extends RTCPeerConnection {
  constructor(...args) {
    super(...args);
    peers.push(this);
  }
};

Object.assign(window, {
  moves,
  pings: 0,
  pongs: [],
  arrivals: [],

  async enter(room, given) {
    const options = { url: location.origin, ...given };
    window.client = await (room === 'host'
      ? host(game, options)
      : join(game, { ...options, room }));
    window.client.onMessage('pong', ({ count }) => window.pongs.push(count));
  },

  /** The kinds of candidate at both ends of the first peer connection that is up. */
  async path() {
    const stats = await peers.find((peer) => peer.connectionState === 'connected').getStats();
    const pair = stats.get(
      [...stats.values()].find(({ type }) => type === 'transport').selectedCandidatePairId,
    );
    return [pair.localCandidateId, pair.remoteCandidateId].map((id) => {
      const { candidateType, relayProtocol } = stats.get(id);
      return relayProtocol ? 'relay' : candidateType;
    });
  },

  /** Turns twice a second, and sends numbered messages. */
  play() {
    let turns = 0;
    const turn = () => {
      const angle = 2.4 * turns++;
      window.client.hold({ move: { x: Math.cos(angle), y: Math.sin(angle) } });
    };
    turn();
    timers.push(setInterval(turn, 500));
    timers.push(setInterval(() => window.client.send('ping', { count: window.pings++ }), 100));
  },

  rest() {
    for (const timer of timers.splice(0)) clearInterval(timer);
    window.client.hold({ move: { x: 0, y: 0 } });
  },

  /** The transport alone: notes the age of each payload, which begins with the time it was sent. */
  async watch(url) {
    const connection = await connect({ url, definition: 'stamps' });
    connection.onPayload = (bytes) => {
      const at = Date.now();
      window.arrivals.push({ at, age: at - new DataView(bytes.buffer).getFloat64(0) });
    };
    setInterval(() => {
      connection.sendInput(Uint8Array.of(1));
      connection.send(performance.now());
    }, 16);
    window.connection = connection;
  },
});
