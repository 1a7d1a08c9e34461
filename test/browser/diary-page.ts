/** Joins or hosts with the options in its address. It does nothing about reloads. */
import { join } from 'tautline/client';
import { host } from 'tautline/host';
import diary from './diary.js';

const query = new URLSearchParams(location.search);
const options = { url: location.origin, ...JSON.parse(query.get('host') ?? query.get('join')) };
const heard = { echoes: [], closes: [], shows: [] };
addEventListener('pageshow', ({ persisted }) => heard.shows.push(persisted ? 'cached' : 'loaded'));

/** What the rules have written of a player. */
const diaryOf = (id) =>
  window.client
    .all('entry')
    .sort((a, b) => a.id - b.id)
    .flatMap(({ player, event }) => (player === id ? event : []));

(query.has('host') ? host : join)(diary, options).then(
  (client) => {
    client.onMessage('echo', ({ n }) => heard.echoes.push(n));
    client.on('close', ({ code }) => heard.closes.push(code));
    Object.assign(window, { client, diaryOf, ...heard, outcome: 'seated' });
  },
  ({ code, message }) => Object.assign(window, { outcome: `${code}: ${message}` }),
);
