/** The store's calls in Lua, which Redis and Valkey run atomically. Records are JSON. */
import { CLOSED_KEPT_MS, PEERS_LISTED, ROOM_KEPT_MS } from './store.js';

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
local function listOf(definition, hosted) return 'public:' .. tostring(hosted) .. ':' .. definition end

local function put(by, room)
  local code = room.code
  local old = read('room:' .. code)
  if old and old.fence > room.fence then return false end
  if old and old.fence == room.fence and old.owner ~= by and old.owner ~= '' then return false end
  call('SET', 'room:' .. code, cjson.encode(room), 'PX', room.isClosed and ${CLOSED_KEPT_MS} or ${ROOM_KEPT_MS})
  if room.isClosed then call('UNLINK', 'checkpoint:' .. code) end
  local list = listOf(room.definition, room.hosted)
  if room.isPublic and not room.isClosed and room.owner ~= '' then
    call('ZADD', list, room.players < room.maxPlayers and room.players or -1, code)
    call('PEXPIRE', list, ${ROOM_KEPT_MS})
  else
    call('ZREM', list, code)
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
    call('SADD', 'games', me.stateHash)
    if me.isDraining then call('ZREM', 'load:' .. me.stateHash, me.id)
    else call('ZADD', 'load:' .. me.stateHash, me.load, me.id) end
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
    for _, code in ipairs(call('SRANDMEMBER', 'unclaimed:' .. me.stateHash, 32)) do
      if call('EXISTS', 'room:' .. code) == 1 then table.insert(unclaimed, code)
      else call('SREM', 'unclaimed:' .. me.stateHash, code) end
    end
    return { peers, lost, unclaimed }`,

  put: `return put(ARGV[1], cjson.decode(ARGV[2])) and 1 or 0`,

  get: `
    local room = read('room:' .. ARGV[1])
    if not room then return {} end
    local owner = peer(room.owner)
    return { cjson.encode(room), owner and cjson.encode(owner) }`,

  list: `
    local list, rooms = listOf(ARGV[1], ARGV[2]), {}
    while #rooms < tonumber(ARGV[3]) do
      local code = call('ZREVRANGE', list, #rooms, #rooms)[1]
      if not code then break end
      local room = read('room:' .. code)
      local owner = room and peer(room.owner)
      if owner and not owner.isOverdue then table.insert(rooms, cjson.encode(room))
      else call('ZREM', list, code) end
    end
    return rooms`,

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
    if process then call('ZREM', 'load:' .. process.stateHash, process.id) end
    return call('DEL', 'process:' .. ARGV[1])`,
};

export type ScriptName = keyof typeof BODIES;

export const SCRIPTS = Object.entries(BODIES).map(([name, body]) => ({
  name: name as ScriptName,
  lua: SHARED + body,
}));
