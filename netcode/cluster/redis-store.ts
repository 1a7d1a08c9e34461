/** The store in Redis or Valkey. No game packet passes through it. */
import { Redis } from 'ioredis';
import { messageOf } from '../../transport/errors.js';
import type { Changes, Records } from '../migration/format/records.js';
import { PREFIX, SCRIPTS, type ScriptName } from './redis-scripts.js';
import type { Beat, Found, Peer, Process, RoomRecord, Sharing, Store } from './store.js';

/** While Redis is away, calls fail at once and are never sent late, when they might be stale. */
const FAIL_FAST = {
  enableOfflineQueue: false,
  autoResendUnfulfilledCommands: false,
  maxRetriesPerRequest: 0,
  commandTimeout: 2000,
  socketTimeout: 5000,
  connectTimeout: 5000,
  retryStrategy: (): number => 250,
};

/** What a room that was stored with a checkpoint of format 1 lacks. */
const PLAIN_ROOM = { isLocked: false, shown: '{}', terms: '', reclaimableBy: '' };

type Argument = string | number | Buffer;

export class RedisStore implements Store {
  readonly isDurable = true;

  private constructor(private readonly redis: Redis) {}

  static async open(url: string): Promise<RedisStore> {
    // The address may hold a password, so no message repeats it.
    if (!/^rediss?:\/\/./.test(url) || !URL.canParse(url)) {
      throw new TypeError('redis is not an address such as "redis://localhost:6379".');
    }
    const redis = new Redis(url, { ...FAIL_FAST, lazyConnect: true });
    let problem: unknown;
    redis.on('error', (error) => {
      problem ??= error;
    });
    for (const { name, lua } of SCRIPTS)
      redis.defineCommand(`tautline_${name}`, { lua, numberOfKeys: 0 });
    try {
      await redis.connect();
    } catch (error) {
      redis.disconnect();
      throw new Error(`Cannot use Redis at ${new URL(url).host}: ${messageOf(problem ?? error)}`);
    }
    return new RedisStore(redis);
  }

  async beat(process: Process, rooms: readonly RoomRecord[]): Promise<Beat> {
    const [peers, lost, unclaimed] = await this.run<[string[], string[], string[]]>('beat', [
      JSON.stringify(process),
      JSON.stringify(rooms),
    ]);
    // One that runs several games is named once for each.
    return { peers: [...new Set(peers)].flatMap((json) => peerIn(json) ?? []), lost, unclaimed };
  }

  async put(by: string, room: RoomRecord): Promise<boolean> {
    return (await this.run('put', [by, JSON.stringify(room)])) === 1;
  }

  async get(code: string): Promise<Found | undefined> {
    return foundIn(await this.run('get', [code]));
  }

  async list(
    definition: string,
    hosted: boolean,
    terms: readonly string[],
    count: number,
  ): Promise<Required<Found>[]> {
    const args = [definition, String(hosted), terms.join(' '), count];
    return (await this.run<string[][]>('list', args)).map(foundIn) as Required<Found>[];
  }

  async findSeat(definition: string, account: string): Promise<Found | undefined> {
    return foundIn(await this.run('findSeat', [definition, account]));
  }

  async share(
    key: string,
    offer: string,
    { keptMs, renewals }: Sharing,
  ): ReturnType<Store['share']> {
    const [value, uses] = await this.run<[string, number]>('share', [key, offer, keptMs, renewals]);
    return { value, uses };
  }

  async claim(by: string, code: string, fence: number): Promise<boolean> {
    return (await this.run('claim', [by, code, fence])) === 1;
  }

  async save(code: string, fence: number, changes: Changes): Promise<boolean> {
    const bytes = Buffer.from(changes.buffer, changes.byteOffset, changes.length);
    return (await this.run('save', [code, fence, bytes])) === 1;
  }

  async load(code: string): Promise<Records> {
    const { serial: _, ...records } = await this.redis.hgetallBuffer(`${PREFIX}checkpoint:${code}`);
    return new Map(Object.entries(records).map(([key, bytes]) => [Number(key), bytes]));
  }

  async leave(id: string): Promise<void> {
    await this.run('leave', [id]);
  }

  close(): void {
    this.redis.disconnect();
  }

  private run<Reply>(name: ScriptName, args: readonly Argument[]): Promise<Reply> {
    const script: (args: readonly Argument[]) => Promise<Reply> = Reflect.get(
      this.redis,
      `tautline_${name}`,
    );
    return script.call(this.redis, args);
  }
}

function foundIn([room, owner]: readonly string[]): Found | undefined {
  if (room === undefined) return undefined;
  return {
    room: { ...PLAIN_ROOM, ...JSON.parse(room) },
    owner: owner ? processIn(owner) : undefined,
  };
}

/** Lua gives an empty list back as an empty object. */
function processIn(json: string): Peer {
  const process: Peer = JSON.parse(json);
  return { ...process, games: Object.values(process.games ?? {}) };
}

/** A process that names no games at all speaks an earlier protocol, and can take none of our clients. */
function peerIn(json: string): Peer | undefined {
  return JSON.parse(json).games && processIn(json);
}
