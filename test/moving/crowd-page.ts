/** Hosts, or with `?room=` joins. */
import { join } from 'tautline/client';
import { host } from 'tautline/host';
import game from './crowd-game.js';

const url = location.origin;
const room = new URLSearchParams(location.search).get('room');
Object.assign(window, { client: await (room ? join(game, { url, room }) : host(game, { url })) });
