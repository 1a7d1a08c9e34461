import { browserPlatform } from '../../../transport/links/browser-platform.js';
import type { ClientPlatform } from './join.js';
import { SeatTickets } from './seat-tickets.js';

export const browserTab: ClientPlatform = {
  ...browserPlatform,
  tickets: new SeatTickets(() => sessionStorage),
};
