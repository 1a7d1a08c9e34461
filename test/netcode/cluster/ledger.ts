/** A game that pays coins out, and the account that its operator's database would keep. */
import { defineGame, entity, t } from 'tautline';

const define = (more) =>
  defineGame({
    tickRate: 2,
    snapshotRate: 2,
    maxPlayers: 4,
    input: {},
    join: { name: t.text(8) },
    entities: {
      player: entity({ name: t.text(8), coins: t.int(0, 9999), ...more }),
      spark: entity({}),
    },
    avatar: 'player',
    messages: { toRoom: { earn: {} } },
  }).rules({ onJoin() {}, move() {} });

export const VERSIONS = [define({}), define({ hat: t.bool() })];

export class Ledger {
  /** Each time that a player's `onLeave` began, by their name, and a room's `onClose`, by its code. */
  leaves = new Map();
  closes = new Map();
  faults = [];
  /** By code: the room's runs so far, as the objects that its rules were given, and its highest id. */
  #rooms = new Map();

  constructor(network) {
    this.network = network;
  }

  gameFor(machine, version) {
    const { network, leaves } = this;
    const ran = (room) => this.#ran(room, machine);
    const note = (all, name, entry) => {
      all.set(name, [...(all.get(name) ?? []), Object.assign(entry, { machine })]);
      // A write to the database, which takes a while.
      return new Promise((resolve) =>
        network.later(network.random.next() * 600, machine, resolve),
      ).then(() => {
        entry.doneAtMs = network.now;
      });
    };
    return VERSIONS[version].withRules({
      onJoin: (room, owner, { name }) =>
        this.#gave(ran(room), room.spawn('player', { name }, { owner })),
      onTick: (room) => room.despawn(this.#gave(ran(room), room.spawn('spark'))),
      onLeave(room, { avatar }, { key, reason }) {
        const { name, coins } = avatar;
        ran(room);
        avatar.coins = 0;
        return note(leaves, name, { key, coins, reason });
      },
      onClose: (room, { key }) => ran(room) && note(this.closes, room.code, { key }),
      messages: {
        earn(room, { avatar }) {
          ran(room);
          avatar.coins += 1;
        },
      },
    });
  }

  #ran(room, machine) {
    const known = this.#rooms.get(room.code) ?? { runs: [], highestId: 0 };
    this.#rooms.set(room.code, known);
    if (!known.runs.includes(room)) known.runs.push(room);
    if (known.runs.at(-1) !== room && !machine.closesAlone)
      this.faults.push(
        `at ${this.network.now} ms ${machine.url} runs a room that has gone on elsewhere`,
      );
    return known;
  }

  #gave(known, spawned) {
    if (spawned.id <= known.highestId) this.faults.push(`id ${spawned.id} is given out again`);
    known.highestId = spawned.id;
    return spawned;
  }
}
