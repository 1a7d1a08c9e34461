/** The store's calls in Lua, which Redis and Valkey run atomically. Records are JSON. */

import { ORPHAN_AFTER_MS, RETIRED_AFTER_MS } from '../timing.js';
import {
  CLOSED_KEPT_MS,
  HANG_KEPT_MS,
  ORPHANS_LISTED,
  PEERS_LISTED,
  ROOM_KEPT_MS,
  SEAT_INDEX_KEPT_MS,
} from './store.js';

export const PREFIX = 'tautline:';

const SHARED = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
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
-- A record of format 1 does not say.
local function ranAt(room)
  return room.ranAtMs or now - ${ROOM_KEPT_MS} + call('PTTL', 'room:' .. room.code)
end
local function described(room, owner)
  local hasHung = call('EXISTS', 'hung:' .. (room.runner or ''))
  return { cjson.encode(room), now - ranAt(room), hasHung, owner and cjson.encode(owner) }
end
local function found(code)
  local room = read('room:' .. code)
  if not room then return {} end
  local owner = peer(room.owner)
  return described(room, owner)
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

local function put(by, room, old)
  local code = room.code
  room.ranAtMs = old and room.runner ~= by and ranAt(old) or now
  local keptMs = room.isClosed and room.fence == 0 and ${CLOSED_KEPT_MS} or ${ROOM_KEPT_MS}
  call('SET', 'room:' .. code, cjson.encode(room), 'PX', keptMs)
  if room.isClosed then call('UNLINK', 'checkpoint:' .. code) end
  local isListed = room.isPublic and not room.isLocked and not room.isClosed and room.owner ~= ''
  for _, list in ipairs(listsOf(room.definition, room.hosted, room.terms)) do
    if isListed then
      call('ZADD', list, room.isSurplus and -2 or room.players < room.maxPlayers and room.players or -1, code)
      call('PEXPIRE', list, ${ROOM_KEPT_MS})
    else
      call('ZREM', list, code)
    end
  end
  for _, account in ipairs(words(room.reclaimableBy)) do
    call('SET', 'seat:' .. account .. ':' .. room.definition, code, 'PX', ${SEAT_INDEX_KEPT_MS})
  end
  if room.hosted then return end
  if room.owner ~= '' and room.runner == '' then
    call('SADD', 'assigned:' .. room.owner, code)
    call('PEXPIRE', 'assigned:' .. room.owner, ${ROOM_KEPT_MS})
  end
  -- Dedicated rooms are in the order of treceiver last writes, so orphans come first.
  if room.isClosed then call('ZREM', 'written:' .. room.key, code)
  else call('ZADD', 'written:' .. room.key, room.owner == '' and 0 or now, code) end
end

