/** Opens the connection to Redis or Valkey, and checks that it can be used. */
import { Redis } from 'ioredis';
import { messageOf } from '../../transport/errors.js';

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

export type Argument = string | number | Buffer;

export class RedisClient<Script extends string> {
  private constructor(private readonly redis: Redis) {}

  static async open<Script extends string>(
    url: string,
    scripts: readonly { name: Script; lua: string }[],
  ): Promise<RedisClient<Script>> {
    // The address may hold a password, so no message repeats it.
    if (!/^rediss?:\/\/./.test(url) || !URL.canParse(url)) {
      throw new TypeError('redis is not an address such as "redis://localhost:6379".');
    }
    const redis = new Redis(url, { ...FAIL_FAST, lazyConnect: true });
    let problem: unknown;
    redis.on('error', (error) => {
      problem ??= error;
    });
    for (const { name, lua } of scripts)
      redis.defineCommand(`tautline_${name}`, { lua, numberOfKeys: 0 });
    try {
      await redis.connect();
    } catch (error) {
      redis.disconnect();
      throw new Error(`Cannot use Redis at ${new URL(url).host}: ${messageOf(problem ?? error)}`);
    }
    return new RedisClient(redis);
  }

  run<Reply>(name: Script, args: readonly Argument[]): Promise<Reply> {
    const script: (args: readonly Argument[]) => Promise<Reply> = Reflect.get(
      this.redis,
      `tautline_${name}`,
    );
    return script.call(this.redis, args);
  }

  readHash(key: string): Promise<Record<string, Buffer>> {
    return this.redis.hgetallBuffer(key);
  }

  close(): void {
    this.redis.disconnect();
  }
}
