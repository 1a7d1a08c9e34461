/** A game that pays its players' coins out, in the versions that a deploy goes through. */
import { defineGame, entity, t } from 'tautline';

const coins = t.int(0, 9999);
const FIELDS = { first: { coins }, added: { hat: t.bool(), coins }, renamed: { gold: coins } };

export function bank(version, note = () => {}) {
  const purse = version === 'renamed' ? 'gold' : 'coins';
  return defineGame({
    input: { run: t.int(-1, 1) },
    entities: { player: entity({ x: t.float(), name: t.text(8), ...FIELDS[version] }) },
    avatar: 'player',
    join: { name: t.text(8) },
    messages: { toRoom: { earn: { coins }, hang: {} } },
  }).rules({
    onJoin: (room, owner, { name }) => room.spawn('player', { name }, { owner }),
    onLeave: (_, { avatar }, context) =>
      note({ event: 'paid', name: avatar.name, coins: avatar[purse], ...context }),
    onClose: (_, context) => note({ event: 'closed', ...context }),
    move() {},
    messages: {
      earn(_, { avatar }, message) {
        avatar[purse] += message.coins;
      },
      async hang() {
        note({ event: 'hang' });
        await undefined;
        // A loop that spares the processor.
        for (const nap = new Int32Array(new SharedArrayBuffer(4)); ; )
          Atomics.wait(nap, 0, 0, 1000);
      },
    },
  });
}

/** The payout of a player named "slow" never finishes. */
export default bank('first', (fields) => {
  console.log(JSON.stringify(fields));
  return fields.name === 'slow' ? new Promise(() => {}) : undefined;
});
