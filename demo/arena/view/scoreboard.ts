/** The leaders in the corner, and the whole table on Tab, on its button, and after each round. */
import type { Seen } from 'tautline';
import type { Client } from 'tautline/client';
import type { Arena } from '../definition.js';
import { colourOf } from './colours.js';
import { byId, create, isTyping, onPress, show } from './elements.js';

type Row = Seen<Arena, 'row'>;

const LEADERS = 3;

export class Scoreboard {
  private isStale = true;

  constructor(
    private readonly client: Client<Arena>,
    signal: AbortSignal,
  ) {
    const board = byId('scoreboard');
    const onKey = (event: KeyboardEvent): void => {
      // Shift and Tab still walk through the page's buttons.
      if (event.code !== 'Tab' || event.shiftKey || isTyping(event)) return;
      event.preventDefault();
      board.hidden = event.type === 'keyup';
    };
    const markStale = (): void => {
      this.isStale = true;
    };
    const followRound = ({ isOver }: Seen<Arena, 'round'>): void => {
      board.hidden = !isOver;
      markStale();
    };

    show('room', client.room);
    byId<HTMLAnchorElement>('room').search = `room=${client.room}`;
    addEventListener('keydown', onKey, { signal });
    addEventListener('keyup', onKey, { signal });
    onPress('show-scores', () => board.toggleAttribute('hidden'), signal);
    onPress('leave', () => client.leave(), signal);
    client.onAdd('round', followRound);
    client.onChange('round', followRound);
    client.onAdd('row', markStale);
    client.onChange('row', markStale);
    client.onRemove('row', markStale);
  }

  update(): void {
    if (!this.isStale) return;
    this.isStale = false;
    const rows = this.client.all('row').sort((a, b) => b.gems - a.gems);
    const leaders = rows.filter((row, rank) => rank < LEADERS || this.client.owns(row));
    byId('leaders').replaceChildren(
      ...leaders.map((row) => this.line('li', row, nameOf(row), create('b', `${row.gems}`))),
    );
    byId('rows').replaceChildren(
      ...rows.map((row) => {
        const name = create('td', nameOf(row), row.isBot ? create('small', 'bot') : '');
        const counts = [row.gems, row.stuns, row.wins].map((count) => create('td', `${count}`));
        return this.line('tr', row, name, ...counts);
      }),
    );
    show('verdict', this.verdict());
  }

  private line(tag: string, row: Row, ...cells: Node[]): HTMLElement {
    const line = create(tag, ...cells);
    line.style.setProperty('--seat', colourOf(row));
    line.classList.toggle('mine', this.client.owns(row));
    return line;
  }

  private verdict(): string {
    const [round] = this.client.all('round');
    if (!round?.isOver) return 'Scores';
    const [winner, ...others] = round.winners;
    if (others.length > 0) return 'A tie for first place';
    if (!winner) return 'The round is over';
    return this.client.owns(winner) ? 'You win!' : `${winner.name} wins`;
  }
}

const nameOf = ({ name }: Row): HTMLElement => create('bdi', name);
