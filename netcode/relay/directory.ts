/** Every room of a process, dedicated or hosted, by its code. */
import { randomInt } from 'node:crypto';
import { ConnectionError } from '../../transport/errors.js';
import type { RoomListing } from '../../transport/signaling/signals.js';
import { Tally } from '../../transport/visitors.js';
import { AddressRates, type RelayLimits, tooMany } from './limits.js';

/** No 0, 1, I, L or O, which are misread. */
const CODE_ALPHABET = '23456789ABCDEFGHJKMNPQRSTUVWXYZ';
const CODE_LENGTH = 8;
const MAX_LISTED = 100;

export interface ListedRoom extends RoomListing {
  readonly definition: string;
  readonly isPublic: boolean;
}

export class Directory {
  private readonly entries = new Map<string, { room: ListedRoom; giveBack: () => void }>();
  private readonly owners: Tally;
  private readonly openings: AddressRates;
  private readonly guesses: AddressRates;

  constructor(private readonly limits: RelayLimits) {
    const { maxRoomsPerAddress, maxGuesses } = limits;
    this.owners = new Tally(maxRoomsPerAddress);
    this.openings = new AddressRates(maxRoomsPerAddress / 10, maxRoomsPerAddress);
    this.guesses = new AddressRates(1, maxGuesses);
  }

  get rooms(): ListedRoom[] {
    return Array.from(this.entries.values(), ({ room }) => room);
  }

  /** Throws a `ConnectionError` at a limit. */
  open<Room extends ListedRoom>(
    network: string,
    nowMs: number,
    make: (code: string) => Room,
  ): Room {
    if (this.entries.size >= this.limits.maxRooms) throw tooMany('rooms');
    const giveBack = this.openings.allows(network, nowMs) && this.owners.take(network);
    if (!giveBack) throw tooMany('rooms from this address');
    const room = make(this.newCode());
    this.entries.set(room.code, { room, giveBack });
    return room;
  }

  remove({ code }: ListedRoom): void {
    this.entries.get(code)?.giveBack();
    this.entries.delete(code);
  }

  /** For a caller that has other proof, such as a token. Its answer must give nothing away. */
  peek(code: string | undefined): ListedRoom | undefined {
    return this.entries.get(code ?? '')?.room;
  }

  /** Once an address has guessed too often, even a right code is refused, or guessing would still pay. */
  find(code: string, network: string, nowMs: number): ListedRoom {
    if (this.guesses.isSpent(network, nowMs)) throw tooMany('wrong codes from this address');
    const room = this.peek(code);
    if (room) return room;
    this.guesses.allows(network, nowMs);
    throw new ConnectionError(
      'room-not-found',
      'No room has that code. Check it, or join without one; a room closes when its last player leaves.',
    );
  }

  /** Public rooms of one game, those with a free seat first, and of them the fullest. */
  list(definition: string): ListedRoom[] {
    const rank = ({ players, maxPlayers }: ListedRoom): number =>
      players < maxPlayers ? players : -1;
    const listed = this.rooms.filter((room) => room.isPublic && room.definition === definition);
    return listed.sort((a, b) => rank(b) - rank(a));
  }

  listings(definition: string): RoomListing[] {
    const listed = this.list(definition).slice(0, MAX_LISTED);
    return listed.map(({ code, players, maxPlayers, hosted }) => ({
      code,
      players,
      maxPlayers,
      hosted,
    }));
  }

  private newCode(): string {
    const letter = (): string => CODE_ALPHABET.charAt(randomInt(CODE_ALPHABET.length));
    const code = Array.from({ length: CODE_LENGTH }, letter).join('');
    return this.entries.has(code) ? this.newCode() : code;
  }
}
