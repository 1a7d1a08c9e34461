/** Tells the game which entities were added, changed and removed, once a whole packet has been applied. */
import type { EntityState } from '../world/entity-state.js';
import { Listeners } from './listeners.js';
import type { MirrorListener } from './mirror.js';
import type { Scene } from './scene.js';

export type EntityEvent = 'add' | 'change' | 'remove';

export class EntityEvents implements MirrorListener {
  private readonly listeners: Listeners;
  private news: { event: EntityEvent; entity: EntityState; mask: number }[] = [];
  private readonly announced = new Set<number>();
  /** The own avatar, and its values when it was last announced. */
  private own: { entity: EntityState; values: readonly unknown[] } | undefined;

  constructor(onError: (error: unknown) => void) {
    this.listeners = new Listeners(onError);
  }

  listen(event: EntityEvent, type: string, listener: (...args: never[]) => void): () => void {
    return this.listeners.add(`${event} ${type}`, listener);
  }

  onAdded(entity: EntityState): void {
    this.news.push({ event: 'add', entity, mask: -1 });
  }

  onChanged(entity: EntityState, mask: number): void {
    if (!this.listeners.isEmpty) this.news.push({ event: 'change', entity, mask });
  }

  onRemoved(entity: EntityState): void {
    this.news.push({ event: 'remove', entity, mask: 0 });
  }

  /** The own avatar changes by prediction too, so it is compared instead. */
  flush(own: EntityState | undefined, latest: () => Scene): void {
    const before = this.own;
    this.own = own && { entity: own, values: [...own.values] };
    if (before && before.entity.id !== own?.id) this.onRemoved(before.entity);
    if (own && before?.entity.id === own.id) {
      const changed = own.type.fields.filter(
        ({ index, codec, audience }) =>
          audience !== 'others' && !codec.equals(own.values[index], before.values[index]),
      );
      if (changed.length > 0)
        this.onChanged(
          own,
          changed.reduce((mask, { bit }) => mask | bit, 0),
        );
    } else if (own) {
      this.onAdded(own);
    }

    if (this.news.length === 0) return;
    const { news, announced } = this;
    const scene = latest();
    this.news = [];
    for (const { event, entity, mask } of news) {
      const { id, type } = entity;
      // A body that changes hands is for a moment both the avatar and one of the others.
      if (event === 'remove' ? scene.has(type, id) || !announced.delete(id) : !scene.has(type, id))
        continue;
      const isNew = event === 'add' && !announced.has(id);
      if (isNew) announced.add(id);
      const name = `${event === 'add' && !isNew ? 'change' : event} ${type.name}`;
      if (!this.listeners.has(name)) continue;
      if (event === 'remove' || isNew) {
        this.listeners.emit(name, scene.plain(entity));
      } else {
        const fields = type.fields.filter(({ bit }) => bit & mask).map((field) => field.name);
        this.listeners.emit(name, scene.get(type.name, id), fields);
      }
    }
  }
}
