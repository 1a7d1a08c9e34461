/** The ghost: on a small map around the avatar and, given a projection, as a ring over the game. */
import { element, svgElement } from './element.js';
import { AXES, complete, type Position, type Vec3Like } from './position.js';

/** Gives CSS pixels from the window's top left corner, or undefined for a place that is not shown. */
export type Projection = (
  position: Position,
) => { readonly x: number; readonly y: number } | undefined;

type Axis = (typeof AXES)[number];

const TRAIL_MS = 1000;
/** The map is 100 units across. This much of it, from the middle, is used. */
const MAP_REACH = 40;
/** Each frame, the map zooms in by this factor if there is room to. */
const ZOOM_IN = 0.99;

export class GhostView {
  readonly ring = element('div', 'ring');
  readonly root: HTMLElement;
  private readonly trailLine = svgElement('polyline', {});
  private readonly marker = svgElement('circle', { class: 'marker', r: '9' });
  private readonly gap = element('b', 'gap');
  private readonly caption = element('p', '');
  private trail: { position: Position; atMs: number }[] = [];
  private axes: readonly [across: Axis, down: Axis] = ['x', 'y'];
  /** In the game's units, which may be metres or pixels. */
  private reach = 0;

  constructor(private readonly project: Projection | undefined) {
    const avatar = svgElement('circle', { r: '5' });
    const box = { viewBox: '-50 -50 100 100' };
    const map = svgElement('svg', box, this.trailLine, avatar, this.marker);
    const heading = element('header', '', element('h2', '', 'Ghost'), this.gap);
    this.root = element('section', 'ghost', map, element('div', '', heading, this.caption));
    this.hide();
  }

  hide(reason = 'There is no avatar.'): void {
    this.ring.hidden = true;
    this.trail = [];
    this.describe('', reason);
  }

  draw(avatarPlace: Vec3Like | undefined, ghostPlace: Vec3Like | undefined, timeMs: number): void {
    if (!avatarPlace || !ghostPlace) {
      this.hide('The avatar has no position. Give the option "position".');
      return;
    }
    const avatar = complete(avatarPlace);
    const ghost = complete(ghostPlace);
    this.trail = this.trail.filter(({ atMs }) => atMs > timeMs - TRAIL_MS);
    this.trail.push({ position: avatar, atMs: timeMs });
    this.drawMap(avatar, ghost);

    const gap = Math.hypot(...AXES.map((axis) => avatar[axis] - ghost[axis]));
    const [across, down] = this.axes;
    const caption = `The ring is where the room last had you. ${across}\u00a0→\u00a0${down}\u00a0↓`;
    this.describe(`${gap.toFixed(2)} behind`, caption);

    const onScreen = this.project?.(ghost);
    this.ring.hidden = !onScreen;
    if (onScreen) this.ring.style.translate = `${onScreen.x}px ${onScreen.y}px`;
  }

  private drawMap(avatar: Position, ghost: Position): void {
    const trail = this.trail.map(({ position }) => position);
    const spread = (axis: Axis): number =>
      Math.max(...[ghost, ...trail].map((place) => Math.abs(place[axis] - avatar[axis])));
    // Of three axes, the one with the least movement is left out.
    const unused = AXES.find((axis) => !this.axes.includes(axis)) as Axis;
    const stillest = this.axes.reduce((a, b) => (spread(a) < spread(b) ? a : b));
    if (spread(unused) > 2 * spread(stillest)) {
      this.axes = AXES.filter((axis) => axis !== stillest) as [Axis, Axis];
    }
    this.reach = Math.max(ZOOM_IN * this.reach, ...this.axes.map(spread), 1e-3);

    const onMap = (place: Position): string[] =>
      this.axes.map((axis) => ((MAP_REACH * (place[axis] - avatar[axis])) / this.reach).toFixed(1));
    this.trailLine.setAttribute('points', trail.map(onMap).join(' '));
    this.marker.setAttribute('transform', `translate(${onMap(ghost)})`);
  }

  private describe(gap: string, caption: string): void {
    if (this.gap.textContent !== gap) this.gap.textContent = gap;
    if (this.caption.textContent !== caption) this.caption.textContent = caption;
  }
}
