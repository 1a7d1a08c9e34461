/** Redis's scripts must do what the store in memory does, which the simulated cluster runs on. */
import fc from 'fast-check';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { MemoryStore } from '../../netcode/cluster/store/memory-store.js';
import { RedisStore } from '../../netcode/cluster/store/redis-store.js';
import { describeWith } from '../harness/needs.js';
import { startRedis } from './processes.js';

const id = fc.constantFrom('a', 'b', 'c');
const code = fc.constantFrom('ONE', 'TWO');
const small = fc.nat(2);
const record = fc.record({
  ...{ fence: small, version: fc.nat(6) },
  owner: fc.constantFrom('self', 'self', 'self', '', 'a', 'b'),
  code,
  runner: fc.constantFrom('', 'a'),
  isClosed: fc.constantFrom(false, false, false, true),
});
const changes = fc.tuple(small, fc.nat(3), fc.nat(2));
const call = fc.oneof(
  fc.record({
    name: fc.constant('beat'),
    id,
    isDraining: fc.boolean(),
    records: fc.array(record, { maxLength: 1 }),
  }),
  {
    weight: 3,
    arbitrary: fc.record({ name: fc.constant('write'), id, record, changes: fc.option(changes) }),
  },
  {
    weight: 2,
    arbitrary: fc.record({
      name: fc.constant('claim'),
      id,
      code,
      isStale: fc.constantFrom(false, false, true),
    }),
  },
  fc.record({ name: fc.constantFrom('leave', 'blame'), id, code }),
);

const whole = ({ owner, ...fields }, by) => ({
  ...{ players: 1, maxPlayers: 2, definition: 'd', key: 'k', isPublic: true },
  ...{
    isLocked: false,
    isSurplus: false,
    shown: '{}',
    terms: '',
    reclaimableBy: '',
    seats: 's',
    closeReason: '',
  },
  ...{ runnerUrl: 'u', maxOutageMs: 9, voters: 's', hangs: 0, crashes: 0 },
  hosted: fields.code === 'TWO',
  owner: owner === 'self' ? by : owner,
  ...fields,
});

async function answer(store, it) {
  if (it.name === 'beat') {
    const games = [{ definition: 'd', stateHash: 'k', maxPlayers: 2 }];
    const process = {
      id: it.id,
      url: it.id,
      games,
      load: 0,
      leaseMs: 20_000,
      isDraining: it.isDraining,
    };
    const records = it.records.map((fields) => whole(fields, it.id));
    const beat = await store.beat(process, records, it.id === 'a' ? { k: 'described' } : {});
    const { peers, lost, assigned, orphans, lacksDescriptions } = beat;
    const lists = [peers.map((peer) => peer.id), lost, assigned, orphans.map((room) => room.code)];
    return [lists.map((list) => list.toSorted()), lacksDescriptions, await store.description('k')];
  }
  if (it.name === 'write') {
    const [serial, key, length] = it.changes ?? [];
    const bytes = it.changes && Uint8Array.of(serial, key, length, ...Array(length).fill(serial));
    return store.write(it.id, whole(it.record, it.id), bytes ?? undefined);
  }
  if (it.name !== 'claim') return store[it.name](it.name === 'leave' ? it.id : it.code);
  const { room } = (await store.get(it.code)) ?? {};
  return room && store.claim(it.id, { ...room, version: room.version + Number(it.isStale) });
}

async function stateOf(store, it) {
  const [found, { records }] = [await store.get(it), await store.load(it)];
  const bytes = [...records].map(([key, value]) => `${key}: ${[...value]}`).sort();
  return [found?.room, found?.owner?.id, found?.hasRunnerHung, bytes];
}

describeWith(['redis'], 'Redis', () => {
  test('answers any calls as the store in memory does', async () => {
    const { url } = await startRedis();
    const [redis, client] = [await RedisStore.open(url), new Redis(url)];
    onTestFinished(() => [redis.close(), client.disconnect()]);
    const agree = async (calls) => {
      await client.flushall();
      const memory = new MemoryStore(() => 0);
      for (const it of calls) expect(await answer(redis, it)).toEqual(await answer(memory, it));
      for (const it of ['ONE', 'TWO'])
        expect(await stateOf(redis, it)).toEqual(await stateOf(memory, it));
    };
    const calls = fc.array(call, { maxLength: 30, size: 'max' });
    await fc.assert(fc.asyncProperty(calls, agree), { seed: 13, numRuns: 300 });
  });
});
