/** Tells the game which entities were added, changed and removed, once a whole packet has been applied. */
import type { EntityState } from '../world/entity-state.js';
import { Listeners } from './listeners.js';
import type { MirrorListener } from './mirror.js';
import type { Scene } from './scene.js';

export type EntityEvent = 'add' | 'change' | 'remove';

export class EntityEvents implements MirrorListener {
  private readonly listeners: Listeners;
  private news: { event: EntityEvent; entity: EntityState; mask: number }[] = [];
  /** The own avatar, and its values when it was last announced. */
  private own: { entity: EntityState; values: readonly unknown[] } | undefined;

  constructor(onError: (error: unknown) => void) {
    this.listeners = new Listeners(onError);
  }

  listen(event: EntityEvent, type: string, listener: (...args: never[]) => void): () => void {
    return this.listeners.add(`${event} ${type}`, listener);
  }

  onAdded(entity: EntityState): void {
    this.note('add', entity, 0);
  }

  onChanged(entity: EntityState, mask: number): void {
    this.note('change', entity, mask);
  }

  onRemoved(entity: EntityState): void {
    this.note('remove', entity, 0);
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
    const { news } = this;
    const scene = latest();
    this.news = [];
    for (const { event, entity, mask } of news) {
      const names = entity.type.fields.filter(({ bit }) => bit & mask).map(({ name }) => name);
      const args = event === 'change' ? [scene.plain(entity), names] : [scene.plain(entity)];
      this.listeners.emit(`${event} ${entity.type.name}`, ...args);
    }
  }

  private note(event: EntityEvent, entity: EntityState, mask: number): void {
    if (this.listeners.isEmpty || !this.listeners.has(`${event} ${entity.type.name}`)) return;
    this.news.push({ event, entity, mask });
  }
}
