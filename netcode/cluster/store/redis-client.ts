/** Opens the connection to Redis or Valkey, and checks that it can be used. */
import { isIP } from 'node:net';
import { Redis } from 'ioredis';
import { causeOf, IS_REPLICA } from './redis-errors.js';
import { PREFIX } from './redis-scripts.js';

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

/** Fails on a replica, on a full server, and for a user who may not run scripts. */
const PROBE = { name: 'probe', lua: `return redis.call('SET', '${PREFIX}probe', '', 'PX', 1)` };

export type Argument = string | number | Buffer;

/** Its errors are all made here, because those of ioredis carry the command's arguments. */
export class RedisClient<Script extends string> {
  /** Why there is no connection. */
  private problem: unknown;

  private constructor(
    private readonly redis: Redis,
    private readonly host: string,
  ) {
    redis.on('error', (error: Error & { command?: { name: string } }) => {
      this.problem ??= error;
      // ioredis would go on in database 0, which may be another deployment's.
      if (error.command?.name === 'select') redis.disconnect(true);
    });
    const forget = (): void => {
      this.problem = undefined;
    };
    redis.on('connect', forget).on('ready', forget);
  }

  static async open<Script extends string>(
    url: string,
    scripts: readonly { name: Script; lua: string }[],
  ): Promise<RedisClient<Script>> {
    const { protocol, host, hostname } = addressIn(url);
    const isNamed = !isIP(hostname.replace(/^\[|]$/g, ''));
    const redis = new Redis(url, {
      ...FAIL_FAST,
      lazyConnect: true,
      // After a failover, a new connection to the same address reaches the new primary.
      reconnectOnError: ({ message }) => IS_REPLICA.test(message),
      // Node sends no SNI unless it is told to, and hosted services route by it.
      ...(protocol === 'rediss:' && isNamed && { tls: { servername: hostname } }),
    });
    for (const { name, lua } of [...scripts, PROBE])
      redis.defineCommand(`tautline_${name}`, { lua, numberOfKeys: 0 });
    const client = new RedisClient<string>(redis, host);
    try {
      await redis.connect().catch(client.fail);
      // The first is sent as EVAL and the second as EVALSHA.
      await client.run(PROBE.name, []);
      await client.run(PROBE.name, []);
    } catch (error) {
      client.close();
      throw error;
    }
    return client;
  }

  run<Reply>(name: Script, args: readonly Argument[]): Promise<Reply> {
    const script: (args: readonly Argument[]) => Promise<Reply> = Reflect.get(
      this.redis,
      `tautline_${name}`,
    );
    return script.call(this.redis, args).catch(this.fail);
  }

  scanHash(key: string, cursor: string, count: number): Promise<[Buffer, Buffer[]]> {
    return this.redis.hscanBuffer(key, cursor, 'COUNT', count).catch(this.fail);
  }

  close(): void {
    this.redis.disconnect();
  }

  private readonly fail = (error: unknown): never => {
    throw new Error(`Cannot use Redis at ${this.host}: ${causeOf(this.problem ?? error)}`);
  };
}

/** The address may hold a password, so no message repeats it. */
function addressIn(url: string): URL {
  if (!/^rediss?:\/\/[^/]/.test(url) || !URL.canParse(url)) {
    throw new TypeError('redis is not an address such as "redis://localhost:6379".');
  }
  const address = new URL(url);
  const { username, password, pathname, search, hash, searchParams } = address;
  if ((pathname + search + hash).includes('@') || !isDecodable(`${username}:${password}`)) {
    throw new TypeError('redis: percent-encode each %, /, ? and # in the user name and password.');
  }
  if (![pathname.slice(1), ...searchParams.getAll('db')].every((it) => /^\d*$/.test(it))) {
    throw new TypeError('redis: the database is not a number, as in "redis://localhost:6379/1".');
  }
  return address;
}

function isDecodable(text: string): boolean {
  try {
    decodeURIComponent(text);
    return true;
  } catch {
    return false;
  }
}
