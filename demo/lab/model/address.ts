/** The lab's state as the part of a URL after `#`. What makes no sense there is left at its default. */
import { SCENES } from '../scenes/index.js';
import type { Control, Scene, Values } from '../scenes/scene.js';
import { cardsOf } from './lap.js';

export const SPEEDS: readonly number[] = [1, 0.5, 0.25, 0.1];

export interface Address {
  readonly scene: Scene;
  readonly values: Values;
  readonly speed: number;
  /** Undefined while it plays. */
  readonly pausedAtMs: number | undefined;
}

export function readAddress(hash: string): Address {
  const given = new URLSearchParams(hash.replace(/^#/, ''));
  const scene = SCENES.find(({ id }) => id === given.get('scene')) ?? SCENES[0];
  const read = (name: string, min: number, max: number, step: number): number | undefined => {
    const value = Number.parseFloat(given.get(name) ?? '');
    if (!Number.isFinite(value)) return undefined;
    return Math.max(min, Math.min(max, Math.round(value / step) * step));
  };
  const values = controlsOf(scene).map(({ name, min, max, step, initial }) => [
    name,
    read(name, min, max, step) ?? initial,
  ]);
  return {
    scene,
    values: Object.fromEntries(values),
    speed: SPEEDS.find((speed) => speed === Number(given.get('speed'))) ?? scene.speed,
    pausedAtMs: read('paused', 0, scene.lapMs, 1),
  };
}

/** Holds only what differs from the scene's defaults. */
export function writeAddress({ scene, values, speed, pausedAtMs }: Address): string {
  const parts = new URLSearchParams({ scene: scene.id });
  for (const { name, initial } of controlsOf(scene)) {
    if (values[name] !== initial) parts.set(name, String(values[name]));
  }
  if (speed !== scene.speed) parts.set('speed', String(speed));
  if (pausedAtMs !== undefined) parts.set('paused', String(pausedAtMs));
  return `#${parts}`;
}

function controlsOf(scene: Scene): Control[] {
  const switches = cardsOf(scene).filter(({ isSwitch }) => isSwitch);
  return [
    ...scene.sliders,
    ...switches.map(({ id }) => ({ name: id, min: 0, max: 1, step: 1, initial: 1 })),
  ];
}
