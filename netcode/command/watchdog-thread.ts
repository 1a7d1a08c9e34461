/** The watchdog's own thread. It counts its own waits, so a pause of the whole process is no hang. */
import { writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { workerData } from 'node:worker_threads';
import { BLAME_FD, HEARTBEAT_MS, type WatchdogSetup } from './watchdog-memory.js';

const { hangMs, redis, isWorker, logLevel, heartbeats, running }: WatchdogSetup = workerData;

async function blame(room: string): Promise<void> {
  const { pino, destination } = await import('pino');
  const log = pino({ level: logLevel }, destination({ sync: true }));
  log.error({ room }, `A rule has been running for ${hangMs} ms, and holds up every room.`);
  try {
    if (redis !== undefined) {
      const store = await (await import('../cluster/store/redis-store.js')).RedisStore.open(redis);
      await store.blame(room).finally(() => store.close());
    } else if (isWorker) {
      writeSync(BLAME_FD, `${room}\n`);
    }
  } catch (err) {
    log.error({ room, err }, 'The hang could not be counted against its room.');
  }
}

const runningRoom = (): string => Buffer.from(running).toString('latin1').split('\0')[0] as string;

for (let seen = 0, silentMs = 0; ; ) {
  await sleep(HEARTBEAT_MS);
  const count = Atomics.load(heartbeats, 0);
  silentMs = count === seen ? silentMs + HEARTBEAT_MS : 0;
  seen = count;
  const hasJustHung = silentMs >= hangMs && silentMs < hangMs + HEARTBEAT_MS;
  if (hasJustHung && runningRoom() !== '') await blame(runningRoom());
}
