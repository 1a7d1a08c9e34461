/** Virtual time, and the sockets and store calls of a simulated cluster. */
import { Random } from '../../../transport/random.js';

export const STEP_MS = 100;
/** As Redis's client. */
const CALL_TIMEOUT_MS = 2000;
const STORE_CALLS = 'beat write get list findSeat share claim load description blame leave';

export class Network {
  now = 0;
  /** By address: the process that listens there, or did last. */
  machines = new Map();
  #events = [];
  #paths = new Set();

  constructor(seed) {
    this.random = new Random(seed);
  }

  /** A process that is paused gets it when it wakes, and one that has ended never does. */
  later(delayMs, owner, run) {
    this.#events.push({ atMs: this.now + delayMs, owner, run });
  }

  deliver() {
    const events = this.#events;
    this.#events = [];
    for (const event of events) {
      if (event.owner?.hasEnded) continue;
      if (event.atMs > this.now || event.owner?.isPaused) this.#events.push(event);
      else event.run();
    }
    for (const path of this.#paths) this.#carry(path);
  }

  /** Ordered and lossless, as TCP is: what cannot get through waits. */
  openSocket(client, url) {
    const path = { client, machine: this.machines.get(url), up: [], down: [] };
    const end = (queue, other) => {
      const post = (run) =>
        queue.push({ atMs: this.now + 1, run: () => other().isClosed || run(other()) });
      const socket = {
        kind: 'websocket',
        send: (packet) => post((to) => to.onPacket?.(packet, this.now)),
        sendText: (text) => post((to) => to.onText?.(text, this.now)),
        close() {
          post((to) => to.onClose?.('the WebSocket closed', path.now()));
          socket.isClosed = true;
        },
      };
      return socket;
    };
    path.now = () => this.now;
    path.near = end(path.up, () => path.far);
    path.far = end(path.down, () => path.near);
    const open = () => {
      const visitor = { address: client.name, origin: undefined, uncount() {} };
      path.machine.core.gateway.accept(path.far, visitor, this.now);
      path.down.push({
        atMs: this.now,
        run: () => path.near.isClosed || path.near.onOpen(this.now),
      });
    };
    path.up.push({ atMs: this.now + 1, run: open });
    this.#paths.add(path);
    return path.near;
  }

  async probe(from, url) {
    const machine = this.machines.get(url);
    const isSilent =
      from !== machine && (from.isIsolated || machine.isIsolated || machine.isPaused);
    await new Promise((resolve) => this.later(isSilent ? 1000 : STEP_MS, from, resolve));
    if (isSilent) return {};
    return machine.hasEnded ? { isRefused: true } : { id: machine.id };
  }

  /** `storeOf` gives the store as it is when a call arrives. Calls keep their order, unless the link fails. */
  storeFor(machine, storeOf) {
    const { random } = this;
    let lastAtMs = 0;
    const call = (name, args) =>
      new Promise((resolve, reject) => {
        const fail = () => reject(new Error('The store does not answer.'));
        const arrive = () => storeOf()[name](...args);
        if (name === 'beat') machine.id = args[0].id;
        if (machine.hasLostStore) {
          this.later(random.next() < 0.5 ? 0 : CALL_TIMEOUT_MS, machine, fail);
          return;
        }
        lastAtMs = Math.max(lastAtMs, this.now + (random.next() < 0.2 ? 2 * STEP_MS : 0));
        this.later(lastAtMs - this.now, undefined, () => {
          if (!machine.hasLostStore) {
            arrive().then((answer) =>
              this.later(0, machine, () => (machine.hasLostStore ? fail() : resolve(answer))),
            );
            return;
          }
          // It may yet arrive, long after it has been given up.
          if (random.next() < 0.5) this.later(random.next() * 5000, undefined, arrive);
          this.later(CALL_TIMEOUT_MS, machine, fail);
        });
      });
    const calls = STORE_CALLS.split(' ').map((name) => [name, (...args) => call(name, args)]);
    return { ...Object.fromEntries(calls), isDurable: storeOf().isDurable, close() {} };
  }

  #carry(path) {
    const { client, machine, up, down, near } = path;
    if (near.isClosed && (path.far.isClosed || up.length === 0)) this.#paths.delete(path);
    if (client.isOffline || client.cutFrom === machine || machine.isUnplugged) return;
    while (down[0]?.atMs <= this.now) down.shift().run();
    if (machine.hasEnded) {
      this.#paths.delete(path);
      if (!near.isClosed) near.onClose?.('the connection was refused or reset', this.now);
    } else if (!machine.isPaused) {
      while (up[0]?.atMs <= this.now) up.shift().run();
    }
  }
}
