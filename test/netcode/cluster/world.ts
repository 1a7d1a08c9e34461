/** Servers and clients as they ship, but for their ports, on virtual time. */
import { GameClient } from '../../../netcode/client/game-client.js';
import { MemoryStore } from '../../../netcode/cluster/store/memory-store.js';
import { JobWorker } from '../../../netcode/jobs/job-worker.js';
import { Accounts } from '../../../netcode/room/seats/accounts.js';
import { ServerCore } from '../../../netcode/server/server-core.js';
import { Dialer } from '../../../transport/handshake/dialer.js';
import { Ledger, VERSIONS } from './ledger.js';
import { Network, STEP_MS } from './network.js';

export const SETTINGS = { leaseMs: 2000, graceMs: 15_000, maxOutageMs: 16_000, drainMs: 8000 };

export class World {
  machines = [];
  players = [];
  lines = [];

  /** Without Redis, the store is a supervisor's, which knows when a worker has ended. */
  constructor(seed, { hasRedis = true, ...settings } = {}) {
    this.network = new Network(seed);
    this.ledger = new Ledger(this.network);
    this.hasRedis = hasRedis;
    this.settings = { ...SETTINGS, ...settings };
    this.emptyStore();
  }

  get now() {
    return this.network.now;
  }

  get living() {
    return this.machines.filter(({ hasEnded }) => !hasEnded);
  }

  emptyStore() {
    this.store = Object.assign(new MemoryStore(() => this.now), { isDurable: this.hasRedis });
  }

  start({ version = 0, port = this.machines.length, busy = () => 0 } = {}) {
    const { network, ledger } = this;
    const machine = { url: `ws://server:${port}`, port, version };
    const fail = (error) => ledger.faults.push(error?.stack ?? error);
    const write = (fields, message) => {
      this.lines.push({ atMs: this.now, on: machine.url, message, ...fields });
      machine.closesAlone ||= message === 'A room is closed without the room directory.';
      if (/failed|cannot be continued/.test(message)) fail(fields.err);
    };
    machine.worker = new JobWorker({ clock: () => this.now, onError: fail });
    const store = network.storeFor(machine, () => this.store);
    machine.core = new ServerCore(
      {
        ...this.settings,
        store,
        port,
        publicUrl: 'http://server:{port}',
        // A pause can outlast a rule's time limit.
        onError: (error) => /did not finish/.test(error.message) || fail(error),
        onOverload() {},
      },
      {
        ...{ store, worker: machine.worker, accounts: new Accounts(), measureBusy: busy },
        games: [ledger.gameFor(machine, version)],
        log: { info: write, warn: write, error: write },
        probe: (url) => network.probe(machine, url),
      },
    );
    machine.started = machine.core.start(port);
    network.machines.set(machine.url, machine);
    this.machines.push(machine);
    return machine;
  }

  async stop(machine) {
    const { core } = machine;
    if (machine.isStopping) return;
    machine.isStopping = true;
    await machine.started;
    await core.shutDown(async () => {
      core.gateway.close();
      for (let waits = 0; !core.gateway.isIdle && waits < 100; waits++)
        await new Promise((resolve) => this.network.later(STEP_MS, machine, resolve));
      core.gateway.abort();
    });
    this.kill(machine);
  }

  kill(machine) {
    machine.hasEnded = true;
    if (!this.hasRedis) this.store.onExit(machine.id);
  }

  join(machine, request) {
    const { network } = this;
    const game = VERSIONS[machine.version];
    const player = { name: `p${this.players.length}`, earned: 0, moves: [] };
    const end = ({ code, undeliveredBytes }) => {
      player.end ??= code;
      player.hasDeliveredAll ??= undeliveredBytes === 0;
    };
    const onConnect = (connection, { reply }) => {
      const { room, seat, session, epoch } = reply;
      player.dialer.request = { room, seat, session, epoch };
      player.client?.attach(connection, reply);
      if (player.client) return;
      const onReady = () => {
        player.isAdmitted = true;
      };
      const onError = (error) => this.ledger.faults.push(error.stack);
      player.client = new GameClient({
        game,
        connection,
        reply,
        clock: () => this.now,
        onReady,
        onClose: end,
        onError,
      });
      player.client.on('migrate', ({ wentBack }) =>
        player.moves.push(wentBack ? 'went back' : 'moved'),
      );
    };
    player.earn = () => {
      if (player.isAdmitted && !player.end && !player.isLeaving && player.client.send('earn', {}))
        player.earned++;
    };
    player.leave = () => {
      player.isLeaving = player.client !== undefined;
      player.client?.leave();
    };
    player.dialer = new Dialer(
      { openSocket: (url) => network.openSocket(player, url) },
      {
        ...{ url: machine.url, definition: game.schema.hash, dataChannel: false },
        request: { ...request, options: { name: player.name } },
      },
      { onConnect, onFail: end },
    );
    this.players.push(player);
    return player;
  }

  /** For that long, or until `isDone` says so. */
  async run(durationMs, isDone = () => false) {
    const { network } = this;
    for (const endMs = this.now + durationMs; this.now < endMs && !isDone(); ) {
      network.now += STEP_MS;
      network.deliver();
      await new Promise(setImmediate);
      for (const { hasEnded, isPaused, worker } of this.machines) {
        if (hasEnded || isPaused) continue;
        while (worker.nextRunMs <= this.now) worker.run();
      }
      for (const { dialer, client, end } of this.players) {
        if (end) continue;
        dialer.update(this.now);
        client?.update();
      }
      await new Promise(setImmediate);
    }
  }
}