local function apply(code, changes)
  local key, at = 'checkpoint:' .. code, 1
  local function uint()
    local byte = changes:byte(at)
    at = at + 1
    return byte < 128 and byte or byte - 128 + 128 * uint()
  end
  local serial = uint()
  if serial == 0 then call('UNLINK', key)
  elseif tonumber(call('HGET', key, 'serial')) ~= serial - 1 then return false end
  -- A call costs more than a record, and all of Redis waits for this script.
  local batch = { 'serial', serial }
  local function flush()
    if #batch > 0 then call('HSET', key, unpack(batch)) end
    batch = {}
  end
  while at <= #changes do
    local field = string.format('%d', uint())
    local length = uint()
    if length == 0 or #batch >= 1000 then flush() end
    if length == 0 then call('HDEL', key, field)
    else batch[#batch + 1], batch[#batch + 2] = field, changes:sub(at, at + length - 1) end
    at = at + length
  end
  flush()
  call('PEXPIRE', key, ${ROOM_KEPT_MS})
  return true
end

local function write(by, room, changes)
  local old = read('room:' .. room.code)
  if old and old.fence > room.fence then return 'lost' end
  if old and old.fence == room.fence then
    if old.owner ~= by then return 'lost' end
    if (old.version or 0) >= room.version then return 'refused' end
  end
  local isHandedOver = room.owner ~= by and room.owner ~= ''
  local receiver = isHandedOver and peer(room.owner)
  if isHandedOver and (not receiver or receiver.isDraining) then return 'refused' end
  if changes ~= '' and not apply(room.code, changes) then return 'refused' end
  put(by, room, old)
  return 'kept'
end
`;

const BEAT = `
local function peersOf()
  local peers = {}
  for _, game in ipairs(call('SMEMBERS', 'games')) do
    local ids = call('ZRANGE', 'load:' .. game, 0, ${PEERS_LISTED - 1})
    if #ids == 0 then call('SREM', 'games', game) end
    for _, id in ipairs(ids) do
      local process = peer(id)
      if process then table.insert(peers, cjson.encode(process)) else call('ZREM', 'load:' .. game, id) end
    end
  end
  return peers
end

local function assignedTo(id)
  local codes = {}
  for _, code in ipairs(call('SMEMBERS', 'assigned:' .. id)) do
    local room = read('room:' .. code)
    if room and room.owner == id and room.runner == '' and not room.isClosed then table.insert(codes, code)
    else call('SREM', 'assigned:' .. id, code) end
  end
  return codes
end

local function orphansFor(me, served)
  local orphans, before = {}, now - me.leaseMs - ${ORPHAN_AFTER_MS}
  for _, key in ipairs(#me.games > 0 and call('SMEMBERS', 'definitions') or {}) do
    local list = 'written:' .. key
    local isRetired = call('EXISTS', 'served:' .. key) == 0
    if isRetired and call('ZCARD', list) == 0 then call('SREM', 'definitions', key) end
    local count = (served[key] or isRetired) and call('ZCOUNT', list, '-inf', before) or 0
    -- From anywhere among them, so that those which cannot be had do not hide the rest.
    local first = count > ${ORPHANS_LISTED} and time[2] % count or 0
    for _, code in ipairs(count > 0 and call('ZRANGE', list, first, math.min(count, first + ${ORPHANS_LISTED}) - 1) or {}) do
      if call('EXISTS', 'room:' .. code) == 1 then table.insert(orphans, { code, key })
      else call('ZREM', list, code) end
    end
  end
  return orphans
end

local me, lost, served, lacking = cjson.decode(ARGV[1]), {}, {}, 0
call('SET', 'process:' .. me.id, ARGV[1], 'PX', me.leaseMs)
for _, game in ipairs(gamesOf(me)) do
  call('SADD', 'games', game)
  if me.isDraining then call('ZREM', 'load:' .. game, me.id)
  else call('ZADD', 'load:' .. game, me.load, me.id) end
end
for key, description in pairs(cjson.decode(ARGV[3])) do call('SET', 'description:' .. key, description) end
for _, game in ipairs(me.games) do
  local key = game.stateHash
  served[key] = true
  call('SADD', 'definitions', key)
  call('SET', 'served:' .. key, 1, 'PX', me.leaseMs + ${RETIRED_AFTER_MS})
  lacking = lacking + 1 - call('PEXPIRE', 'description:' .. key, ${2 * ROOM_KEPT_MS})
  -- Format 1 kept the rooms that were let go of in a set.
  for _, code in ipairs(call('SPOP', 'unclaimed:' .. key, 100)) do call('ZADD', 'written:' .. key, 'NX', 0, code) end
end
for _, room in ipairs(cjson.decode(ARGV[2])) do
  if write(me.id, room, '') == 'lost' then table.insert(lost, room.code) end
end
return { peersOf(), lost, assignedTo(me.id), orphansFor(me, served), lacking }`;

const BODIES = {
  beat: BEAT,

  write: `return write(ARGV[1], cjson.decode(ARGV[2]), ARGV[3])`,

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
        if matches then table.insert(rooms, described(room, owner)) end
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
    if not room or room.fence ~= tonumber(ARGV[3]) or (room.version or 0) ~= tonumber(ARGV[4]) then return 0 end
    if room.isClosed and not room.hosted then return 0 end
    if not room.isClosed and room.owner ~= by and peer(room.owner) then return 0 end
    room.runner = room.runner or room.owner
    room.owner, room.fence, room.version = by, room.fence + 1, 0
    put(by, room, room)
    return 1`,

  description: `return call('GET', 'description:' .. ARGV[1])`,

  blame: `
    local room = read('room:' .. ARGV[1])
    if not room then return 0 end
    room.hangs = room.hangs + 1
    if room.runner ~= '' then call('SET', 'hung:' .. room.runner, 1, 'PX', ${HANG_KEPT_MS}) end
    return call('SET', 'room:' .. room.code, cjson.encode(room), 'KEEPTTL')`,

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
