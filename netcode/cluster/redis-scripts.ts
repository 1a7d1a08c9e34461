/** The store's calls in Lua, which Redis and Valkey run atomically. Records are JSON. */
import { CLOSED_KEPT_MS, PEERS_LISTED, ROOM_KEPT_MS, SEAT_INDEX_KEPT_MS } from './store.js';

export const PREFIX = 'tautline:';

const SHARED = `
local function call(command, key, ...) return redis.call(command, '${PREFIX}' .. key, ...) end
local function read(key)
  local json = call('GET', key)
  return json and cjson.decode(json)
end
local function peer(id)
  local process = read('process:' .. id)
  if not process then return nil end
  process.isOverdue = call('PTTL', 'process:' .. id) < process.leaseMs / 2
  return process
end
local function found(code)
  local room = read('room:' .. code)
  if not room then return {} end
  local owner = peer(room.owner)
  return { cjson.encode(room), owner and cjson.encode(owner) }
end
local function words(list)
  local all = {}
  for word in (list or ''):gmatch('%S+') do table.insert(all, word) end
  return all
end
-- A room is in the list of all its game's rooms, and in one for each of its options.
local function listsOf(definition, hosted, terms)
  local all = 'open:' .. tostring(hosted) .. ':' .. definition
  local lists = { all }
  for _, term in ipairs(words(terms)) do table.insert(lists, term .. ':' .. all) end
  return lists
end
-- A relay runs the game with no name.
local function gamesOf(process)
  local names = {}
  for _, game in ipairs(process.games) do table.insert(names, game.stateHash) end
  return #names > 0 and names or { '' }
end

local function put(by, room)
  local code = room.code
  local old = read('room:' .. code)
  if old and old.fence > room.fence then return false end
  if old and old.fence == room.fence and old.owner ~= by and old.owner ~= '' then return false end
  call('SET', 'room:' .. code, cjson.encode(room), 'PX', room.isClosed and ${CLOSED_KEPT_MS} or ${ROOM_KEPT_MS})
  if room.isClosed then call('UNLINK', 'checkpoint:' .. code) end
  local isListed = room.isPublic and not room.isLocked and not room.isClosed and room.owner ~= ''
  for _, list in ipairs(listsOf(room.definition, room.hosted, room.terms)) do
    if isListed then
      call('ZADD', list, room.players < room.maxPlayers and room.players or -1, code)
      call('PEXPIRE', list, ${ROOM_KEPT_MS})
    else
      call('ZREM', list, code)
    end
  end
  for _, account in ipairs(words(room.reclaimableBy)) do
    call('SET', 'seat:' .. account .. ':' .. room.definition, code, 'PX', ${SEAT_INDEX_KEPT_MS})
  end
  if not room.hosted then
    local isUnclaimed = room.owner == '' and not room.isClosed
    call(isUnclaimed and 'SADD' or 'SREM', 'unclaimed:' .. room.key, code)
  end
  return true
end
`;

const BODIES = {
  beat: `
    local me, lost, peers = cjson.decode(ARGV[1]), {}, {}
    call('SET', 'process:' .. me.id, ARGV[1], 'PX', me.leaseMs)
    for _, game in ipairs(gamesOf(me)) do
      call('SADD', 'games', game)
      if me.isDraining then call('ZREM', 'load:' .. game, me.id)
      else call('ZADD', 'load:' .. game, me.load, me.id) end
    end
    for _, room in ipairs(cjson.decode(ARGV[2])) do
      if not put(me.id, room) then table.insert(lost, room.code) end
    end
    for _, game in ipairs(call('SMEMBERS', 'games')) do
      local ids = call('ZRANGE', 'load:' .. game, 0, ${PEERS_LISTED - 1})
      if #ids == 0 then call('SREM', 'games', game) end
      for _, id in ipairs(ids) do
        local process = peer(id)
        if process then table.insert(peers, cjson.encode(process)) else call('ZREM', 'load:' .. game, id) end
      end
    end
    local unclaimed = {}
    for _, game in ipairs(gamesOf(me)) do
      for _, code in ipairs(call('SRANDMEMBER', 'unclaimed:' .. game, 32)) do
        if call('EXISTS', 'room:' .. code) == 1 then table.insert(unclaimed, code)
        else call('SREM', 'unclaimed:' .. game, code) end
      end
    end
    return { peers, lost, unclaimed }`,

  put: `return put(ARGV[1], cjson.decode(ARGV[2])) and 1 or 0`,

  get: `return found(ARGV[1])`,

  findSeat: `return found(call('GET', 'seat:' .. ARGV[2] .. ':' .. ARGV[1]) or '')`,

  list: `
    local lists, rooms, rank = listsOf(ARGV[1], ARGV[2], ARGV[3]), {}, 0
    local shortest = lists[1]
    for _, list in ipairs(lists) do
      if call('ZCARD', list) < call('ZCARD', shortest) then shortest = list end
    end
    while #rooms < tonumber(ARGV[4]) do
      local code = call('ZREVRANGE', shortest, rank, rank)[1]
      if not code then break end
      local matches = true
      for _, list in ipairs(lists) do matches = matches and call('ZSCORE', list, code) end
      local room = matches and read('room:' .. code)
      local owner = room and peer(room.owner)
      local isStale = not call('ZSCORE', lists[1], code) or (matches and (not owner or owner.isOverdue))
      if isStale then
        for _, list in ipairs(lists) do call('ZREM', list, code) end
      else
        rank = rank + 1
        if matches then table.insert(rooms, { cjson.encode(room), cjson.encode(owner) }) end
      end
    end
    return rooms`,

  share: `
    call('HSETNX', ARGV[1], 'value', ARGV[2])
    local uses = call('HINCRBY', ARGV[1], 'uses', 1)
    if uses <= tonumber(ARGV[4]) + 1 then call('PEXPIRE', ARGV[1], ARGV[3]) end
    return { call('HGET', ARGV[1], 'value'), uses }`,

  claim: `
    local by, room = ARGV[1], read('room:' .. ARGV[2])
    if not room or room.isClosed or room.fence ~= tonumber(ARGV[3]) then return 0 end
    if room.owner ~= by and peer(room.owner) then return 0 end
    room.owner, room.fence = by, room.fence + 1
    return put(by, room) and 1 or 0`,

  save: `
    local room, key, changes, at = read('room:' .. ARGV[1]), 'checkpoint:' .. ARGV[1], ARGV[3], 1
    if not room or room.isClosed or room.fence ~= tonumber(ARGV[2]) then return 0 end
    local function uint()
      local byte = changes:byte(at)
      at = at + 1
      return byte < 128 and byte or byte - 128 + 128 * uint()
    end
    local serial = uint()
    if serial == 0 then call('UNLINK', key)
    elseif tonumber(call('HGET', key, 'serial')) ~= serial - 1 then return 0 end
    call('HSET', key, 'serial', serial)
    while at <= #changes do
      local field = string.format('%d', uint())
      local length = uint()
      if length == 0 then call('HDEL', key, field)
      else call('HSET', key, field, changes:sub(at, at + length - 1)) end
      at = at + length
    end
    call('PEXPIRE', key, ${ROOM_KEPT_MS})
    return 1`,

  leave: `
    local process = read('process:' .. ARGV[1])
    for _, game in ipairs(process and gamesOf(process) or {}) do
      call('ZREM', 'load:' .. game, process.id)
    end
    return call('DEL', 'process:' .. ARGV[1])`,
};

export type ScriptName = keyof typeof BODIES;

export const SCRIPTS = Object.entries(BODIES).map(([name, body]) => ({
  name: name as ScriptName,
  lua: SHARED + body,
}));
