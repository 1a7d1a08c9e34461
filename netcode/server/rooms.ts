/** A server's dedicated rooms, by code. A room opens for its first player and closes after its last. */
import { randomInt } from 'node:crypto';
import type { Connection } from '../../transport/connection.js';
import { ConnectionError } from '../../transport/errors.js';
import { Authority } from '../authority/authority.js';
import type { ProblemListener } from '../authority/problems.js';
import type { Game } from '../game/define-game.js';
import type { JobWorker } from '../jobs/job-worker.js';

/** No 0, 1, I, L or O, which are misread. */
const CODE_ALPHABET = '23456789ABCDEFGHJKMNPQRSTUVWXYZ';
const CODE_LENGTH = 8;

export class Rooms {
  private readonly byCode = new Map<string, Authority>();

  constructor(
    private readonly game: Game,
    private readonly worker: JobWorker,
    private readonly problems: ProblemListener,
  ) {}

  get all(): Authority[] {
    return [...this.byCode.values()];
  }

  /** Returns the room's code. Throws a `ConnectionError` if there is no such room, or no seat. */
  seat(connection: Connection, code: string | undefined): string {
    const authority = code === undefined ? this.anyWithASeat() : this.named(code);
    authority.admit(connection);
    return authority.room.code;
  }

  private named(code: string): Authority {
    const authority = this.byCode.get(code.trim().toUpperCase());
    if (authority) return authority;
    throw new ConnectionError(
      'room-not-found',
      'No room has that code. Check it, or join without one; a room closes when its last player leaves.',
    );
  }

  private anyWithASeat(): Authority {
    return this.all.find((authority) => !authority.isFull) ?? this.open();
  }

  private open(): Authority {
    const letter = (): string => CODE_ALPHABET.charAt(randomInt(CODE_ALPHABET.length));
    const code = Array.from({ length: CODE_LENGTH }, letter).join('');
    if (this.byCode.has(code)) return this.open();
    const authority = new Authority(this.game, {
      ...this.problems,
      code,
      seed: randomInt(2 ** 32),
      worker: this.worker,
      onEmpty: () => {
        authority.close();
        this.byCode.delete(code);
      },
    });
    this.byCode.set(code, authority);
    return authority;
  }
}
