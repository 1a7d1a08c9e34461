/** The store in Redis or Valkey. No game packet passes through it. */
import type { Changes } from '../../migration/format/records.js';
import { DEFAULT_MAX_OUTAGE_MS } from '../timing.js';
import { RedisClient } from './redis-client.js';
import { PREFIX, SCRIPTS, type ScriptName } from './redis-scripts.js';
import type {
  Beat,
  Found,
  Peer,
  Process,
  RecordPage,
  RoomRecord,
  Sharing,
  Store,
  WriteResult,
} from './store.js';

const RECORDS_PER_PAGE = 1000;

type Written = [
  peers: string[],
  lost: string[],
  assigned: string[],
  orphans: [string, string][],
  lacking: number,
];
type FoundReply = [room?: string, unwrittenMs?: number, hasHung?: number, owner?: string];

export class RedisStore implements Store {
  readonly isDurable = true;

  private constructor(private readonly redis: RedisClient<ScriptName>) {}

  static async open(url: string): Promise<RedisStore> {
    return new RedisStore(await RedisClient.open(url, SCRIPTS));
  }

  async beat(
    process: Process,
    rooms: readonly RoomRecord[],
    descriptions: Readonly<Record<string, string>>,
  ): Promise<Beat> {
    const args = [process, rooms, descriptions].map((it) => JSON.stringify(it));
    const [peers, lost, assigned, orphans, lacking] = await this.redis.run<Written>('beat', args);
    return {
      // One that runs several games is named once for each.
      peers: [...new Set(peers)].flatMap((json) => peerIn(json) ?? []),
      lost,
      assigned,
      orphans: orphans.map(([code, key]) => ({ code, key })),
      lacksDescriptions: lacking > 0,
    };
  }

  write(by: string, room: RoomRecord, changes?: Changes): Promise<WriteResult> {
    const bytes = changes ? Buffer.from(changes.buffer, changes.byteOffset, changes.length) : '';
    return this.redis.run('write', [by, JSON.stringify(room), bytes]);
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
    return (await this.redis.run<FoundReply[]>('list', args)).map(foundIn) as Required<Found>[];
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

  async claim(by: string, { code, fence, version }: RoomRecord): Promise<boolean> {
    return (await this.redis.run('claim', [by, code, fence, version])) === 1;
  }

  async load(code: string, cursor = '0'): Promise<RecordPage> {
    const key = `${PREFIX}checkpoint:${code}`;
    const [next, pairs] = await this.redis.scanHash(key, cursor, RECORDS_PER_PAGE);
    const records = new Map<number, Uint8Array>();
    for (let at = 0; at < pairs.length; at += 2) {
      const name = String(pairs[at]);
      if (name !== 'serial') records.set(Number(name), pairs[at + 1] as Buffer);
    }
    return { records, cursor: String(next) === '0' ? undefined : String(next) };
  }

  async description(key: string): Promise<string | undefined> {
    return (await this.redis.run<string | null>('description', [key])) ?? undefined;
  }

  async blame(code: string): Promise<void> {
    await this.redis.run('blame', [code]);
  }

  async leave(id: string): Promise<void> {
    await this.redis.run('leave', [id]);
  }

  close(): void {
    this.redis.close();
  }
}

function foundIn([room, unwrittenMs = 0, hasHung, owner]: FoundReply): Found | undefined {
  if (room === undefined) return undefined;
  return {
    room: roomIn(room),
    unwrittenMs,
    hasRunnerHung: hasHung === 1,
    owner: owner ? processIn(owner) : undefined,
  };
}

/** One that was stored with a checkpoint of format 1 lacks much. */
function roomIn(json: string): RoomRecord {
  const { ranAtMs: _, ...room } = JSON.parse(json);
  return {
    ...{
      isLocked: false,
      isSurplus: false,
      shown: '{}',
      terms: '',
      reclaimableBy: '',
      closeReason: '',
    },
    ...{ version: 0, hangs: 0, crashes: 0 },
    ...{
      runner: room.owner,
      runnerUrl: '',
      maxOutageMs: DEFAULT_MAX_OUTAGE_MS,
      voters: room.seats,
    },
    ...room,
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
