import tally from './tally.js';

export default tally.with({ maxPlayers: 64 });
