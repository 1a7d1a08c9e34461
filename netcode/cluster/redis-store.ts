/** The store in Redis or Valkey. No game packet passes through it. */
import type { Changes, Records } from '../migration/format/records.js';
import { RedisClient } from './redis-client.js';
import { PREFIX, SCRIPTS, type ScriptName } from './redis-scripts.js';
import type { Beat, Found, Peer, Process, RoomRecord, Sharing, Store } from './store.js';

/** What a room that was stored with a checkpoint of format 1 lacks. */
const PLAIN_ROOM = { isLocked: false, shown: '{}', terms: '', reclaimableBy: '' };

export class RedisStore implements Store {
  readonly isDurable = true;

  private constructor(private readonly redis: RedisClient<ScriptName>) {}

  static async open(url: string): Promise<RedisStore> {
    return new RedisStore(await RedisClient.open(url, SCRIPTS));
  }

  async beat(process: Process, rooms: readonly RoomRecord[]): Promise<Beat> {
    const [peers, lost, unclaimed] = await this.redis.run<[string[], string[], string[]]>('beat', [
      JSON.stringify(process),
      JSON.stringify(rooms),
    ]);
    // One that runs several games is named once for each.
    return { peers: [...new Set(peers)].flatMap((json) => peerIn(json) ?? []), lost, unclaimed };
  }

  async put(by: string, room: RoomRecord): Promise<boolean> {
    return (await this.redis.run('put', [by, JSON.stringify(room)])) === 1;
  }

  async get(code: string): Promise<Found | undefined> {
    return foundIn(await this.redis.run('get', [code]));
  }

  async list(
    definition: string,
    hosted: boolean,
    terms: readonly string[],
    count: number,
  ): Promise<Required<Found>[]> {
    const args = [definition, String(hosted), terms.join(' '), count];
    return (await this.redis.run<string[][]>('list', args)).map(foundIn) as Required<Found>[];
  }

  async findSeat(definition: string, account: string): Promise<Found | undefined> {
    return foundIn(await this.redis.run('findSeat', [definition, account]));
  }

  async share(
    key: string,
    offer: string,
    { keptMs, renewals }: Sharing,
  ): ReturnType<Store['share']> {
    const [value, uses] = await this.redis.run<[string, number]>('share', [
      key,
      offer,
      keptMs,
      renewals,
    ]);
    return { value, uses };
  }

  async claim(by: string, code: string, fence: number): Promise<boolean> {
    return (await this.redis.run('claim', [by, code, fence])) === 1;
  }

  async save(code: string, fence: number, changes: Changes): Promise<boolean> {
    const bytes = Buffer.from(changes.buffer, changes.byteOffset, changes.length);
    return (await this.redis.run('save', [code, fence, bytes])) === 1;
  }

  async load(code: string): Promise<Records> {
    const { serial: _, ...records } = await this.redis.readHash(`${PREFIX}checkpoint:${code}`);
    return new Map(Object.entries(records).map(([key, bytes]) => [Number(key), bytes]));
  }

  async leave(id: string): Promise<void> {
    await this.redis.run('leave', [id]);
  }

  close(): void {
    this.redis.close();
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
