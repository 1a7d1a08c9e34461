/** Every room of a process, dedicated or hosted, by its code. */
import { randomBytes } from 'node:crypto';
import { Tally } from '../../transport/listener/visitors.js';
import { roomNotFound } from '../protocol/errors.js';
import { type Listing, matches } from '../protocol/signals/listing.js';
import { AddressRates, type RelayLimits, tooMany } from './limits.js';

/** No 0, 1, I, L or O, which are misread. */
const CODE_ALPHABET = '23456789ABCDEFGHJKMNPQRSTUVWXYZ';
const CODE_LENGTH = 8;
export const MAX_LISTED = 100;
/** An address's further hosted rooms come after everybody else's. */
const LISTED_PER_ADDRESS = 10;

/** Of eight bytes. */
export function codeOf(bytes: Buffer): string {
  const base = BigInt(CODE_ALPHABET.length);
  const letter = (_: unknown, place: number): string =>
    CODE_ALPHABET.charAt(Number((bytes.readBigUInt64BE() / base ** BigInt(place)) % base));
  return Array.from({ length: CODE_LENGTH }, letter).join('');
}

export interface RankedRoom extends Listing {
  /** Stands for the address of a hosted room's host. */
  readonly network?: string;
}

export interface ListedRoom extends RankedRoom {
  readonly definition: string;
  readonly isPublic: boolean;
  /** It takes no newcomers now. */
  readonly isLocked: boolean;
  /** What it takes to claim it from a cluster's store: a dedicated room's state hash, or a host's token. */
  readonly key: string;
  /** The tokens of its players' seats. */
  readonly seats: readonly string[];
  /** The accounts that have a seat here whose connection has died. */
  readonly reclaimableBy: readonly string[];
  /** It goes on in another process, so its players are told to dial again. */
  sendOn(url: string | undefined): void;
  /** Tells its clients which other processes to dial, should this one go. */
  announce(addresses: readonly string[]): void;
}

type Occupancy = Pick<Listing, 'players' | 'maxPlayers'>;

/** Those with a free seat first, and of them the fullest. */
export function byFreeSeats(a: Occupancy, b: Occupancy): number {
  const rank = ({ players, maxPlayers }: Occupancy): number =>
    players < maxPlayers ? players : -1;
  return rank(b) - rank(a);
}

/** Anybody can offer a hosted room, so dedicated ones come first, and no address can crowd the others out. */
export function tiersOf<Room extends RankedRoom>(
  rooms: readonly Room[],
): [dedicated: Room[], hosted: Room[], surplus: Room[]] {
  const counts = new Map<string, number>();
  const tiers: [Room[], Room[], Room[]] = [[], [], []];
  for (const room of rooms.toSorted(byFreeSeats)) {
    const { hosted, network = room.code } = room;
    const before = counts.get(network) ?? 0;
    counts.set(network, before + 1);
    tiers[hosted ? (before < LISTED_PER_ADDRESS ? 1 : 2) : 0].push(room);
  }
  return tiers;
}

export function listingsOf(rooms: readonly RankedRoom[]): Listing[] {
  const listed = tiersOf(rooms).flat().slice(0, MAX_LISTED);
  return listed.map(({ code, players, maxPlayers, hosted, options, published }) => ({
    code,
    players,
    maxPlayers,
    hosted,
    options,
    published,
  }));
}

export class Directory {
  /** It has opened, or who may join it has changed. */
  onChanged?: (room: ListedRoom) => unknown;
  onRemoved?: (room: ListedRoom) => void;
  private readonly entries = new Map<string, { room: ListedRoom; giveBack?: () => void }>();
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
    this.onChanged?.(room);
    return room;
  }

  /** From another process. A match that is under way is held to no limit. */
  adopt<Room extends ListedRoom>(room: Room): Room {
    this.entries.set(room.code, { room });
    return room;
  }

  /** In the place of the room that has its code. */
  replace<Room extends ListedRoom>(room: Room): Room {
    this.entries.set(room.code, { ...this.entries.get(room.code), room });
    return room;
  }

  remove(room: ListedRoom): void {
    this.entries.get(room.code)?.giveBack?.();
    this.entries.delete(room.code);
    this.onRemoved?.(room);
  }

  /** For a caller that has other proof, such as a token. Its answer must give nothing away. */
  peek(code: string | undefined): ListedRoom | undefined {
    return this.entries.get(code ?? '')?.room;
  }

  /** Once an address has guessed too often, even a right code is refused, or guessing would still pay. */
  assertNotGuessing(network: string, nowMs: number): void {
    if (this.guesses.isSpent(network, nowMs)) throw tooMany('wrong codes from this address');
  }

  countGuess(network: string, nowMs: number): void {
    this.guesses.allows(network, nowMs);
  }

  find(code: string, network: string, nowMs: number): ListedRoom {
    this.assertNotGuessing(network, nowMs);
    const room = this.peek(code);
    if (room) return room;
    this.countGuess(network, nowMs);
    throw roomNotFound();
  }

  /** The rooms of one game whose options have all of `terms`. */
  matching(definition: string, terms: readonly string[]): ListedRoom[] {
    return this.rooms.filter((room) => room.definition === definition && matches(room, terms));
  }

  /** Those of them that are public and not locked, in the order of a listing. */
  list(definition: string, terms: readonly string[]): ListedRoom[] {
    const listed = this.matching(definition, terms).filter(
      (room) => room.isPublic && !room.isLocked,
    );
    return tiersOf(listed).flat();
  }

  private newCode(): string {
    const code = codeOf(randomBytes(8));
    return this.entries.has(code) ? this.newCode() : code;
  }
}
