/**
 * What one client has yet to hear of the world. It holds marks, never values, so after a loss
 * the newest value goes out and no old state is ever sent again.
 */
import type { BitWriter } from '../../transport/bits.js';

import type { Schema } from '../game/schema.js';
import { type Changes, LAG_MARK } from '../world/dirty-marks.js';
import type { EntityState } from '../world/entity-state.js';
import { type Draft, writeEndOfRecords, writeRecord } from './entity-record.js';

/** The ticks of an avatar's path that are worth sending, if it has just caught up. */
export type Paths = ReadonlyMap<EntityState, readonly number[]>;

export class EntityFeed {
  /** Masks of fields to send, longest waiting first, so that a tight budget starves nothing. */
  private readonly waiting = new Map<EntityState, number>();
  /** Sent whole until a packet with it is delivered. */
  private readonly unconfirmed = new Set<EntityState>();
  /**
   * Changed effects, and the tick of their last change. They must arrive within their notice, so
   * they lead every snapshot until one is delivered, instead of waiting to be found lost.
   */
  private readonly urgent = new Map<EntityState, { mask: number; tick: number }>();

  constructor(
    private readonly schema: Schema,
    private readonly playerId: number,
  ) {}

  introduce(entities: Iterable<EntityState>): void {
    for (const entity of entities) {
      if (entity.isDespawned || this.isOwnAvatar(entity)) continue;
      this.unconfirmed.add(entity);
      this.enqueue(entity, 0);
    }
  }

  add({ spawned, changed }: Changes, tick: number): void {
    this.introduce(spawned);
    for (const [entity, dirty] of changed) {
      if (this.isOwnAvatar(entity)) continue;
      const mask = dirty & entity.type.visibleMask(entity.ownerId === this.playerId);
      // A change to a hidden field must not show even as an empty record.
      if (mask !== 0 || entity.isDespawned || dirty & LAG_MARK) this.enqueue(entity, mask);
      const effects = mask & entity.type.effectMask;
      if (effects) {
        this.urgent.set(entity, { mask: effects | (this.urgent.get(entity)?.mask ?? 0), tick });
      }
    }
  }

  /** Fills the snapshot up to `maxBytes`. Hand the result to `settle` once its fate is known. */
  write(writer: BitWriter, tick: number, paths: Paths, maxBytes: number): Draft[] {
    const sent = new Map<EntityState, Draft>();
    const fits = (draft: Draft): boolean => {
      const mark = writer.bitLength;
      writeRecord(writer, this.schema, tick, draft);
      if (writer.bitLength + 2 <= 8 * maxBytes) return true;
      writer.rewind(mark);
      return draft.pathTicks.length > 0 && fits({ ...draft, pathTicks: [] });
    };
    const send = (entity: EntityState): boolean => {
      const draft = this.draft(entity, paths);
      if (!fits(draft)) return false;
      sent.set(entity, draft);
      this.waiting.delete(entity);
      return true;
    };
    for (const entity of this.urgent.keys()) {
      if (writer.byteLength > maxBytes / 2 || !send(entity)) break;
    }
    for (const entity of this.waiting.keys()) if (!send(entity)) break;
    writeEndOfRecords(writer);
    return [...sent.values()];
  }

  settle(sent: readonly Draft[], tick: number, delivered: boolean): void {
    for (const { kind, entity, mask } of sent) {
      if (!delivered) {
        if (kind === 'despawn' || !entity.isDespawned) this.enqueue(entity, mask);
        continue;
      }
      if (kind !== 'update') this.unconfirmed.delete(entity);
      if ((this.urgent.get(entity)?.tick ?? tick) <= tick) this.urgent.delete(entity);
    }
  }

  private draft(entity: EntityState, paths: Paths): Draft {
    const { type } = entity;
    const owned = entity.ownerId === this.playerId;
    if (entity.isDespawned) return { kind: 'despawn', entity, mask: 0, owned, pathTicks: [] };
    if (this.unconfirmed.has(entity)) {
      return { kind: 'spawn', entity, mask: type.visibleMask(owned), owned, pathTicks: [] };
    }
    const mask = (this.waiting.get(entity) ?? 0) | (this.urgent.get(entity)?.mask ?? 0);
    const glides = mask & type.continuousMask && !(mask & type.teleport.bit);
    return { kind: 'update', entity, mask, owned, pathTicks: (glides && paths.get(entity)) || [] };
  }

  private enqueue(entity: EntityState, mask: number): void {
    this.waiting.set(entity, (this.waiting.get(entity) ?? 0) | mask);
  }

  /** It travels in the snapshot's header instead. */
  private isOwnAvatar(entity: EntityState): boolean {
    return entity.ownerId === this.playerId && entity.type === this.schema.avatar;
  }
}
